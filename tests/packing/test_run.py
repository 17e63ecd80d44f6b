"""The Python API."""

import contextlib
import json
import subprocess
import sys
from dataclasses import make_dataclass

import numpy as np
import pytest
import torch
from PIL import Image

import spatialboard
from spatialboard import UserError
from spatialboard.bundles.envelope import read_envelope
from spatialboard.bundles.keys import private_key
from spatialboard.kinds.sealing import open_bundle
from spatialboard.opening import open_board
from tests.boards import add_task, snapshot
from tests.maps.scenes import TASK, matrix, small_scene


@pytest.fixture
def scene(tmp_path):
    return small_scene(tmp_path, frames=3)


def submit(scene, task=TASK, track="own", **options):
    options = {"quantity": "depth", "method": "m", "owner": "ada", "board": scene.board} | options
    return spatialboard.submit(task, track, **options)


def opened(scene):
    (path,) = scene.board.glob("submissions/m/*.sealed")
    board, envelope = open_board(scene.board), read_envelope(path)
    task = board.task(envelope.header.task)
    return open_bundle(envelope, task, private_key(board, envelope.header.key))


def test_it_gives_the_bundle_that_pack_gives(scene):
    maps = np.stack([scene.depth * scale for scale in (1, 2, 3)])
    scene.write({"s.npz": {"depth": maps, "K": scene.K}}).pack("--quantity depth")
    expected = vars(opened(scene))
    with submit(scene) as one_by_one:
        for item, depth in zip(one_by_one.items(), maps, strict=True):
            one_by_one.add(item, depth, intrinsics=scene.K)
    np.testing.assert_equal(vars(opened(scene)), expected)
    prediction = make_dataclass("Prediction", ["depth", "intrinsics", "sky"])
    for output in (prediction(maps, scene.K, None), [{"depth_z": m, "K": scene.K} for m in maps]):
        with submit(scene) as together:
            (group,) = together.groups()
            together.add(group, output)
        np.testing.assert_equal(vars(opened(scene)), expected)
    assert together.bundle.is_file() and not list(scene.board.rglob("*.journal"))


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
        ),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_tensors_with_gradients(scene, dtype, device):
    depth = torch.tensor(scene.depth, dtype=dtype, device=device, requires_grad=True)
    with submit(scene, intrinsics=scene.K) as run:
        run.add(run.items(), (depth * 1).expand(3, 1, -1, -1))
    patches = opened(scene)
    assert patches.z[2, 1, 1, 1] == depth[46, 70].item()
    assert patches.intrinsics[2].tolist() == list(scene.camera)


@pytest.mark.parametrize("quantity", ["depth", "points"])
def test_unidepth_and_moge_dicts_as_they_are(scene, quantity):
    fx, fy, cx, cy = scene.camera
    cloud, depth = torch.tensor(scene.cloud), torch.tensor(scene.depth)
    unidepth = {
        "depth": depth[None, None],
        "radius": cloud.norm(dim=-1)[None, None],
        "points": cloud.permute(2, 0, 1)[None],
        "intrinsics": torch.tensor(matrix(fx, fy, cx + 0.5, cy + 0.5))[None],
        "depth_features": object(),
    }
    normalised = matrix(fx / 96, fy / 64, (cx + 0.5) / 96, (cy + 0.5) / 64)
    moge = {"depth": depth, "points": cloud, "intrinsics": normalised, "mask": depth > 2}
    with submit(scene, quantity=quantity) as run:
        run.add("s/a", unidepth)
        run.add("s/b", moge)
        run.add("s/c", None)
    patches = opened(scene)
    np.testing.assert_allclose(patches.intrinsics[:2], [scene.camera] * 2, rtol=1e-6)
    far, near = scene.depth[16, 22], scene.depth[46, 70]
    expected = [[far, near], [far, np.nan], [np.nan, np.nan]]
    np.testing.assert_allclose(patches.z[:, :, 1, 1], expected, rtol=1e-6)


def crash_after(count, scene, task=TASK, depth=None, **options):
    with contextlib.suppress(KeyboardInterrupt), submit(scene, task, fov=60, **options) as run:
        for item in run.items()[:count]:
            run.add(item, scene.depth if depth is None else depth)
        raise KeyboardInterrupt


