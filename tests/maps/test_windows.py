"""A map may cover a window of its image: a stated one, or its protocol's."""

import shutil

import numpy as np
import pytest
from PIL import Image

import spatialboard
from spatialboard.errors import UserError
from spatialboard.forms.maps.predictions import on_map
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board
from tests.maps.scenes import CASES, TASK, case_plane, plane, resampled, small_scene, write

DEPTH = "--quantity depth"
WINDOW = "--window 16,10,78,42"


def read(task, path, track="default", **options):
    request = Request(task, track, Reading("depth", **options))
    return read_predictions(request, [Source(None, path)])[1]


def kitti(tmp_path, size=(1242, 375), protocol="kitti-garg"):
    item = {"id": "a", "split": "test", "width": size[0], "height": size[1]}
    truth = {"id": "a", "depth": "true.npy", "intrinsics": [721.5, 721.5, 609.6, 172.9]}
    board = new_board(tmp_path / "board")
    write(board / ".private/truth/k/t/true.npy", case_plane(*size, 10, 1.6).astype("f4"))
    return add_task(board, "k/t", [item], [truth], kind="dense", protocol=protocol)


def test_kittis_benchmark_crop_needs_no_option(tmp_path):
    path = shutil.copy(CASES / "kitti-benchmark-crop.png", tmp_path / "a.png")
    result = read(kitti(tmp_path), path, scale=256)
    assert result.account["grid"] == "1216×352, on the window 13,23,1216,352 of 1242×375"
    true = case_plane(1242, 375, 10, 1.6)[23:, 13:1229]
    np.testing.assert_allclose(result.predictions.load(0).values, true, rtol=1e-3)
    found = spatialboard.evaluate(path, "k/t", board=tmp_path / "board", preset="kitti").items
    assert found.abs_rel[0] < 0.001 and found.coverage[0] == 100
    with pytest.raises(UserError, match=r"benchmark crop.* --window 13,23,1216,352\.$"):
        read(kitti(tmp_path / "plain", protocol=None), path, scale=256)


@pytest.mark.parametrize(
    ("image", "size", "fit", "corner"),
    [
        ((1241, 376), (1216, 352), None, (12, 24)),
        ((1224, 370), (1216, 352), "crop", (4, 18)),
        ((1226, 370), (608, 176), None, (5, 18)),
        ((1242, 375), (1216, 352), "stretch", (0, 0)),
        ((1242, 375), (636, 192), None, (0, 0)),
        # So small a map has the aspect ratio of both.
        ((1242, 375), (76, 22), None, (0, 0)),
    ],
)
def test_where_a_map_lies_on_kittis_images(tmp_path, image, size, fit, corner):
    path = write(tmp_path / "a.npy", np.ones(size[::-1], "f4"))
    grid = read(kitti(tmp_path, image), path, fit=fit).predictions.load(0).grid
    for axis in (0, 1):
        edge = on_map(corner[axis] - 0.5, image[axis], grid[2 + axis], grid[4 + axis])
        assert edge == pytest.approx(-0.5)


@pytest.mark.parametrize(("zoom", "fit"), [((1, 1), ""), ((3, 3), ""), ((3, 5), "--fit stretch")])
def test_pixels_and_camera_follow_a_stated_window(tmp_path, zoom, fit):
    scene = small_scene(tmp_path)
    camera = resampled(scene.camera, *zoom, -16 * zoom[0], -10 * zoom[1])
    scene.write({"s/a.npz": {"depth": plane(camera, 78 * zoom[0], 42 * zoom[1]), "K": camera}})
    assert scene.error(f"{DEPTH} {WINDOW} {fit}") < 1e-6
    if fit:
        assert "the window is 78×42" in scene.refusal(f"{DEPTH} {WINDOW}")
    else:
        assert "--window LEFT" in scene.refusal(DEPTH)


def test_cameras_that_are_not_in_the_windows_pixels(tmp_path):
    scene = small_scene(tmp_path)
    scene.write({"s/a.npz": {"depth": scene.depth[10:52, 16:94], "K": scene.K}})
    assert "--intrinsics-in image" in scene.refusal(f"{DEPTH} {WINDOW}")
    assert scene.error(f"{DEPTH} {WINDOW} --intrinsics-in image") < 1e-6
    assert "across what" in scene.refusal(f"{DEPTH} --window 0,0,78,42 --fov 90")
    found = read(scene.task, scene.out, "own", window="16,10,78,42", fov=90, intrinsics_in="map")
    np.testing.assert_allclose(found.predictions.intrinsics[0], (39, 39, 16 + 38.5, 10 + 20.5))


def test_a_window_in_python_and_in_the_preview(tmp_path):
    scene = small_scene(tmp_path)
    part, options = scene.depth[10:52, 16:94], {"board": scene.board, "quantity": "depth"}
    for window in ((16, 10, 78, 42), np.array([16, 10, 78, 42]), "16 10 78 42"):
        found = spatialboard.evaluate({"s/a": part}, TASK, "given", window=window, **options)
        assert found.items.re[0] < 1e-6
    scene.write({"s/a.npy": part}).pack(f"{DEPTH} {WINDOW} --preview {tmp_path}/p.png", "given")
    # The panel starts at (12, 36), and is five times the image's size. Grey is outside the map.
    grey = (np.asarray(Image.open(tmp_path / "p.png")) == 150).all(-1)[36:, 12:][2:320:5, 2:480:5]
    assert grey[:10].all() and grey[52:].all() and grey[:, :16].all() and grey[:, 94:].all()
    assert grey[10:52, 16:94].mean() < 0.01


@pytest.mark.parametrize(
    ("window", "said"),
    [
        *((text, "LEFT,TOP") for text in ("1,2,3", "0,0,0,5", "-1,0,9,9", "0.1,0.1,0.8,0.8")),
        ("20,0,96,64", "reaches past"),
        ("0,0,90,60 --fit pad", "cannot be padded"),
    ],
)
def test_wrong_windows(tmp_path, window, said):
    scene = small_scene(tmp_path)
    assert said in scene.write({"s/a.npy": scene.depth}).refusal(
        f"{DEPTH} --window={window}", "given"
    )
