"""Holes are no prediction, one wrong map among many is refused, and an odd one is not."""

import shutil

import numpy as np
import pytest

import spatialboard
from spatialboard.errors import UserError
from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.single_map_checks import check_map
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.opening import open_board
from spatialboard.packing.reading import read_predictions
from tests.maps.scenes import CASES, TASK, Scene, case_plane, small_scene
from tests.real_frames import real_frame

DEPTH = "--quantity depth"


def case_scene(tmp_path, name, points=((22, 16), (70, 46))):
    scene = Scene(tmp_path, case_plane(), (150, 150, 79.5, 59.5), points)
    shutil.copy(CASES / name, scene.out / f"a{(CASES / name).suffix}")
    return scene


def as_read(scene, task, track="own", quantity="depth", **options):
    request = Request(open_board(scene.board).task(task), track, Reading(quantity, **options))
    return read_predictions(request, [Source(None, scene.out)])[1].predictions


def test_65535_is_no_prediction(tmp_path):
    scene = case_scene(tmp_path, "prediction-65535.png")
    z = as_read(scene, task := scene.add_dense(), scale=1000).load(0).values
    scores = scene.scores(f"{DEPTH} --scale 1000", task=task)
    assert round(scores["coverage"]) == 83 and scores["abs_rel"] < 0.02
    assert np.isfinite(z).mean() == pytest.approx(5 / 6)
    assert np.nanmax(np.abs(z - scene.depth)) < 6e-4


def test_overflow_in_half_precision_is_no_prediction(tmp_path):
    scene = case_scene(tmp_path, "half-mm-overflow.npy")
    true = scene.depth = 20 * scene.depth
    z = as_read(scene, task := scene.add_dense(), scale=1000).load(0).values
    scores = scene.scores(f"{DEPTH} --scale 1000", task=task)
    assert scores["coverage"] == pytest.approx(100 * np.mean(true < 65.5), abs=0.1)
    assert scores["rmse"] < 3
    assert np.isnan(z[true > 65.5]).all() and np.isfinite(z[true < 65.48]).all()
    assert np.nanmax(np.abs(z / true - 1)) < 2**-10


@pytest.mark.parametrize(
    ("dtype", "hole", "scale"), [("u2", 65535, 1000), (">u2", 65535, 1000), ("f2", 65504, None)]
)
def test_such_a_hole_at_a_marked_pixel(tmp_path, dtype, hole, scale):
    scene = small_scene(tmp_path)
    values = (scene.depth * (scale or 1)).astype(dtype)
    values[16, 22] = hole
    z = as_read(scene.write({"s/a.npy": values}), TASK, "given", scale=scale).z
    assert np.isnan(z[0, 0, 1, 1]) and np.isnan(z).sum() == 1


def test_a_stretched_png_is_relative_and_keeps_both_ends(tmp_path):
    scene = case_scene(tmp_path, "minmax-png-as-mm.png")
    assert "exactly 0 to exactly 65535" in scene.refusal(f"{DEPTH} --scale 1000", "given")
    assert "65535" in scene.refusal("--preset kitti", task=scene.add_dense())
    scene.pack(f"{DEPTH} --scale 1000 --invalid 65535", "given")
    aligned = case_scene(tmp_path / "aligned", "minmax-png-as-mm.png")
    maps = as_read(aligned, aligned.add_dense(alignment="affine"), quantity="relative-depth")
    assert (maps.load(0).values.min(), maps.load(0).values.max()) == (0, 65535)


def stretched(depth, top):
    return (depth - depth.min()) / np.ptp(depth) * top


