"""Pose errors, against angles worked out by hand and against SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board


def pose(degrees=(0, 0, 0), translation=(1, 0, 0)):
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec(degrees, degrees=True).as_matrix(), translation]
    return matrix


def pose_task(root, poses, images=("a.png", "b.png")):
    items = [{"id": f"{n}", "split": "s", "images": images} for n in range(len(poses))]
    truth = [{"id": f"{n}", "pose": true.tolist()} for n, true in enumerate(poses)]
    return add_task(new_board(root), "b/t", items, truth, kind="pose")


@pytest.fixture
def errors(tmp_path, device):
    def measure(true, given):
        task = pose_task(tmp_path, true)
        scorer = scorer_for(read_truth(open_board(tmp_path), task), "default", device)
        terms = scorer.score(np.array(given)[:, :3])
        return [terms[name][0] for name in ("rotation_error", "translation_error", "invalid")]

    return measure


def test_scores_worked_out_by_hand(tmp_path, values):
    given = [
        pose((0, 0, 3), (7, 0, 0)),  # 3° and 0°
        pose((6, 0, 8), (1, 0, 2 - 3**0.5)),  # 10° and 15°
        pose((0, 0, 0), (-1, 0, 0)),  # 0° and 180°, which is not folded
        pose() * np.nan,
    ]
    found = values(tmp_path, pose_task(tmp_path, [pose()] * 4), np.float32(given)[:, :3])
    expected = {
        "auc_5": 100 * 0.4 / 4,
        "auc_10": 100 * 0.7 / 4,
        "auc_20": 100 * (0.85 + 0.25) / 4,
        "auc_30": 100 * (0.9 + 0.5) / 4,
        "rotation_error": (3 + 10 + 0 + 180) / 4,
        "translation_error": (0 + 15 + 180 + 180) / 4,
        "invalid": 25,
    }
    assert found == approx(expected, abs=1e-4)


def test_angles_are_scipys_whatever_the_length_of_the_translation(errors):
    random = np.random.default_rng(0)
    true, given = (
        np.array([pose(random.normal(0, 99, 3), random.normal(size=3)) for _ in range(200)])
        for _ in range(2)
    )
    turns = Rotation.from_matrix(given[:, :3, :3]) * Rotation.from_matrix(true[:, :3, :3]).inv()
    a, b = (p[:, :3, 3] / np.linalg.norm(p[:, :3, 3], axis=1)[:, None] for p in (given, true))
    given[:, :3, 3] *= 10 ** random.uniform(-35, 35, (200, 1))
    rotation, translation, invalid = errors(true, given)
    assert rotation == approx(np.degrees(turns.magnitude()), abs=1e-9)
    assert translation == approx(np.degrees(np.arccos((a * b).sum(1))), abs=1e-9)
    assert not invalid.any()


def test_angles_are_accurate_near_0_and_180_degrees(errors):
    angles, world = np.array([0, 1e-7, 1e-3, 180 - 1e-3, 180 - 1e-7, 180]), pose((20, 50, -70))
    world[:3, 3] = 0
    given = [world @ pose((0, 0, a)) for a in angles]
    for matrix in given:
        matrix[:3, 3] = matrix[:3, 0]
    rotation, translation, _ = errors([world @ pose()] * 6, given)
    assert rotation == approx(angles, abs=1e-11) and translation == approx(angles, abs=1e-11)


def test_a_matrix_that_is_no_rotation_gains_nothing(errors):
    turned = pose((0, 12, 0))
    near = [np.diag([*sides, 1]) @ turned for sides in ([1.04] * 3, [0.96, 1.04, 1])]
    far = [np.diag([*sides, 1]) @ turned for sides in ([2] * 3, [1, 1, -1], [1, 0, 0], [3e38] * 3)]
    far += [pose(translation=(0, 0, 0)), pose(translation=(np.inf, 0, 0)), np.zeros((4, 4))]
    rotation, translation, invalid = errors([pose()] * 9, near + far)
    assert rotation == approx([12] * 2 + [180] * 7, abs=1e-9)
    assert translation == approx([0] * 2 + [180] * 7)
    assert invalid.tolist() == [False] * 2 + [True] * 7


def test_truth_without_a_translation_is_refused(tmp_path):
    task = pose_task(tmp_path, [pose((0, 9, 0), (0, 1e-17, 0))])
    with pytest.raises(UserError, match="no translation"):
        read_truth(open_board(tmp_path), task)


@pytest.mark.parametrize("images", [[], ["a.png"], ["a.png"] * 2, ["a.png", "b.png", "c.png"]])
def test_an_item_has_two_images(tmp_path, images):
    with pytest.raises(UserError, match="two different `images`"):
        pose_task(tmp_path, [pose()], images).require_open()


def test_swapping_the_images_puts_bundles_out_of_date(tmp_path):
    first, second = (pose_task(tmp_path / order, [pose()], list(order)) for order in ("ab", "ba"))
    assert first.fingerprint != second.fingerprint
