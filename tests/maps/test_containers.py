"""One real frame gives the same distance from every container and quantity."""

import numpy as np
import pytest
import tifffile
import torch
from PIL import Image
from safetensors.torch import save_file
from scipy.spatial.transform import Rotation

from spatialboard.errors import UserError
from spatialboard.forms.containers.opening import find_map, open_container
from spatialboard.forms.containers.stored_arrays import axes_of
from spatialboard.forms.maps.measured_depth import read_depth
from tests.maps.scenes import real_scene, small_scene, write
from tests.real_frames import real_frame


@pytest.fixture
def real(tmp_path):
    return real_scene(tmp_path)


def millimetres(scene):
    return np.round(scene.depth * 1000).astype("u2")


DEPTHS = {
    "npy": lambda s: ("npy", s.depth.astype("f4")),
    "npy, float64": lambda s: ("npy", s.depth),
    "npy, big-endian": lambda s: ("npy", s.depth.astype(">f4")),
    "npy, Fortran order": lambda s: ("npy", np.asfortranarray(s.depth)),
    "npy, (1, 1, h, w)": lambda s: ("npy", s.depth[None, None]),
    "npy, (h, w, 1)": lambda s: ("npy", s.depth[..., None]),
    "npz": lambda s: ("npz", {"conf": s.depth + 1, "depth": s.depth, "pickled": {"a": None}}),
    "safetensors": lambda s: ("safetensors", {"conf": s.depth + 1, "depth": s.depth}),
    "tiff": lambda s: ("tif", s.depth.astype("f4")),
    "pfm": lambda s: ("pfm", s.depth),
    "exr, Y": lambda s: ("exr", {"Y": s.depth}),
    "exr, Z among colours": lambda s: ("exr", {"R": s.depth * 0, "Z": s.depth}),
    "exr, grey RGB": lambda s: ("exr", dict.fromkeys("RGB", s.depth)),
    "hdf5": lambda s: ("h5", {"rgb": np.zeros((3, 480, 640), "u1"), "depth": s.depth}),
    "mat": lambda s: ("mat", {"depth": s.depth}),
    "dpt": lambda s: ("dpt", s.depth),
    "pgm, mm": lambda s: ("pgm", millimetres(s)),
    "png, mm": lambda s: ("png", millimetres(s)),
    "tiff, mm": lambda s: ("tif", millimetres(s)),
    "npy, mm": lambda s: ("npy", millimetres(s)),
}


@pytest.mark.parametrize("name", DEPTHS)
def test_depth(real, name):
    suffix, value = DEPTHS[name](real)
    real.write({f"s/a.{suffix}": value, "intrinsics.txt": real.K})
    scale = 1000 if name.endswith("mm") else 1
    assert real.error("--quantity depth" + " --scale 1000" * (scale > 1)) < 1e-6
    measured = read_depth(real.out / f"s/a.{suffix}", scale)
    assert measured.dtype == np.float32 and measured.flags.c_contiguous
    np.testing.assert_allclose(measured, real.depth, rtol=1e-6)
    if scale > 1:
        with pytest.raises(UserError, match="integers, so its unit is unknown"):
            read_depth(real.out / f"s/a.{suffix}")
    else:
        np.testing.assert_array_equal(read_depth(real.out / f"s/a.{suffix}"), measured)


POINTS = {
    "npy": lambda cloud: ("npy", cloud),
    "npy, channels first": lambda cloud: ("npy", cloud.transpose(2, 0, 1).copy()[None]),
    "npz, channels first": lambda cloud: ("npz", {"points": cloud.transpose(2, 0, 1).copy()}),
    "safetensors": lambda cloud: ("safetensors", {"points": cloud}),
    "tiff": lambda cloud: ("tif", cloud.astype("f4")),
    "pfm": lambda cloud: ("pfm", cloud),
    "exr, RGB": lambda cloud: ("exr", dict(zip("RGB", cloud.transpose(2, 0, 1), strict=True))),
    "exr, XYZ": lambda cloud: ("exr", dict(zip("XYZ", cloud.transpose(2, 0, 1), strict=True))),
}


@pytest.mark.parametrize("name", POINTS)
def test_points_without_a_camera(real, name):
    suffix, value = POINTS[name](real.cloud)
    assert real.write({f"s/a.{suffix}": value}).error("--quantity points") < 1e-6


def test_half_precision(real):
    real.write({"s/a.npy": real.depth.astype("f2")})
    assert real.error("--quantity depth", "given") < 2**-9
    (real.out / "s/a.npy").unlink()
    save_file({"depth": torch.tensor(real.depth).bfloat16()}, real.out / "s/a.safetensors")
    assert real.error("--quantity depth", "given") < 2**-6


