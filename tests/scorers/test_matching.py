import numpy as np
import pytest
from pytest import approx
from skimage.data import stereo_motorcycle

from tests.boards import add_task, new_board, submit
from tests.commands import run, table

FOCAL, BASELINE, SHIFT = 994.978, 0.193001, 31.086
CAMERAS = [[FOCAL, FOCAL, 311.193, 254.877], [FOCAL, FOCAL, 311.193 + SHIFT, 254.877]]
POSE = [[1, 0, 0, -BASELINE], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
PAIRS = 20


@pytest.fixture(scope="module")
def stereo():
    """Middlebury's measured disparity, both views' depths, and which left pixels the right sees."""
    disparity = stereo_motorcycle()[2]
    left = (FOCAL * BASELINE / (disparity + SHIFT)).astype(np.float32)
    y, x = np.nonzero(np.isfinite(disparity))
    to = np.floor(x - disparity[y, x] + 0.5).astype(int)
    y, x, to = y[to >= 0], x[to >= 0], to[to >= 0]
    right = np.full_like(left, np.inf)
    np.minimum.at(right, (y, to), left[y, x])
    behind = left[y, x] / right[y, to]
    matches = np.stack([x, y, x - disparity[y, x], y], axis=1).astype(np.float32)
    return left, right, matches[behind == 1], matches[behind > 1.1]


def pick(matches, seed=0):
    """Five matches a pair, each from its own band of rows, so that none repeats another."""
    rng = np.random.default_rng(seed)
    bands = [
        matches[(matches[:, 1] >= top) & (matches[:, 1] < top + 40)] for top in range(100, 400, 60)
    ]
    return np.stack([rng.choice(band, PAIRS) for band in bands], axis=1)


def matching_task(root, stereo, item_fields=None, truth_fields=None):
    items = [{"id": f"{i:02}", "split": "s", "sizes": [[741, 500]] * 2} for i in range(PAIRS)]
    line = {"depths": ["left.npy", "right.npy"], "intrinsics": CAMERAS, "pose": POSE}
    truth = [{"id": item["id"], **line} for item in items]
    for lines, fields in ((items, item_fields), (truth, truth_fields)):
        for name, of_pairs in (fields or {}).items():
            for entry, value in zip(lines, of_pairs.tolist(), strict=True):
                entry[name] = value
    task = add_task(new_board(root), "b/t", items, truth, kind="matching")
    np.save(root / ".private/truth/b/t/left.npy", stereo[0])
    np.save(root / ".private/truth/b/t/right.npy", stereo[1])
    return task


@pytest.mark.parametrize("far", [1e4, 2.0**40, 3e38])
def test_an_error_is_at_most_the_diagonal_so_it_carries_no_bits(tmp_path, values, stereo, far):
    task, probe = matching_task(tmp_path, stereo), pick(stereo[2])
    probe[0, 0, 2] = far
    assert values(tmp_path, task, probe)["epe"] == approx(np.hypot(741, 500) / 100, abs=0.01)


def test_true_shifted_and_occluded_matches(tmp_path, values, stereo):
    task, true = matching_task(tmp_path, stereo), pick(stereo[2])
    exact = values(tmp_path, task, np.asarray(true))
    assert exact["epe"] < 0.01 and exact["checkable"] == exact["within_1px"] == 100
    shifted = values(tmp_path, task, np.asarray(true + np.float32([0, 0, 1.8, 2.4])))
    assert shifted["epe"] == approx(3, abs=0.01)
    assert (shifted["within_1px"], shifted["within_5px"]) == (0, 100)
    occluded = values(tmp_path, task, np.asarray(pick(stereo[3])))
    assert occluded["checkable"] == occluded["within_10px"] == occluded["invalid"] == 0
    assert "epe" not in occluded


@pytest.mark.parametrize("bad", [np.nan, np.inf, -50, 1e30])
def test_points_that_cannot_be_checked_are_misses(tmp_path, values, stereo, bad):
    matches = pick(stereo[2])
    matches[:, :2, 0] = bad
    found = values(tmp_path, matching_task(tmp_path, stereo), np.asarray(matches))
    assert (found["within_3px"], found["checkable"]) == approx((60, 60))


def test_repeating_one_match_gains_no_place(tmp_path, stereo):
    task, true = matching_task(tmp_path, stereo), pick(stereo[2])
    honest = true.copy()
    honest[:, 3:, 2] += 20
    submit(tmp_path, task, "honest", np.asarray(honest))
    submit(tmp_path, task, "repeated", np.asarray(np.repeat(true[:, :1], 5, axis=1)))
    submit(tmp_path, task, "blank", np.asarray(np.full_like(true, np.nan)))
    run("score", board=tmp_path)
    cells = table(tmp_path, "b/t")
    methods = ("honest", "repeated", "blank")
    assert [cells["s", "", m, "within_3px"]["value"] for m in methods] == [60, 20, 0]
    assert [cells["s", "", m, "rank"]["value"] for m in methods] == [1, 2, 3]
    assert cells["s", "", "blank", "invalid"]["value"] == 100


def test_gap_to_humans_at_the_query_points(tmp_path, values, stereo):
    true = pick(stereo[2])
    humans = true + np.float32([0, 0, 0, 1]) * np.arange(5)[:, None]
    task = matching_task(tmp_path, stereo, {"queries": true[..., :2]}, {"human_matches": humans})
    mine = (true + np.float32([0, 0, 0, 2]))[:, ::-1]
    assert values(tmp_path, task, np.asarray(mine))["human_epe_gap"] == approx(6 / 5, abs=1e-3)
    assert values(tmp_path, task, np.asarray(mine), method="human")["epe"] == approx(2, abs=1e-3)
    assert values(tmp_path, task, np.asarray(pick(stereo[2], seed=1)))["within_10px"] <= 1