@pytest.mark.parametrize("dense", [False, True])
def test_a_crash_is_resumed_even_in_mid_record(scene, dense):
    task = scene.add_dense() if dense else TASK
    crash_after(2, scene, task)
    assert not snapshot(scene.board / "submissions")
    (journal,) = scene.board.rglob("*.journal")
    assert (journal.parent / ".gitignore").read_text() == "*\n"
    journal.write_bytes(journal.read_bytes()[:-7])
    with submit(scene, task, fov=60, resume=True) as run:
        assert [item.id for item in run.items()] == ["s/b", "s/c"]
        run.add(run.items(), [scene.depth * 2] * 2)
    found = opened(scene)
    z = [found.load(at).values[16, 22] for at in range(3)] if dense else found.z[:, 0, 1, 1]
    np.testing.assert_allclose(z, scene.depth[16, 22] * np.array([1, 2, 2]), rtol=1e-6)


def test_a_run_that_the_first_release_began_is_resumed(scene):
    crash_after(2, scene)
    (journal,) = scene.board.rglob("*.journal")
    line, records = journal.read_bytes().split(b"\n", 1)
    header = {name: json.loads(line)[name] for name in ("format", "items", "options", "order")}
    header["items"] = open_board(scene.board).task(TASK).fingerprint
    journal.write_bytes(json.dumps(header).encode() + b"\n" + records)
    with submit(scene, fov=60, resume=True) as run:
        (last,) = run.items()
        run.add(last, scene.depth)


def test_a_run_is_not_resumed_under_other_options(scene):
    crash_after(2, scene)
    with pytest.raises(UserError, match="resume=False"):
        submit(scene, fov=70, resume=True)
    crash_after(0, scene, resume=False)
    with pytest.raises(UserError, match="3"), submit(scene, fov=60) as run:
        with pytest.raises(UserError, match="under way"):
            submit(scene, fov=60)
        assert len(run.items()) == 3
        run.add("s/a", scene.depth)


def test_an_unfinished_run_is_neither_resumed_nor_lost_unasked(scene):
    crash_after(2, scene)
    (journal,) = scene.board.rglob("*.journal")
    work = journal.read_bytes()
    with pytest.raises(UserError, match=r"2 items done.*resume=True.*resume=False"):
        submit(scene, fov=60)
    assert journal.read_bytes() == work
    crash_after(1, scene, resume=False)
    with submit(scene, fov=60, resume=False) as run:
        run.add(run.items(), [scene.depth] * 3)
    first, _ = sorted(scene.board.rglob("*.journal.[0-9]"))
    first.rename(journal)
    with submit(scene, fov=60, resume=True, missing="wrong") as run:
        assert [item.id for item in run.items()] == ["s/c"]


def test_a_run_is_resumed_by_its_own_checkpoint_only(scene):
    crash_after(2, scene, checkpoint="small")
    for other in ({"checkpoint": "large"}, {"checkpoint": "large", "resume": True}, {}):
        with pytest.raises(UserError, match="another checkpoint"):
            submit(scene, fov=60, **other)
    with submit(scene, fov=60, checkpoint="small") as run:
        run.add(run.items(), [scene.depth])


def test_maps_in_the_wrong_unit_stop_the_run_early_and_are_not_resumed(tmp_path):
    scene = small_scene(tmp_path, frames=26)
    for count in (2, 26):
        with pytest.raises(UserError, match=r"The first outputs: .* mistake of unit"):
            crash_after(count, scene, depth=scene.depth * 100)
    with submit(scene, fov=60) as run:
        assert len(run.items()) == 26
        run.add(run.items(), [scene.depth] * 26)


def test_leaving_early_keeps_the_work(scene):
    with pytest.raises(UserError, match="2 of 3 items are missing"), submit(scene, fov=60) as run:
        run.add("s/a", scene.depth)
    with submit(scene, fov=60, missing="wrong", resume=True):
        pass
    assert np.isfinite(opened(scene).z[:, 0, 1, 1]).tolist() == [True, False, False]


def test_a_refused_output_names_its_item_and_loses_nothing(scene):
    with submit(scene, fov=60, missing="wrong") as run:
        run.add("s/a", scene.depth)
        for said, arguments, extras in [
            ("'s/a' is repeated", ("s/a", scene.depth), {}),
            ("has no item 's/z'", ("s/z", scene.depth), {}),
            ("Item 's/b': is 64×96", ("s/b", scene.depth.T), {}),
            ("has a str as its depth", ("s/b", "B"), {}),
            ("Did you mean 'intrinsics'", ("s/b", scene.depth), {"intrinsic": scene.K}),
            ("1 outputs came for 2", (["s/b", "s/c"], [scene.depth]), {}),
        ]:
            with pytest.raises(UserError, match=said):
                run.add(*arguments, **extras)
        assert len(run.items()) == 2
    for option in ({"quantity": "metres"}, {"quantiy": "depth"}):
        with pytest.raises(UserError, match=r"Choose from|Did you mean"):
            submit(scene, **option)


