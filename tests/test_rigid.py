"""Poses, and the truth that holds them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatialboard.rigid import inverted, pose_fault
from spatialboard_evaluator.truth import TruthLine, truth_fault

POSE = np.eye(4)
POSE[:3] = np.c_[Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix(), [1, 2, 3]]
MIRRORED = POSE @ np.diag([1, 1, -1, 1])


def test_a_pose_may_be_rounded():
    assert pose_fault(POSE.round(3)) is None


@pytest.mark.parametrize(
    "matrix", [MIRRORED, POSE.T, POSE @ np.diag([2, 2, 2, 1]), POSE[:3], POSE * np.nan]
)
def test_other_matrices_are_not_poses(matrix):
    assert "not a rotation" in pose_fault(matrix)


@pytest.mark.parametrize("rows", [3, 4])
def test_inverses_are_numpys(rows):
    poses = np.stack([POSE, POSE @ POSE])
    np.testing.assert_allclose(inverted(poses[:, :rows]), np.linalg.inv(poses), atol=1e-12)
    np.testing.assert_allclose(inverted(POSE[:rows]), np.linalg.inv(POSE), atol=1e-12)


def test_truth_with_a_mirrored_pose_is_refused():
    def fault(pose):
        cameras = [[500, 510, 310, 250]] * 2
        line = TruthLine(id="a", depths=["1.npy", "2.npy"], intrinsics=cameras, pose=pose.tolist())
        return truth_fault(line, None, "matching")

    assert fault(POSE) is None
    assert "mirrored" in fault(MIRRORED)