def test_lzw_and_tiled_tiff_unnamed_npz_and_big_endian_pfm(tmp_path):
    depth = np.random.default_rng(0).uniform(1, 5, (6, 9)).astype("f4")
    Image.fromarray(depth).save(tmp_path / "lzw.tif", compression="tiff_lzw")
    (tmp_path / "big.pfm").write_bytes(b"Pf\n9 6\n1.0\n" + depth[::-1].astype(">f4").tobytes())
    tifffile.imwrite(tmp_path / "zip.tiff", depth, compression="zlib", tile=(16, 16))
    np.savez(tmp_path / "unnamed.npz", depth)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_depth(path), depth)


def test_rays(real):
    real.write({"s/a.npz": {"radius": np.linalg.norm(real.cloud, axis=-1), "K": real.K}})
    assert real.error("--quantity ray") < 1e-6
    assert real.scores("--quantity ray", task=real.add_dense())["abs_rel"] < 1e-6
    # On a track that gives them, the item's intrinsics serve.
    real.write({"s/a.npz": {"radius": np.linalg.norm(real.cloud, axis=-1)}})
    assert real.error("--quantity ray", "given") < 1e-6


def in_a_world(scene):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec([0.3, 2.0, -0.4]).as_matrix(), (5, -2, 1)
    world = scene.cloud @ pose[:3, :3].T + pose[:3, 3]
    world[scene.depth == 0] = np.nan
    return world, pose


@pytest.mark.parametrize("track", ["own", "given"])
@pytest.mark.parametrize("key", ["pose", "extrinsics", None])
def test_world_points(real, key, track):
    world, pose = in_a_world(real)
    poses = {key: pose if key == "pose" else np.linalg.inv(pose)[:3]} if key else {}
    real.write({"s/a.npz": {"world_points": world, **poses}})
    assert real.error("--quantity world-points", track) < 1e-5


@pytest.mark.parametrize("track", ["own", "given"])
def test_world_points_of_a_plane_without_a_pose(tmp_path, track):
    scene = small_scene(tmp_path)
    scene.write({"s/a.npy": in_a_world(scene)[0]})
    assert scene.error("--quantity world-points", track) < 1e-5


@pytest.mark.parametrize("suffix", ["npy", "npz", "safetensors", "tif"])
def test_any_window_of_any_frame_of_a_stack_in_any_order(tmp_path, suffix):
    draw = np.random.default_rng(1)
    # Past the spacing of a compressed stream's checkpoints.
    stack = draw.integers(0, 9, (14, 400, 500)).astype("f4")
    value = {"depth": stack} if suffix in ("npz", "safetensors") else stack
    stored = find_map(open_container(str(write(tmp_path / f"a.{suffix}", value))), ["depth"])
    for frame in [13, *draw.integers(0, 14, 8).tolist()]:
        raster = stored.raster(axes_of(stored.shape, 1, 14), frame)
        boxes = sorted((int(draw.integers(397)), int(draw.integers(497)), 3, 3) for _ in range(2))
        for (top, left, _, _), window in zip(boxes, raster.windows(boxes), strict=True):
            np.testing.assert_array_equal(window[..., 0], stack[frame, top:, left:][:3, :3])
        np.testing.assert_array_equal(raster.whole()[..., 0], stack[frame])


def test_any_window_of_a_png_is_what_pillow_decodes(tmp_path):
    path, draw = write(tmp_path / "a.png", real_frame()[1]), np.random.default_rng(2)
    stored, expected = find_map(open_container(str(path)), []), np.asarray(Image.open(path))
    boxes = [(0, 0, 2, 2), *((*draw.integers(0, (477, 637)).tolist(), 3, 3) for _ in range(60))]
    boxes.append((478, 638, 2, 2))
    windows = stored.raster(axes_of(stored.shape, 1, 1), 0).windows(boxes)
    for (top, left, rows, columns), window in zip(boxes, windows, strict=True):
        np.testing.assert_array_equal(window[..., 0], expected[top:, left:][:rows, :columns])


def test_float32_npy_is_not_copied(tmp_path):
    depth = read_depth(write(tmp_path / "a.npy", np.ones((4, 5), "f4")))
    assert not depth.flags.writeable and not depth.flags.owndata


def test_a_measured_map_is_refused_by_name(tmp_path):
    write(tmp_path / "preview.png", np.full((4, 5), 77, "u1"))
    for name, cause in {"preview.png": "preview", "gone.npy": "cannot be read"}.items():
        with pytest.raises(UserError, match=f"{name}: .*{cause}"):
            read_depth(tmp_path / name)
