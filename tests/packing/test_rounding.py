"""A sealed map scores as the map itself does, to within a unit of each last printed digit.

Each task has one frame, so that no error is hidden by an average over frames.
"""

from functools import cache

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, zoom

from spatialboard.forms.maps import rounding
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request
from spatialboard.kinds.task_metrics import kind_of
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board
from tests.real_frames import real_frame
from tests.scorers.made_maps import camera_of, points_of
from tests.scoring import values

WIDTH, HEIGHT = 352, 256
# The nearest and the farthest truth, and the task's settings.
SCENES = {
    "room": (0.5, 9.9, {"depth_range": [0.001, 10]}),
    "street": (3, 79, {"depth_range": [0.001, 80]}),
    "far street": (70, 79, {"depth_range": [0.001, 80]}),
    "mountains": (200, 990, {}),
    "table": (0.2, 0.6, {}),
}


@cache
def shape():
    """A real scene's depths, from 0 to 1, with no two alike."""
    depth = real_frame(0, 0, 2 * WIDTH, 500)[1].astype(float)
    depth = zoom(np.where(depth > 0, depth, 3000), (HEIGHT / 500, 0.5), order=1)
    depth = gaussian_filter(depth, 0.5)
    return (depth - depth.min()) / np.ptp(depth)


def truth(scene):
    near, far, _ = SCENES[scene]
    return (near * (far / near) ** shape()).astype("f4")


def warp(rng, strength):
    return zoom(
        rng.lognormal(0, strength, (4, 8)), (HEIGHT / 4, WIDTH / 8), order=1, mode="nearest"
    )


