"""The containers of the field's datasets, and zips and HDF5 files that stand for folders."""

import gc
import shutil
import struct
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from spatialboard import limits
from spatialboard.errors import UserError
from spatialboard.forms.containers.opening import is_container, open_container
from spatialboard.forms.containers.stored_arrays import axes_of
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.maps.measured_depth import open_depth, read_depth
from tests.maps.scenes import CASES, case_plane, small_scene, write, write_mat_73

DEPTH = "--quantity depth"


@pytest.fixture
def scene(tmp_path):
    return small_scene(tmp_path, frames=3)


@pytest.mark.parametrize(
    ("name", "scale"), [("sintel-dpt.dpt", 1), ("nyu-mat.mat", 1), ("scannet-pgm.pgm", 1000)]
)
def test_the_plane_in_each_format(name, scale):
    tolerance = 1e-6 if scale == 1 else 6e-4
    np.testing.assert_allclose(read_depth(CASES / name, scale), case_plane(), atol=tolerance)


def test_a_pgm_keeps_its_values_whatever_its_header_says(tmp_path):
    path = tmp_path / "a.pgm"
    path.write_bytes(b"P5\n# depth shift is 1000\n2 1\n10000\n" + struct.pack(">2H", 2570, 9000))
    assert read_depth(path, 1).tolist() == [[2570, 9000]]
    Image.new("L", (3, 2)).save(path)
    with pytest.raises(UserError, match="preview"):
        read_depth(path, 1)


@pytest.mark.parametrize("version", [5, 7.3])
def test_a_matlab_stack_has_its_frames_last(scene, version):
    stack = np.dstack([scene.depth * factor for factor in (1, 2, 3)])
    arrays = {"depths": stack, "K": scene.K, "rawDepths": stack * 0}
    if version == 5:
        savemat(scene.out / "s.mat", arrays | {"scenes": "text"}, do_compression=True)
    else:
        write_mat_73(scene.out / "s.mat", arrays)
        # NYU's labelled set shows (1449, 640, 480) to h5py.
        with h5py.File(scene.out / "s.mat") as file:
            assert file["depths"].shape == (3, 96, 64)
    assert scene.error(DEPTH) == pytest.approx((0 + 1 + 2) / 3)
    stored = open_container(str(scene.out / "s.mat"))["depths"]()
    frame = stored.raster(axes_of(stored.shape, 1, 3), 1).whole()
    np.testing.assert_array_equal(frame[..., 0], stack[..., 1])


@pytest.mark.parametrize("save", [savemat, write_mat_73])
@pytest.mark.parametrize("shape", [(4, 4), (1, 4, 4), (4, 4, 1)])
def test_a_square_matlab_map_is_not_transposed(tmp_path, save, shape):
    depth = np.arange(1.0, 17).reshape(4, 4)
    save(tmp_path / "a.mat", {"depth": depth.reshape(shape)})
    np.testing.assert_array_equal(read_depth(tmp_path / "a.mat"), depth)


@pytest.mark.parametrize("value", ["text", np.ones((3, 3)) * 1j, {"a": 1}])
def test_matlab_values_that_are_no_map(tmp_path, value):
    savemat(tmp_path / "a.mat", {"depth": value})
    with pytest.raises(UserError, match="real numbers"):
        read_depth(tmp_path / "a.mat")


def test_hypersims_ray_lengths_become_z(tmp_path):
    # A wall at 3 m, through its 60° lens.
    v, u = np.indices((768, 1024))
    rays = 3 * np.hypot(1, np.hypot(u - 511.5, v - 383.5) * np.tan(np.pi / 6) / 512)
    path = write(tmp_path / "frame.0000.depth_meters.hdf5", {"dataset": rays.astype("f2")})
    np.testing.assert_allclose(read_depth(path), 3, rtol=1e-3)
    assert open_container(str(path))["distance"]().array().max() > 3.6
    other = write(tmp_path / "z.hdf5", {"dataset": rays})
    np.testing.assert_allclose(read_depth(other), rays, rtol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda s: {f"{i}": s.depth for i in s.ids} | {"intrinsics": s.K},
        lambda s: {f"depth/{i}": s.depth for i in s.ids} | {f"K/{i}": s.K for i in s.ids},
        lambda s: {f"{i}/{k}": v for i in s.ids for k, v in (("depth", s.depth), ("K", s.K))},
        lambda s: {"depth": np.stack([s.depth] * 3)[None], "K": s.K},
    ],
    ids=["datasets", "a group per quantity", "a group per item", "a stack"],
)
def test_one_hdf5_file_for_all_items(scene, make):
    scene.out = write(scene.out / "all.h5", make(scene))
    assert scene.error(DEPTH) < 1e-6
    # It was not left open.
    h5py.File(scene.out, "w").close()


