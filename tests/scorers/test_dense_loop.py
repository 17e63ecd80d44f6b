"""`DepthMetrics`, for a validation loop."""

import pickle

import numpy as np
import pytest
import torch
from pytest import approx

from spatialboard import DepthMetrics, UserError
from spatialboard_evaluator.scorers import depth_metrics
from tests.scorers.made_maps import scene
from tests.scorers.test_dense import ALIGNMENTS, dense_task
from tests.scoring import maps, values

TRUE, GUESS = np.stack([scene((80, 48), 1, 12, seed) for seed in range(4)], axis=1)


def scores(predicted, true, mask=None, **settings):
    metrics = DepthMetrics(**settings)
    metrics.update(predicted, true, mask)
    return metrics.compute()


@pytest.mark.parametrize("protocol", ["scannet", "moge"])
@pytest.mark.parametrize("align", ALIGNMENTS)
def test_the_numbers_are_those_of_evaluate(tmp_path, monkeypatch, device, align, protocol):
    # So that tensors on the CPU take the way of those on a GPU.
    monkeypatch.setattr(depth_metrics, "ON_THE_HOST", ())
    guess, true = GUESS[:, ::2, ::2].copy(), TRUE.copy()
    guess[0, :3], guess[1, 5:9, 5:9], true[2] = np.nan, 0, 0
    expected = values(tmp_path, dense_task(tmp_path, true, align, protocol=protocol), maps(guess))
    guess, true = device.array(guess, np.float32), device.array(true, np.float32)
    assert scores(guess, true, protocol=protocol, align=align) == approx(expected, rel=1e-4)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_networks_output_is_taken_as_it_is(dtype):
    output = torch.tensor(GUESS, dtype=dtype, requires_grad=True)[:, None]
    expected = scores(output.detach().float().numpy()[:, 0], TRUE)
    with torch.autocast("cpu"):
        assert scores(output, torch.from_numpy(TRUE)[:, None]) == approx(expected, rel=1e-5)
    assert scores(output, TRUE[..., None]) == approx(expected, rel=1e-5)


def test_a_mask_and_a_sensors_integers():
    mm, mask = np.round(TRUE * 1000).astype("u2"), GUESS < 5
    expected = approx(scores(GUESS, np.where(mask, mm / 1000, 0), protocol="scannet"), rel=1e-5)
    assert scores(GUESS, mm, mask, protocol="scannet") == expected
    marked = torch.from_numpy(np.where(mask, mm, 65535).astype("i4"))
    assert scores(GUESS, marked, truth_scale=1000, depth_range=(0.001, 10)) == expected


def test_a_prediction_may_cover_kittis_window():
    true = scene((1242, 375), 4, 70)[0]
    found = scores(true[23:, 13:1229], true, protocol="kitti-marigold")
    assert (found["abs_rel"], found["coverage"]) == (0, 100)


def test_states_are_pickled_merged_and_reset():
    parts = [DepthMetrics("scannet", "scale") for _ in range(3)]
    parts[0].update(GUESS[0], TRUE[0])
    size = len(pickle.dumps(parts[0]))
    for at in (1, 2, 3):
        parts[1].update(GUESS[at], TRUE[at])
    assert len(pickle.dumps(parts[1])) == size
    first, *others = pickle.loads(pickle.dumps(parts))
    assert first.merge(*others).compute() == approx(
        scores(GUESS, TRUE, protocol="scannet", align="scale")
    )
    with pytest.raises(UserError, match="same settings"):
        first.merge(DepthMetrics("scannet"))
    first.reset()
    with pytest.raises(UserError, match="no frame so far"):
        first.compute()


def test_a_long_loop_counts_each_frame_once():
    metrics = DepthMetrics("scannet")
    for at in range(200):
        metrics.update(GUESS[at % 4], TRUE[at % 4])
    assert metrics.frames == 200
    assert metrics.compute() == metrics.compute() == approx(scores(GUESS, TRUE, protocol="scannet"))


def test_disparity_has_to_be_named():
    with pytest.raises(UserError, match='quantity="relative-inverse-depth"'):
        scores(1 / GUESS, TRUE, align="inverse-affine")
    found = scores(1 / GUESS, TRUE, align="inverse-affine", quantity="relative-inverse-depth")
    assert found == approx(scores(GUESS, TRUE, align="inverse-affine"))


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ((GUESS, TRUE), {"protocol": "kitti"}, "kitti-"),
        ((GUESS, TRUE), {"align": "median"}, "no align='median'"),
        ((GUESS, TRUE), {"quantity": "relative-depth"}, "needs an alignment"),
        ((GUESS, TRUE), {"protocol": "nyu"}, "640×480"),
        ((GUESS, 1000 * TRUE), {}, "millimetres"),
        ((GUESS, TRUE.astype("u2")), {}, "truth_scale"),
        ((GUESS.astype("u2"), TRUE), {}, "floats in metres"),
        ((GUESS[:2], TRUE), {}, "2 predicted maps and 4 true"),
        ((GUESS, TRUE, TRUE[0] > 0), {}, "mask should have the shape"),
        ((GUESS[0].T, TRUE[0]), {}, "transposed"),
        ((GUESS[None], TRUE[None]), {}, r"\(B, 1, H, W\)"),
        ((GUESS[:3].transpose(1, 2, 0), TRUE[0]), {}, r"\(B, 1, H, W\)"),
        (({"depth": GUESS}, TRUE), {}, r"\(B, 1, H, W\)"),
    ],
)
def test_mistakes_are_named(arguments, settings, cause):
    with pytest.raises(UserError, match=cause):
        scores(*arguments, **settings)