def with_top(depth, value, rows=HEIGHT // 3):
    return np.where(np.arange(HEIGHT)[:, None] < rows, value, depth)


def with_holes(rng, depth):
    marks = rng.choice([np.nan, np.inf, -np.inf, 0, -0.0, -1], depth.shape)
    return np.where(rng.random(depth.shape) < 0.05, marks, depth)


MODELS = {
    "perfect": lambda rng, true: true,
    "nearly perfect": lambda rng, true: true * rng.lognormal(0, 2e-6, true.shape),
    "good": lambda rng, true: true * warp(rng, 0.05),
    "usual": lambda rng, true: gaussian_filter(true, 2) * warp(rng, 0.2),
    "noisy": lambda rng, true: true * warp(rng, 0.2) * rng.lognormal(0, 0.05, true.shape),
    "bad": lambda rng, true: true[::-1] * warp(rng, 0.5),
    "holes": lambda rng, true: with_holes(rng, true * warp(rng, 0.1)),
    "constant": lambda rng, true: 0 * true + rng.uniform(1, 2),
    "all but constant": lambda rng, true: with_top(true, 7.7 * true.mean() * warp(rng, 1e-6), 50),
    "flat sky": lambda rng, true: with_top(true * warp(rng, 0.1), 1e10),
    "rough sky": lambda rng, true: with_top(true * warp(rng, 0.1), 1e10 * warp(rng, 0.1)),
    "outliers": lambda rng, true: true * np.where(rng.random(true.shape) < 1e-4, 1e-6, 1.01),
}


def packed(root, true, predicted, quantity="depth", alignment="none", **settings):
    """The task, and the predictions before and after a bundle's encoding, with its bytes."""
    item = {"id": "a", "split": "s", "width": true.shape[1], "height": true.shape[0]}
    line = {"id": "a", "depth": "a.npy", "scale": 1, "intrinsics": camera_of(true)}
    track = {"alignment": alignment, "intrinsics": "predicted"}
    task = add_task(
        new_board(root), "b/t", [item], [line], kind="dense", tracks={"t": track}, **settings
    )
    np.save(root / ".private/truth/b/t/a.npy", true)
    request = Request(task, "t", Reading(quantity=quantity, scale=1))
    form, result = read_predictions(request, {"a": predicted.astype("f4")})
    chunks = list(form.encode(task, result.predictions))
    result.confirm()
    opened = form.decode(task, result.predictions.quantity, chunks.__getitem__)
    return task, result.predictions, opened, len(chunks[0])


def units_moved(root, *arguments, **settings):
    task, before, after, _ = packed(root, *arguments, **settings)
    before, after = values(root, task, before), values(root, task, after)
    assert before.keys() == after.keys() and len(before) > 9
    decimals = {metric.name: metric.decimals for metric in kind_of(task).metrics}
    return {n: abs(after[n] - before[n]) * 10 ** decimals[n] for n in before if n in decimals}


@pytest.fixture(autouse=True)
def even_one_frame_is_rounded(monkeypatch):
    monkeypatch.setattr(rounding, "LEAST_SPLIT_PIXELS", 0)


def assert_unmoved(root, *arguments, **settings):
    moved = units_moved(root, *arguments, **settings)
    assert max(moved.values()) < 1, moved


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("scene", SCENES)
def test_metric_depth(tmp_path, scene, model):
    true, rng = truth(scene), np.random.default_rng([*f"{scene} {model}".encode()])
    assert_unmoved(tmp_path, true, MODELS[model](rng, true), **SCENES[scene][2])


# What a relative model may make of depth, with an alignment that undoes it.
RELATIVE = {
    "tiny": ("relative-depth", "scale", lambda z: z * 1e-9),
    "disparity": ("relative-inverse-depth", "scale", lambda z: 700 / z),
    "around zero": ("relative-depth", "affine", lambda z: z - 5),
    "negative": ("relative-depth", "affine", lambda z: -1e6 * z),
    "far from zero": ("relative-depth", "affine", lambda z: z + 100),
    "shifted metres": ("depth", "affine", lambda z: z - 0.6),
    "shifted disparity": ("relative-inverse-depth", "inverse-affine", lambda z: 9 / z - 2),
    "inverted for the fit": ("depth", "inverse-affine", lambda z: z),
    "inverted before it": ("relative-inverse-depth", "affine", lambda z: 1 / (z - 2)),
}


@pytest.mark.parametrize("model", ["perfect", "usual", "holes", "constant", "rough sky"])
@pytest.mark.parametrize("output", RELATIVE)
def test_aligned_tracks(tmp_path, output, model):
    rng, (quantity, alignment, made) = np.random.default_rng(7), RELATIVE[output]
    for scene in ("room", "far street", "mountains"):
        true = truth(scene)
        with np.errstate(all="ignore"):
            predicted = made(MODELS[model](rng, true))
        true = with_top(true, 0) if "sky" in model else true
        assert_unmoved(tmp_path / scene, true, predicted, quantity, alignment, **SCENES[scene][2])


def test_a_map_that_is_flat_wherever_it_is_scored_still_has_no_fit(tmp_path):
    true = truth("room")
    predicted = with_top(0 * true + 1.2345, true, rows=240)
    task, _, after, _ = packed(
        tmp_path, with_top(true, 0, rows=240), predicted, "depth", "affine", depth_range=[0.1, 10]
    )
    assert not np.array_equal(after.load(0).values, predicted)
    assert values(tmp_path, task, after)["invalid"] == 100


@pytest.mark.parametrize("model", ["perfect", "usual", "holes", "rough sky", "outliers"])
@pytest.mark.parametrize("alignment", ["none", "scale", "affine"])
def test_point_maps(tmp_path, alignment, model):
    rng, true = np.random.default_rng(3), truth("room")
    with np.errstate(all="ignore"):
        points = points_of(MODELS[model](rng, true), camera_of(true, 1 + 0.1 * (model == "usual")))
    if model == "outliers":
        points[9, 9] = 1e-3, 1e-3, 1e-9
    points += [0.3, -0.2, -1] if alignment == "affine" and "sky" not in model else 0
    true = with_top(true, 0) if "sky" in model else true
    moved = units_moved(tmp_path, true, points, "points", alignment, **SCENES["room"][2])
    assert "point_rel" in moved and max(moved.values()) < 1, moved


@pytest.mark.parametrize("factor", [0.5, 2])
def test_maps_of_another_size(tmp_path, factor):
    true = zoom(truth("street"), 2, order=1)
    predicted = zoom(true * 1.1, factor, order=1)
    assert_unmoved(tmp_path, true, with_holes(np.random.default_rng(0), predicted))


def is_exact(root, true, predicted, **settings):
    _, before, after, _ = packed(root, true, predicted, **settings)
    return np.array_equal(before.load(0).values, after.load(0).values)


def test_what_is_never_rounded(tmp_path, monkeypatch):
    true = truth("room")
    assert not is_exact(tmp_path / "usual", true, true)
    # Whole millimetres put many pixels exactly on a threshold of δ.
    assert is_exact(tmp_path / "millimetres", true, np.round(true * 1250) / 1000)
    assert is_exact(tmp_path / "half", true, true.astype("f2"))
    assert is_exact(tmp_path / "boundaries", true, true, metrics=["abs_rel", "boundary_f1"])
    assert is_exact(tmp_path / "ranked", true, true, ranked_by="point_delta_1")
    assert is_exact(tmp_path / "moge", true, true, protocol="moge")
    assert is_exact(tmp_path / "small image", true[::2, ::2], true)
    monkeypatch.undo()
    assert is_exact(tmp_path / "small split", true, true)


@pytest.mark.parametrize("alignment", ["none", "scale", "affine"])
def test_a_smooth_map_takes_a_quarter(tmp_path, alignment):
    smooth = zoom(truth("room")[:180, :320], 4, order=1, grid_mode=True, mode="nearest")
    *_, size = packed(tmp_path, smooth, smooth, "depth", alignment, depth_range=[0.1, 10])
    assert size <= smooth.nbytes / 4
