"""What the author of a metric can rely on."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from spatialboard.errors import UserError
from spatialboard.kinds.registry import find_kind
from spatialboard.metrics.metric import Metric
from spatialboard.opening import open_board
from spatialboard_evaluator.scorers.pixels import can_be_fused
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board
from tests.scorers.test_dense import CAMERA, dense_task
from tests.scoring import answers, maps, unit_items, unit_patches, unit_truth

MINE = Metric("mine", "Mine", "A metric from outside.", "lower", 3)
DENSE = find_kind("dense").by_name
TRUE = np.float32([[1, 2, 0], [4, np.nan, np.inf]])
PREDICTED = np.float32([[2, 1, 5], [8, np.nan, -1]])


@pytest.fixture
def scorer_of(tmp_path, device):
    def build(task, *metrics):
        scorer = scorer_for(read_truth(open_board(tmp_path), task), "default", device)
        scorer.metrics = metrics or scorer.metrics
        return scorer

    return build


@pytest.mark.parametrize(
    ("per_pixel", "per_item", "expected"),
    [
        (lambda px: abs(px.predicted - px.true) / px.true, None, [2.5 / 3]),
        (lambda px: px.xp.log(px.true), None, [np.log(2)]),
        (lambda px: px.true != 2, None, [2 / 3]),
        (lambda px: (px.predicted, px.true), None, [11 / 3, 7 / 3]),
        (lambda px: (px.predicted, px.true), lambda p, g: p / g, [11 / 7]),
    ],
)
def test_only_measured_pixels_enter_a_mean(tmp_path, scorer_of, per_pixel, per_item, expected):
    metric = replace(MINE, per_pixel=per_pixel, per_item=per_item)
    terms = scorer_of(dense_task(tmp_path, [TRUE]), metric).score(maps([PREDICTED]))
    assert terms.keys() == {"mine"} and terms["mine"].dtype == np.float64
    assert terms["mine"][:, 0] == approx(expected)


@pytest.mark.parametrize(
    ("formula", "is_fused", "expected"),
    [
        (lambda px: px.xp.exp(-abs(px.error)), True, (2 / np.e + np.e**-4) / 3),
        (lambda px: (abs(px.error) <= 1) * px.true**-1.5, True, (1 + 8**-0.5) / 3),
        (lambda px: px.xp.tanh(px.error), False, np.tanh(4) / 3),
        (lambda px: px.true**0.25, False, (1 + 2**0.25 + 2**0.5) / 3),
        (lambda px: px.xp.astype(px.true, px.xp.int32) % 2, False, 1 / 3),
    ],
)
def test_a_formula_is_fused_or_else_still_right(tmp_path, scorer_of, formula, is_fused, expected):
    metric = replace(MINE, per_pixel=formula)
    scorer = scorer_of(dense_task(tmp_path, [TRUE]), DENSE["rmse"], metric, DENSE["abs_rel"])
    found = {name: terms.item() for name, terms in scorer.score(maps([PREDICTED])).items()}
    assert found == approx({"rmse": 6**0.5, "mine": expected, "abs_rel": 2.5 / 3})
    assert can_be_fused(metric) == is_fused


@pytest.mark.parametrize("name", ["isnan", "isinf", "isfinite"])
def test_a_test_of_a_plain_number_is_left_to_numpy(name):
    """Python's own False would give −1 under `~`."""
    metric = replace(MINE, per_pixel=lambda px: px.error * ~getattr(px.xp, name)(2.0))
    assert not can_be_fused(metric)


def test_every_formula_of_our_own_is_fused():
    assert all(can_be_fused(metric) for metric in DENSE.values() if metric.per_pixel)


def test_a_ratio_of_exactly_the_threshold_is_not_within_it(tmp_path, scorer_of):
    true = np.float32([[4, 5, 16, 25, 64, 125]])
    scorer = scorer_of(dense_task(tmp_path, [true], line={"scale": 1}))
    terms = scorer.score(maps([np.float32([[5, 4, 25, 16, 125, 64]])]))
    assert [terms[f"delta_{n}"].item() for n in (1, 2, 3)] == [0, 2 / 6, 4 / 6]


def test_a_formula_that_looks_at_other_pixels_is_named(tmp_path, scorer_of):
    metric = replace(MINE, per_pixel=lambda px: abs(px.error - px.error.mean()))
    with pytest.raises(UserError, match=r"'mine'.* from that pixel alone"):
        scorer_of(dense_task(tmp_path, [TRUE]), metric).score(maps([PREDICTED]))