@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual"])
def test_hdf5_never_reads_another_file(tmp_path, way):
    other = write(tmp_path / "other.h5", {"depth": np.ones((4, 6), "f4")})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if way == "link":
            file["depth"] = h5py.ExternalLink(other, "depth")
        elif way == "soft link":
            file["there"], file["depth"] = (
                h5py.ExternalLink(other, "/"),
                h5py.SoftLink("/there/depth"),
            )
        elif way == "storage":
            file.create_dataset("depth", (4, 6), "f4", external=[(other, 0, 96)])
        else:
            layout = h5py.VirtualLayout((4, 6), "f4")
            layout[:] = h5py.VirtualSource(other, "depth", (4, 6))
            file.create_virtual_dataset("depth", layout)
    with pytest.raises(UserError, match="Neither is followed"):
        read_depth(tmp_path / "a.h5")


def test_sizes_are_refused_from_headers(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("depth", (10**5, 10**5), "f4", chunks=(10, 10))
    (tmp_path / "a.pgm").write_bytes(b"P5 100000 100000 65535\n")
    (tmp_path / "a.dpt").write_bytes(struct.pack("<4sII", b"PIEH", 10**5, 10**5))
    small = write(tmp_path / "a.mat", {"depth": np.ones((7, 9))}).read_bytes()
    (tmp_path / "a.mat").write_bytes(
        small.replace(struct.pack("<2i", 7, 9), struct.pack("<2i", 10**5, 10**5))
    )
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match="100000×100000, over the limit"):
            read_depth(path)


def test_eth3ds_floats_and_a_photograph_of_the_same_name(tmp_path):
    with (path := tmp_path / "DSC_0286.JPG").open("wb") as file:
        file.write(struct.pack("<f", np.inf))
        file.seek(4 * (6048 * 2 + 5))
        file.write(struct.pack("<f", 7.5))
        file.truncate(4 * 6048 * 4032)
    first, second = open_depth(path, None).windows([(0, 0, 1, 1), (2, 5, 1, 1)])
    assert is_container(str(path)) and (first.item(), second.item()) == (np.inf, 7.5)
    path.write_bytes(bytes(4000))
    with pytest.raises(UserError, match=r"cut short.*ETH3D"):
        open_depth(path, None)
    Image.new("RGB", (8, 8)).save(path)
    assert not is_container(str(path))


def zipped(scene, top="", method=zipfile.ZIP_DEFLATED):
    path = scene.root / "maps.zip"
    with zipfile.ZipFile(path, "w", method) as archive:
        for file in sorted(scene.out.rglob("*")):
            archive.write(file, top + str(file.relative_to(scene.out)))
        archive.writestr(f"__MACOSX/{top}s/._a.npy", "junk")
        archive.writestr(".DS_Store", "junk")
    shutil.rmtree(scene.out)
    scene.out = path
    return scene


@pytest.mark.parametrize("top", ["", "run 7/"])
@pytest.mark.parametrize("suffixes", [("npy", "tif", "pfm"), ("npz", "h5", "mat"), ("exr",) * 3])
def test_a_zip_is_its_folder(scene, top, suffixes, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=scene.root))
    for name, suffix in zip(scene.ids, suffixes, strict=True):
        plain = suffix in ("npy", "tif", "pfm")
        scene.write({f"{name}.{suffix}": scene.depth if plain else {"depth": scene.depth}})
    zipped(scene.write({"intrinsics.txt": scene.K}), top)
    assert scene.error(DEPTH) < 1e-6
    first = scene.out / files_in(scene.out)[1]
    np.testing.assert_allclose(read_depth(first), scene.depth, rtol=1e-6)
    gc.collect()
    assert not list(Path(tempfile.tempdir).iterdir())


def test_a_presets_mask_in_a_zip(scene):
    mask = np.full(scene.depth.shape, 255, "u1")
    mask[16, 22] = 0
    scene.write({f"{name}/depth.exr": {"Y": scene.depth} for name in scene.ids})
    zipped(scene.write({"s/b/mask.png": mask}), "out/", zipfile.ZIP_STORED)
    assert scene.scores("--preset moge", "given")["invalid"] == pytest.approx(100 / 3)


def test_what_a_zip_may_not_do(scene, monkeypatch):
    zipped(scene.write({"s.npy": np.stack([scene.depth] * 3)}), "run/")
    with zipfile.ZipFile(scene.out, "a") as archive:
        archive.writestr("../escaped.npy", "junk")
    assert scene.error(DEPTH, "given") < 1e-6 and files_in(scene.out) == ["s.npy"]
    monkeypatch.setattr(limits, "ZIPPED_FILE_BYTES", 1000)
    assert "maps.zip/s.npy: unpacks to more" in scene.refusal(DEPTH, "given")
    with zipfile.ZipFile(scene.out, "a") as archive:
        archive.writestr("run/./s.npy", "another")
    assert "two files with the same name" in scene.refusal(DEPTH, "given")
