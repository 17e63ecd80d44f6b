"""Pixels with no truth, and pixels with no prediction."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from scipy.ndimage import distance_transform_edt

from spatialboard.arrays import to_numpy
from spatialboard.errors import UserError
from spatialboard.forms.maps.measured_depth import read_depth
from spatialboard.opening import open_board
from spatialboard.results.schema import Results
from spatialboard_evaluator.scorers.filling import filled
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.scorers.made_maps import camera_of, points_of, scene
from tests.scorers.test_dense import ALIGNMENTS, dense_task, plainly, self_filled
from tests.scoring import maps

X, Y = np.meshgrid(np.linspace(-0.5, 0.5, 80), np.linspace(-0.5, 0.5, 48))
PLANE = (2 / (1 - 0.3 * X + 0.8 * Y)).astype("f4")


def blobs(random, shape, share):
    coarse = random.random((shape[0] // 4, shape[1] // 4)) < share
    return np.kron(coarse, np.ones((4, 4), bool)) | (random.random(shape) < 0.02)


@pytest.mark.parametrize("protocol", [None, "moge"])
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_no_way_of_marking_a_true_hole_changes_a_score(tmp_path, values, alignment, protocol):
    random = np.random.default_rng(ALIGNMENTS.index(alignment))
    true, guess = scene((80, 48), 1, 9)
    mm, holes = np.round(true * 1000), blobs(random, true.shape, 0.2)
    mixed = random.choice([0, -1, np.nan, np.inf, -np.inf, 1e10, 65504], true.shape)
    ways = [
        (np.where(holes, 0, mm / 1000).astype("f4"), {}),
        (np.where(holes, mixed, mm / 1000).astype("f4"), {}),
        (np.where(holes, 65535, mm).astype("u2"), {"scale": 1000}),
        (np.where(holes, 65535, mm).astype("f4"), {"scale": 1000}),
        (np.where(holes, 7, mm / 1000), {"mask": "../../../../../mask.png"}),
    ]
    Image.fromarray(~holes).save(tmp_path / "mask.png")
    found = []
    for way, (stored, line) in enumerate(ways):
        root = tmp_path / str(way)
        task = dense_task(root, [stored], alignment, line=line, protocol=protocol)
        found.append(values(root, task, maps([guess], camera_of(true))))
    assert found[1:] == [approx(found[0], rel=1e-5)] * 4


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_no_way_of_marking_a_predicted_hole_changes_a_score(tmp_path, values, alignment, step):
    random = np.random.default_rng(step)
    true, guess = scene((80, 48), 1, 9)
    guess, task = guess[::step, ::step], dense_task(tmp_path, [true], alignment)
    holes, points = blobs(random, guess.shape, 0.2), points_of(guess, camera_of(guess))
    marks = [np.nan, 0, np.inf, -np.inf]
    for whole, where, ways in (guess, holes, [*marks, -1]), (points, holes[..., None], marks):
        ways = [*ways, random.choice(ways, where.shape)]
        bundles = (maps([np.where(where, mark, whole).astype("f4")]) for mark in ways)
        first, *others = (values(tmp_path, task, bundle) for bundle in bundles)
        assert all(other == first for other in others) and 60 < first["coverage"] < 90


@pytest.mark.parametrize("step", [1, 2])
def test_a_hole_scores_as_if_the_method_had_filled_it(tmp_path, values, step):
    true, guess = scene((80, 48), 1, 9)
    guess, task = guess[::step, ::step].copy(), dense_task(tmp_path, [true])
    holes = blobs(np.random.default_rng(0), guess.shape, 0.2)
    guess[holes] = np.nan
    predicted = 100 * (~holes).repeat(step, 0).repeat(step, 1)[true > 0].mean()
    expected = values(tmp_path, task, maps([self_filled(guess)])) | {"coverage": predicted}
    assert values(tmp_path, task, maps([guess])) == approx(expected)


def test_leaving_out_what_would_spoil_the_fit_earns_no_place(tmp_path, values):
    true, guess = PLANE.copy(), PLANE.copy()
    true[:6], guess[:6] = 40, np.nan
    task = dense_task(tmp_path, [true], "affine")
    left_out, own = (values(tmp_path, task, maps([p])) for p in (guess, self_filled(guess)))
    assert left_out["abs_rel"] < own["abs_rel"] / 2
    assert (left_out["invalid"], own["invalid"]) == (100, 0)


@pytest.mark.parametrize(("rows", "invalid"), [(2, 0), (24, 0), (25, 100)])
def test_a_frame_needs_half_of_its_pixels(tmp_path, values, rows, invalid):
    guess = np.where(np.arange(48)[:, None] < rows, 0, PLANE)
    found = values(tmp_path, dense_task(tmp_path, [PLANE]), maps([guess]))
    assert (found["coverage"], found["invalid"]) == approx((100 - rows / 0.48, invalid))


@pytest.mark.parametrize("lowest", [0, -1])
def test_zero_and_less_are_values_in_a_relative_map(tmp_path, values, lowest):
    true = PLANE.clip(2)
    bundle = maps([true - 2 + lowest], quantity="relative-depth")
    found = values(tmp_path, dense_task(tmp_path, [true], "affine"), bundle)
    assert found["coverage"] == 100 and found["abs_rel"] < 1e-6


@pytest.mark.parametrize("seed", range(60))
def test_holes_are_filled_from_the_pixels_that_scipy_finds(seed, device):
    random = np.random.default_rng(seed)
    shape = random.integers(1, random.choice([4, 70]), 2)
    valid = random.random(shape) < random.choice([0, 0.002, 0.02, 0.3, 0.9, 1])
    points = random.random((*shape, 3), "f4")
    found = filled(device.array(points, np.float32), device.array(valid, np.bool_))
    nearest = tuple(distance_transform_edt(~valid, return_indices=True)[1])
    np.testing.assert_array_equal(to_numpy(found), points[nearest] if valid.any() else np.nan)


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_truth_counts_strictly_inside_the_range(tmp_path, values, alignment):
    true = np.round(4 * PLANE)
    guess = np.where((true > 6) & (true < 10), true, 1)
    found = values(
        tmp_path, dense_task(tmp_path, [true], alignment, depth_range=[6, 10]), maps([guess])
    )
    assert found["abs_rel"] < 1e-6


def test_the_reader_that_mint_and_matching_share_marks_holes(tmp_path):
    Image.fromarray(np.uint16([[65535, 65534, 0]])).save(tmp_path / "a.png")
    assert read_depth(tmp_path / "a.png", 1000)[0] == approx([0, 65.534, 0])
    np.save(tmp_path / "a.npy", np.float32([[1e10, 65504, 900]]))
    assert read_depth(tmp_path / "a.npy").tolist() == [[0, 0, 900]]


def test_a_frame_with_nothing_to_score_is_left_out(tmp_path, evaluated):
    task = dense_task(tmp_path, [PLANE, 0 * PLANE, 20 * PLANE, PLANE], "scale", protocol="scannet")
    cells = evaluated(tmp_path, task, maps([PLANE, PLANE, None, PLANE**2])).cells
    expected = plainly(PLANE**2, PLANE, "scale")["abs_rel"] / 2
    found = {cell.metric: (cell.value, cell.n) for cell in cells}
    assert found["abs_rel"] == approx((expected, 2)) and found["invalid"] == (0, 2)


def test_frames_with_nothing_to_score_do_not_hide_a_lone_one(tmp_path):
    """The split less its indoor frames would be the score of the one outdoor frame that counts."""
    items = [
        {"id": f"{i}", "split": "s", "width": 80, "height": 48, "place": "in" if i < 12 else "out"}
        for i in range(24)
    ]
    truth = [{"id": f"{i}", "depth": "near.npy" if i < 13 else "far.npy"} for i in range(24)]
    spec = {"kind": "dense", "protocol": "scannet", "slices": ["place"]}
    task = add_task(new_board(tmp_path), "b/t", items, truth, **spec)
    for name, depth in (("near", PLANE), ("far", 20 * PLANE)):
        np.save(tmp_path / f".private/truth/b/t/{name}.npy", depth)
    submit(tmp_path, task, "m", maps([1.1 * PLANE] * 24))
    run("score", board=tmp_path)
    stored = Results.model_validate_json((tmp_path / "results/b/t/default.json").read_text())
    assert {(cell.slice, cell.n) for cell in stored.cells} == {("", 13)}


@pytest.mark.parametrize("protocol", [None, "scannet", "diode", "eth3d"])
def test_one_true_map_in_millimetres_is_refused_unquoted(tmp_path, values, protocol):
    depths = [np.full((4, 6), 777 if at == 29 else 2, "f4") for at in range(40)]
    with pytest.raises(UserError, match=r"29\.npy: .* millimetres") as refused:
        values(tmp_path, dense_task(tmp_path, depths, protocol=protocol), maps(depths))
    assert "777" not in str(refused.value).partition(".npy")[2]


def test_true_metres_with_a_scale_are_refused(tmp_path, values):
    with pytest.raises(UserError, match="scale seems to be wrong"):
        values(tmp_path, dense_task(tmp_path, [PLANE], line={"scale": 1000}), maps([PLANE]))


@pytest.mark.parametrize(
    ("true", "spec"),
    [
        (np.where(Y < 0.3, 990, PLANE), {}),
        (80 * PLANE.clip(2.5, 4), {"protocol": "diode"}),
        (200 * PLANE, {"line": {"scale": 1}}),
        (900 * PLANE, {"depth_range": [100, 9000]}),
    ],
)
def test_a_distant_view_is_not_taken_for_millimetres(tmp_path, values, true, spec):
    assert values(tmp_path, dense_task(tmp_path, [true], **spec), maps([true]))["abs_rel"] == 0


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_a_frame_as_it_was_scored(tmp_path, values, device, alignment):
    true, guess = scene((80, 48), 1, 12)
    guess[10:20, 10:30] = 0
    spec = {"protocol": "moge", "crop": {"rows": [5, 40]}, "depth_range": [1.5, 10]}
    task, bundle = dense_task(tmp_path, [true], alignment, **spec), maps([guess[::2, ::2]])
    scorer = scorer_for(read_truth(open_board(tmp_path), task), "default", device)
    predicted, actual, scored = scorer.as_scored(bundle, 0)
    assert (actual == true).all() and 1.5 <= predicted.min() < predicted.max() <= 10
    error = np.mean(abs(predicted - true)[scored] / true[scored])
    assert error == approx(values(tmp_path, task, bundle)["abs_rel"], rel=1e-5)
