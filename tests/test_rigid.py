"""Poses, and the truth that holds them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spatialboard.kinds.matching import MatchingTruth
from spatialboard.rigid import inverted, pose_fault

POSE = np.eye(4)
POSE[:3] = np.c_[Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix(), [1, 2, 3]]
MIRRORED = POSE @ np.diag([1, 1, -1, 1])


def test_a_pose_may_be_rounded():
    assert pose_fault(POSE.round(3)) is None


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (MIRRORED, "mirrored"),
        (POSE.T, "transposed"),
        (POSE @ np.diag([2, 2, 2, 1]), "scaled"),
        (POSE[:3], "4×4"),
        (POSE * np.nan, "finite"),
    ],
)
def test_other_matrices_are_not_poses(matrix, cause):
    assert cause in pose_fault(matrix)


@pytest.mark.parametrize("rows", [3, 4])
def test_inverses_are_numpys(rows):
    poses = np.stack([POSE, POSE @ POSE])
    np.testing.assert_allclose(inverted(poses[:, :rows]), np.linalg.inv(poses), atol=1e-12)
    np.testing.assert_allclose(inverted(POSE[:rows]), np.linalg.inv(POSE), atol=1e-12)


def test_truth_with_a_mirrored_pose_is_refused():
    line = {"id": "a", "depths": ["1.npy", "2.npy"], "intrinsics": [[500, 510, 310, 250]] * 2}
    MatchingTruth(**line, pose=POSE.tolist())
    with pytest.raises(ValueError, match="mirrored"):
        MatchingTruth(**line, pose=MIRRORED.tolist())