def test_replies(scene):
    add_task(scene.board, "room/order", scene.items, [], kind="depth-order", prompt="Farther?")
    with submit(scene, "room/order", None, quantity=None) as run:
        first, second, third = run.items()
        assert (first.prompt, list(first.options), first.intrinsics) == (
            "Farther?",
            ["1", "2"],
            None,
        )
        with pytest.raises(UserError, match="quantity="):
            run.add(first, scene.depth)
        run.add(first, ["Answer: 1", "2", "1"])
        run.add([second, third], [np.int64(2), "Marker 1"])
    assert dict(opened(scene).replies) == {0: ("Answer: 1", "2", "1"), 1: ("2",), 2: ("Marker 1",)}


def test_it_works_beside_an_evaluator_of_ones_own_without_torch(scene, tmp_path):
    (tmp_path / "evaluator.py").write_text("MINE = True")
    script = f"""
import sys, numpy, spatialboard
with spatialboard.submit({TASK!r}, "given", method="m", owner="ada", board="board",
                         quantity="depth", inputs="data", preview="p.png") as run:
    for item in run.items():
        assert item.image.parts[0] == item.prior.parts[0] == "data"
        assert item.camera_matrix[0, 0] == 80
        run.add(item, numpy.ones((64, 96)))
assert not {{"torch", "evaluator", "generator"}} & set(sys.modules)
import evaluator
assert evaluator.MINE
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (opened(scene).z == 1).all() and (tmp_path / "p.png").is_file()


@pytest.mark.parametrize(("unit", "count", "left"), [(1000, 5, 26), (1, 14, 12)])
def test_only_checked_maps_outlive_a_hard_kill(tmp_path, unit, count, left):
    scene = small_scene(tmp_path, frames=26)
    script = f"""
import os, numpy, spatialboard
run = spatialboard.submit({TASK!r}, "given", method="m", owner="ada", board="board",
                          quantity="depth")
for item in run.items()[:{count}]:
    run.add(item, numpy.full((64, 96), 2.0 * {unit}))
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    with submit(scene, track="given", resume=True) as run:
        assert len(run.items()) == left
        run.add(run.items(), [scene.depth] * left)


def test_options_in_the_types_that_scripts_hold(scene):
    tracked = torch.tensor(matrix(80, 80, 47.5, 31.5), requires_grad=True)
    for options in (
        {"focal": np.float32(80), "scale": np.int64(1000)},
        {"focal": torch.tensor(80.0), "scale": "1000"},
        {"intrinsics": tracked, "scale": 1000},
    ):
        with submit(scene, **options) as run:
            run.add(run.items(), [scene.depth * 1000] * 3)
        patches = opened(scene)
        assert patches.intrinsics[0, 0] == 80
        assert patches.z[0, 0, 1, 1] == pytest.approx(scene.depth[16, 22])
    with pytest.raises(UserError, match="one number"):
        submit(scene, focal=torch.ones(2))


def test_a_list_of_outputs_with_cameras(scene):
    cameras = [matrix(f, f, 47.5, 31.5) for f in (70, 80, 90)]
    picture = {"predicted_depth": torch.tensor(scene.depth), "depth": Image.new("L", (96, 64))}
    for extras, focals in [
        ({"intrinsics": torch.tensor(np.stack(cameras))[None]}, [70, 90]),
        ({"intrinsics": [cameras[0], None, cameras[2]]}, [70, 90]),
        ({"intrinsics": cameras[1]}, [80, 80]),
        ({"intrinsics": cameras[1].tolist()}, [80, 80]),
        ({"focal": [70, 80, 90]}, [70, 90]),
        ({"fov": 90}, [48, 48]),
    ]:
        with submit(scene, intrinsics_in="image") as run:
            run.add(run.items(), [picture, None, scene.depth[::2, ::2]], **extras)
        patches = opened(scene)
        np.testing.assert_allclose(patches.intrinsics[::2, 0], focals)
        assert np.isfinite(patches.z[:, 0, 1, 1]).tolist() == [True, False, True]
    with pytest.raises(UserError, match="2 entries in focal="), submit(scene) as run:
        run.add(run.items(), [scene.depth] * 3, focal=[70, 80])