def test_a_formula_sees_exactly_the_clamped_prediction(tmp_path, scorer_of):
    given = [1.7, 99, 0.1, np.inf, np.nan, 0]
    task = dense_task(tmp_path, [np.float32([[3]])] * 6, depth_range=[0.5, 7])
    scorer = scorer_of(task, replace(MINE, per_pixel=lambda px: px.predicted))
    terms = scorer.score(maps([np.float32([[value]]) for value in given]))
    assert terms["mine"][0].tolist() == np.float32([1.7, 7, 0.5, 0.5, 0.5, 0.5]).tolist()


@pytest.mark.parametrize(("name", "found"), [("invalid", {"invalid"}), ("point_rel", set())])
def test_a_dense_task_needs_no_pixel_metric_that_applies(tmp_path, scorer_of, name, found):
    scorer = scorer_of(dense_task(tmp_path, [TRUE]), DENSE[name])
    assert scorer.score(maps([PREDICTED])).keys() == found


def test_the_points_of_a_missing_frame_lie_at_the_camera(tmp_path, scorer_of):
    near = replace(MINE, per_pixel=lambda px: px.point_error < 0.25)
    scorer = scorer_of(dense_task(tmp_path, [TRUE, TRUE.T]), DENSE["point_rel"], near)
    terms = scorer.score(maps([TRUE, None], CAMERA))
    assert (terms["point_rel"].tolist(), terms["mine"].tolist()) == ([[0, 1]], [[1, 0]])


@pytest.mark.parametrize("power", [1, 0.3])
@pytest.mark.parametrize("camera", [None, CAMERA])
def test_a_formula_may_do_without_points(tmp_path, scorer_of, camera, power):
    def either(px):
        return px.true**power if px.point_error is None else (px.point_error, px.point_ratio)

    metric = replace(MINE, per_pixel=either, per_item=lambda *means: sum(means))
    scorer = scorer_of(dense_task(tmp_path, [TRUE]), metric, DENSE["abs_rel"])
    found = {name: terms.item() for name, terms in scorer.score(maps([PREDICTED], camera)).items()}
    expected = 2.5 / 3 + 4.5 / 3 if camera else (1 + 2**power + 4**power) / 3
    assert found == approx({"mine": expected, "abs_rel": 2.5 / 3})


def test_a_formula_that_works_in_place_changes_no_other_score(tmp_path, scorer_of):
    def in_centimetres(px):
        error, true = px.error, px.true
        error *= 100
        true *= 100
        return error + true

    other = replace(MINE, name="other", per_pixel=lambda px: px.xp.tanh(px.error))
    task = dense_task(tmp_path, [TRUE.astype("f8")])
    scorer = scorer_of(task, replace(MINE, per_pixel=in_centimetres), other, DENSE["abs_rel"])
    for terms in scorer.score_each([maps([PREDICTED])] * 2):
        found = {name: each.item() for name, each in terms.items()}
        assert found == approx({"mine": 1100 / 3, "other": np.tanh(4) / 3, "abs_rel": 2.5 / 3})


def test_a_formula_that_averages_pixels_is_named(tmp_path, scorer_of):
    metric = replace(MINE, per_pixel=lambda px: px.error.mean())
    with pytest.raises(UserError, match=r"'mine'.* one value per pixel"):
        scorer_of(dense_task(tmp_path, [TRUE]), metric).score(maps([PREDICTED]))


@pytest.mark.parametrize(
    "formula", [lambda f: f.predicted.mean(), lambda f: 0.5, lambda f: (f.invalid, f.invalid[:1])]
)
def test_a_formula_that_gives_no_value_per_item_is_named(tmp_path, scorer_of, formula):
    items = unit_items(scenes=1, frames=2)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1, 1]), kind="distance")
    with pytest.raises(UserError, match=r"'mine'.* one value per item"):
        scorer_of(task, replace(MINE, per_item=formula)).score(unit_patches([1, 2]))


def test_chance_has_no_row_without_accuracy(tmp_path, scorer_of):
    items, truth = [{"id": "a", "split": "s", "options": ["A", "B"]}], [{"id": "a", "answer": "A"}]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="choice")
    scorer = scorer_of(task, replace(MINE, per_item=lambda i: i.xp.logical_not(i.right)))
    assert scorer.score(answers("B"))["mine"].tolist() == [[True]]
    assert scorer.references() == {}


def test_shares_of_matches_are_float64(tmp_path, scorer_of):
    items = [{"id": "a", "split": "s", "sizes": [[3, 2]] * 2}]
    line = {"id": "a", "depths": ["z.npy"] * 2, "intrinsics": [CAMERA] * 2}
    truth = [line | {"pose": np.eye(4).tolist()}]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="matching")
    np.save(tmp_path / ".private/truth/b/t/z.npy", TRUE)
    terms = scorer_of(task).score(np.asarray(np.zeros((1, 5, 4), np.float32)))
    assert terms["within_1px"].tolist() == terms["checkable"].tolist() == [[1 / 5]]