WRONG = {
    "millimetres": (lambda d: d * 1000, 1, "mistake of unit"),
    "metres among millimetres": (lambda d: d / 1000, 1000, "mistake of unit"),
    "normalised": (lambda d: stretched(d, 1), 1, "normalised"),
    "stretched": (lambda d: stretched(d, 65535).round().astype("u2"), 1000, "stretched"),
}


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("name", WRONG)
def test_one_wrong_map_among_many_is_named(tmp_path, name, dense):
    make, scale, said = WRONG[name]
    scene = small_scene(tmp_path, frames=26)
    task, track = (scene.add_dense(), "own") if dense else (TASK, "given")
    maps = dict.fromkeys(scene.ids, scene.depth * scale)
    maps["s/x"] = make(scene.depth * (1 if name == "stretched" else scale))
    options = {"quantity": "depth"} | ({"scale": scale} if scale > 1 else {})
    scene.write({f"{key}.npy": value for key, value in maps.items()})
    message = scene.refusal(" ".join(f"--{k} {v}" for k, v in options.items()), track, task)
    assert "s/x.npy: " in message and said in message and message.count(".npy") == 1
    with pytest.raises(UserError, match=f"'s/x'.*{said}"):
        spatialboard.evaluate(maps, task, track, board=scene.board, **options)


def test_a_wrong_map_in_a_stack_is_named(tmp_path):
    scene = small_scene(tmp_path, frames=3)
    scene.write({"s.npy": np.stack([scene.depth, scene.depth * 1000, scene.depth])})
    assert "s.npy (s/b): " in scene.refusal(DEPTH, "given")


@pytest.mark.parametrize("done", [3, 20])
def test_a_run_keeps_its_work_and_can_vouch(tmp_path, done):
    scene = small_scene(tmp_path, frames=26)
    about = {"method": "m", "owner": "ada", "board": scene.board, "quantity": "depth"}
    task, far = scene.add_dense(), scene.depth * 1000
    refused = pytest.raises(UserError, match=f"Item '{scene.ids[done + 1]}'.*--scale 1\\.")
    with refused, spatialboard.submit(task, **about) as run:
        run.add(scene.ids[:done], [scene.depth] * done)
        run.add(scene.ids[done : done + 2], np.stack([scene.depth, far]))
    with spatialboard.submit(task, scale=1, resume=True, **about) as run:
        assert [item.id for item in run.items()] == scene.ids[done:]
        run.add(run.items(), [far, *[scene.depth] * (25 - done)])


def test_a_models_odd_frames_pass(tmp_path):
    scene, draw = small_scene(tmp_path, frames=26), np.random.default_rng(0)
    ones, rows = np.ones(scene.depth.shape), np.indices(scene.depth.shape)[0]
    odd = [
        *(ones * value for value in (1e4, 1e10, 1, 0, -1, np.nan, np.inf)),
        draw.normal(1000, 10, ones.shape),
        np.where(rows < 55, 1e4, scene.depth * 10),
        np.geomspace(5000, 120, 64)[rows],
        draw.random(ones.shape),
        # A sensor that sees up to 1 m, with holes.
        np.where(rows < 5, 0, np.minimum(scene.depth / 2, 1)),
    ]
    task, maps = scene.add_dense(), [*[scene.depth] * 14, *odd]
    scene.write({f"{name}.npy": each for name, each in zip(scene.ids, maps, strict=True)})
    scene.pack(DEPTH, "given")
    scene.pack(DEPTH, task=task)


def refused(stored, scale):
    try:
        check_map(stored[..., None], stored / scale, scaled=scale != 1, invalid=None)
    except Fault:
        return True
    return False


@pytest.mark.parametrize("seed", range(12))
def test_real_frames_with_holes_pass_and_stretched_ones_do_not(seed):
    draw = np.random.default_rng(seed)
    sensor = real_frame(*draw.integers(0, 200, 2), 320, 240)[1]
    marked = sensor.copy()
    marked.flat[draw.integers(0, sensor.size, draw.choice([1, 50, 9000]))] = 65535
    # Outdoors, millimetres reach the end of 16 bits.
    saturated = np.minimum(sensor * (65535 / np.quantile(sensor, 0.9)), 65535).astype("u2")
    assert not any(refused(each, 1000) for each in (sensor, marked, saturated))
    assert refused(sensor.astype("f4"), 1) and not refused(sensor / 1000, 1)
    filled = np.where(sensor > 0, sensor, np.median(sensor)).astype(float)
    for depth in (filled, 1 / filled):
        assert refused(stretched(depth, 65535).round().astype("u2"), 1000)
        assert refused(stretched(depth, 1).astype("f4"), 1)
