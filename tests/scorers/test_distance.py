import math

import numpy as np
import pytest
from pytest import approx

from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.scoring import patches, unit_items, unit_patches, unit_truth

# A 200×100 image with an off-centre camera, looking at the plane z = 2 + x ÷ 2 (in metres).
CAMERA = (100.0, 125.0, 80.5, 60.5)
# On the half-size map these are the centres of pixels (15, 5) and (90, 30).
MARKS = [[30.5, 10.5], [180.5, 60.5]]
# Rays (−0.5, −0.4, 1) and (1, 0, 1) meet the plane at (−0.8, −0.64, 1.6) and (4, 0, 4).
APART = math.sqrt(4.8**2 + 0.64**2 + 2.4**2)


def plane(shrink=2, camera=CAMERA):
    x, y = np.meshgrid(*((np.arange(n // shrink) + 0.5) * shrink - 0.5 for n in (200, 100)))
    a, b = (x - camera[2]) / camera[0], (y - camera[3]) / camera[1]
    z = 2 / (1 - a / 2)
    return np.stack([a * z, b * z, z], axis=-1).astype(np.float32)


def plane_task(root, scenes, marks=MARKS, **spec):
    items = [
        {"id": str(at), "split": "s", "scene": scene, "width": 200, "height": 100, "points": marks}
        for at, scene in enumerate(scenes)
    ]
    truth = [{"id": item["id"], "distance": APART, "intrinsics": CAMERA} for item in items]
    return add_task(new_board(root), "b/t", items, truth, kind="distance", **spec)


def test_slanted_plane_by_hand(tmp_path, values):
    task = plane_task(tmp_path, ["long", "short", "long", "long", "short"])
    scales = [1.0, 2.0, 1.08, 1.2, 0.5]
    found = values(tmp_path, task, patches(task, [plane()[..., 2] * s for s in scales], CAMERA))
    relative = ((0 + 0.08 + 0.2) / 3 + (1 + 0.5) / 2) / 2
    long_mean = (1 + 1.08 + 1.2) / 3
    long_std = math.sqrt(sum((s - long_mean) ** 2 for s in (1, 1.08, 1.2)) / 2)
    assert found == approx(
        {
            "ae": relative * APART,
            "re": relative,
            "le": ((math.log(1.08) + math.log(1.2)) / 3 + math.log(2)) / 2,
            "delta_1_05": 100 * (1 / 3) / 2,
            "delta_1_10": 100 * (2 / 3) / 2,
            "delta_1_25": 100 * 1 / 2,
            "rsd": (long_std / long_mean + (1.5 / math.sqrt(2)) / 1.25) / 2,
            "fov_error": 0,
            "invalid": 0,
        },
        rel=1e-6,
        abs=1e-6,
    )


def test_points_without_intrinsics_are_used_as_they_are(tmp_path, values):
    task = plane_task(tmp_path, ["a", "a"])
    stretched = plane() * np.float32([2, 1, 1])
    found = values(tmp_path, task, patches(task, [stretched] * 2))
    assert found["ae"] == approx(math.sqrt(9.6**2 + 0.64**2 + 2.4**2) - APART, rel=1e-6)
    assert "fov_error" not in found


def test_a_given_track_ignores_the_methods_intrinsics(tmp_path, evaluated, values):
    tracks = {"own": {"intrinsics": "predicted"}, "given": {"intrinsics": "given"}}
    task = plane_task(tmp_path, ["a", "a"], tracks=tracks)
    wide = patches(task, [plane()[..., 2]] * 2, (50.0, 62.5, 80.5, 60.5))
    assert values(tmp_path, task, wide, "given")["ae"] == approx(0, abs=1e-6)
    own = evaluated(tmp_path, task, wide, "own")
    scores = {cell.metric: cell.value for cell in own.cells if cell.method == "m"}
    error = math.sqrt(9.6**2 + 1.28**2 + 2.4**2) - APART
    assert scores["ae"] == approx(error, rel=1e-6)
    assert scores["fov_error"] == approx(math.degrees(2 * math.atan(2)) - 90)
    swapped, change = (
        next(f.value for f in own.analyses[name] if f.metric == "ae")
        for name in ("true_intrinsics", "true_intrinsics_change")
    )
    assert (swapped, change) == approx((0, -error), abs=1e-5)


def test_three_sampling_modes_from_one_bundle(tmp_path, evaluated):
    items = [
        item | {"points": [[30.25, 60], [130.25, 60]]} for item in unit_items(scenes=1, frames=2)
    ]
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1, 1]), kind="distance")
    bundle = unit_patches([0, 0])
    bundle.z[:] = [[1, 1, 1], [1, 2, 6], [np.nan, 7, 7]]
    found = evaluated(tmp_path, task, bundle).analyses["sampling"]
    errors = {f.against: f.value for f in found if f.metric == "ae"}
    assert errors == approx({"nearest": 2 - 1, "bilinear": 0.75 * 2 + 0.25 * 6 - 1, "median": 0.5})


@pytest.mark.parametrize("bad", [np.nan, np.inf, 0, -1, 1e9, 1e-9])
def test_a_failed_frame_is_scored_and_counted(tmp_path, values, bad):
    items = unit_items(scenes=2, frames=4)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1] * 8), kind="distance")
    found = values(tmp_path, task, unit_patches([1] * 4 + [bad] * 4))
    assert found["invalid"] == 50
    assert found["ae"] == approx((999 if bad == 1e9 else 0.999) / 2)
    assert found["rsd"] == approx(math.sqrt(4) / 2)


def test_thresholds_are_strict(tmp_path, values):
    items = unit_items(scenes=1, frames=2)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1, 1]), kind="distance")
    assert values(tmp_path, task, unit_patches([1.25, 1.2499]))["delta_1_25"] == 50


def test_sensor_and_constant_references(tmp_path, evaluated, values):
    items = unit_items(scenes=1, frames=2)
    truth = unit_truth(items, [1, 1], sensor=[(1.5, 1.5), (0, 1)])
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="distance", constant_guess=0.25)
    exact = unit_patches([1, 1])
    sensor = values(tmp_path, task, exact, method="sensor")
    constant = values(tmp_path, task, exact, method="constant")
    assert (sensor["ae"], sensor["invalid"]) == approx(((0.5 + 0.999) / 2, 50))
    assert (constant["ae"], constant["rsd"]) == approx((0.75, 0))
    gaps = {f.metric: f.value for f in evaluated(tmp_path, task, exact).analyses["reference_gap"]}
    assert gaps["ae"] == approx(-sensor["ae"])


def test_a_bundle_packed_while_intrinsics_were_given_is_refused_and_not_failed(tmp_path):
    items = unit_items(scenes=10, frames=2)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1] * 20), kind="distance")
    submit(tmp_path, task, "m", unit_patches([1] * 20, intrinsics=np.nan))
    assert "m: refused (wrong-form)" in run("score", board=tmp_path).out


def test_truth_in_millimetres_is_the_maintainers_error(tmp_path):
    items = unit_items(scenes=1, frames=2)
    add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1234] * 2), kind="distance")
    message = run("score", board=tmp_path, expect=1).err
    assert "Give it in metres" in message and "1234" not in message.replace(str(tmp_path), "")
