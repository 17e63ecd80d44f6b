"""Each silent mistake of the field gives the right value, or a refusal that names it."""

import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from scipy.spatial.transform import Rotation

from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.packing.reading import read_predictions
from tests.maps.scenes import Scene, matrix, plane, resampled, small_scene

DEPTH = "--quantity depth"


@pytest.fixture
def scene(tmp_path):
    return small_scene(tmp_path)


def patches_of(scene, track="own", **options):
    request = Request(scene.task, track, Reading(quantity="depth", **options))
    return read_predictions(request, [Source(None, scene.out)])[1].predictions


def test_the_quantity_is_never_guessed(scene):
    assert "--quantity depth (z in metres)" in scene.write({"s/a.npy": scene.depth}).refusal("")
    assert "Did you mean 'moge'?" in scene.refusal("--preset MoGe2")
    assert "needs metric maps" in scene.refusal("--quantity relative-depth")


@pytest.mark.parametrize(
    ("name", "make", "options", "said"),
    [
        ("s/a.png", lambda d: (d * 1000).astype("u2"), "", "Pass --scale 1000"),
        ("s/a.png", lambda d: (d * 1000).astype("u2"), "--scale 1", "mistake of unit"),
        ("s/a.png", lambda d: (d * 50).astype("u1"), "--scale 50", "preview"),
        ("s/a.png", lambda d: np.dstack([d, d, d]).astype("u1"), "--scale 1", "preview"),
        ("s/a.npy", lambda d: d * 1000, "", "mistake of unit"),
        ("s/a.npy", lambda d: d * 100, "", "mistake of unit"),
        ("s/a.npy", lambda d: d, "--scale 1000", "mistake of unit"),
        ("s/a.npy", lambda d: -d, "", "negative"),
        ("s/a.npy", lambda d: (d - d.min()) / np.ptp(d), "", "normalised"),
        ("s/a.npy", lambda d: d.T, "", "transposed"),
        ("s/a.npy", lambda d: d.T[::2, ::2], "--fit stretch", "transposed"),
        ("s/a.npy", lambda d: d[:, :64], "", "--fit crop"),
        ("s/a.npy", lambda d: np.dstack([d, d, d]), "", "--quantity points"),
        ("s/a.npy", lambda d: np.stack([d, d]), "", "2 maps where one belongs"),
        ("s/a.npy", lambda d: d.ravel(), "", "shape (6144,)"),
        ("s/a.npy", lambda d: d.astype(complex), "", "real numbers"),
        ("s/a.npy", lambda d: {"depth": d}, "", "pickled"),
        ("s/a.npz", lambda d: {"z": d, "conf": d}, "", "holds 'z', 'conf'"),
        ("s/a.npz", lambda d: {"depth": d, "mask": d[:9] > 0}, "", "mask of shape"),
    ],
)
def test_refusals(scene, name, make, options, said):
    message = scene.write({name: make(scene.depth)}).refusal(f"{DEPTH} {options}", "given")
    assert said in message and str(scene.out) in message


def test_far_scenes_can_be_vouched_for(scene):
    scene.write({"s/a.npy": scene.depth * 100})
    assert scene.error(f"{DEPTH} --scale 1", "given") == pytest.approx(99, rel=1e-5)


def test_moges_logarithmic_png(scene):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("near", "0.5")
    chunks.add_text("far", "9")
    Image.fromarray((scene.depth * 1000).astype("u2")).save(scene.out / "a.png", pnginfo=chunks)
    assert "logarithmic" in scene.refusal(f"{DEPTH} --scale 1000", "given")


@pytest.mark.parametrize(
    ("fit", "size", "scales", "shift"),
    [
        (None, (288, 192), (3, 3), (0, 0)),
        ("stretch", (288, 320), (3, 5), (0, 0)),
        ("crop", (192, 192), (3, 3), (-48, 0)),
        ("pad", (288, 288), (3, 3), (0, 48)),
    ],
)
def test_a_fit_moves_the_pixels_and_the_camera_alike(scene, fit, size, scales, shift):
    # With odd factors, each marked pixel falls on the centre of one of the map's.
    camera = resampled(scene.camera, *scales, *shift)
    scene.write({"s/a.npz": {"depth": plane(camera, *size), "intrinsics": matrix(*camera)}})
    options = DEPTH + f" --fit {fit}" * bool(fit)
    assert scene.error(options) < 1e-6
    np.testing.assert_allclose(patches_of(scene, fit=fit).intrinsics[0], scene.camera, rtol=1e-6)
    if fit != "crop":
        assert scene.scores(options, task=scene.add_dense())["point_rel"] < 1e-5


def test_a_marked_pixel_that_was_cropped_away_is_invalid(scene):
    scene.write({"s/a.npy": scene.depth[:, 32:64]})
    assert scene.scores(f"{DEPTH} --fit crop", "given")["invalid"] == 100


def test_patches_repeat_the_edges_and_halves_round_up(tmp_path):
    depth = np.arange(1.0, 25).reshape(4, 6)
    scene = Scene(tmp_path, depth, (5, 5, 2.5, 1.5), [[5, 3], [0, 0]]).write({"s/a.npy": depth})
    z = patches_of(scene, "given").z[0]
    assert z[0].tolist() == [[17, 18, 18], [23, 24, 24], [23, 24, 24]]
    assert z[1].tolist() == [[1, 1, 2], [1, 1, 2], [7, 7, 8]]
    # At twice the size, pixel 0 lies at 0.5.
    scene.write({"s/a.npy": np.arange(1.0, 97).reshape(8, 12)})
    assert patches_of(scene, "given").z[0, 1, 1, 1] == 14


@pytest.mark.parametrize("hole", [0, np.inf, np.nan, 65.535])
def test_holes_are_failures_and_not_errors(scene, hole):
    depth = scene.depth.copy()
    depth[16, 22] = hole
    scene.write({"s/a.npy": depth})
    assert scene.scores(f"{DEPTH} --invalid 65.535", "given")["invalid"] == 100
    assert "50.0 %" in scene.pack(f"{DEPTH} --invalid 65.535", "given")


CAMERA = (80.0, 84.0, 51.0, 29.5)
HALF = resampled(CAMERA, 0.5, 0.5)
NORMALISED = matrix(80 / 96, 84 / 64, 51.5 / 96, 30 / 64)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"s/a_intrinsics.txt": matrix(*HALF)}, {}),
        ({"s/a.txt": [HALF]}, {}),
        ({"s/a.json": dict(zip(("fx", "fy", "cx", "cy"), HALF, strict=True))}, {}),
        ({"s/a_K.npy": matrix(*HALF)[None]}, {}),
        ({"s/intrinsics.json": {"K": matrix(*HALF).tolist()}, "intrinsics.txt": [1, 1, 9, 9]}, {}),
        ({"intrinsics/s/a.npy": np.array(HALF)}, {}),
        ({"camera.json": matrix(*HALF).ravel().tolist()}, {}),
        ({"intrinsics.npy": NORMALISED}, {}),
        ({"intrinsics.npy": matrix(*CAMERA)}, {"intrinsics_in": "image"}),
        ({"intrinsics.npy": matrix(40, 42, 25.75, 15)}, {"pixel_centres": "half"}),
        ({"intrinsics.npy": np.ones(4)}, {"intrinsics": ",".join(map(str, HALF))}),
    ],
)
def test_every_form_of_camera(scene, files, options):
    scene.write({"s/a.npy": plane(HALF, 48, 32), **files})
    np.testing.assert_allclose(patches_of(scene, **options).intrinsics[0], CAMERA, rtol=1e-6)


def test_a_focal_length_or_field_of_view_is_centred(scene):
    scene.write({"s/a.npy": plane(HALF, 48, 32)})
    for options in ({"fov": 90}, {"focal": 24, "intrinsics_in": "map"}):
        np.testing.assert_allclose(patches_of(scene, **options).intrinsics[0], (48, 48, 47.5, 31.5))
    assert "on which grid" in scene.refusal(f"{DEPTH} --focal 48")


@pytest.mark.parametrize(
    ("camera", "said"),
    [
        (None, "has no intrinsics"),
        ({"intrinsics": matrix(*CAMERA)}, "fits the full-size image"),
        ({"intrinsics": matrix(*resampled(CAMERA, 0.2, 0.2))}, "another resolution"),
        ({"intrinsics": matrix(*HALF).T}, "transposed camera matrix"),
        ({"intrinsics": np.ones(5)}, "shape (5,)"),
        ({"fov_x": 1.05}, "radians"),
        ({"focal": 0.8}, "too short"),
    ],
)
def test_doubtful_cameras(scene, camera, said):
    scene.write({"s/a.npz": {"depth": plane(HALF, 48, 32), **(camera or {})}})
    assert said in scene.refusal(DEPTH)
    assert scene.error(DEPTH, "given") < 0.01


def test_a_camera_that_the_method_failed_on_is_scored_as_a_failure(scene):
    scene.write({"s/a.npz": {"depth": scene.depth, "intrinsics": scene.K * np.nan}})
    assert scene.scores(DEPTH)["invalid"] == 100


@pytest.mark.parametrize("with_camera", [True, False])
def test_world_points_passed_as_camera_points(tmp_path, with_camera):
    """The first frame of a stack is its world, so it alone would pass."""
    scene = small_scene(tmp_path, frames=4)
    turns = Rotation.from_rotvec([[0, angle, 0] for angle in (0, 0.4, 0.8, 1.2)]).as_matrix()
    arrays = {"points": np.stack([scene.cloud @ turn.T for turn in turns])}
    scene.write({"s.npz": arrays | ({"intrinsics": scene.K} if with_camera else {})})
    assert "--quantity world-points" in scene.refusal("--quantity points")
    assert scene.error("--quantity world-points") < 1e-5


def test_points_with_y_up_or_an_inverted_pose(scene):
    assert "y down" in scene.write({"s/a.npy": scene.cloud * (1, -1, 1)}).refusal(
        "--quantity points"
    )
    (scene.out / "s/a.npy").unlink()
    pose = np.column_stack([Rotation.from_rotvec([0, 0.5, 0]).as_matrix(), np.zeros(3)])
    scene.write({"s/a.npz": {"points": scene.cloud @ pose[:, :3].T, "extrinsics": pose}})
    assert "camera-to-world ones as `pose`" in scene.refusal("--quantity world-points")


def test_a_point_map_gives_its_z_to_its_camera(scene):
    scene.write({"s/a.npz": {"points": scene.cloud * (1.3, 1.3, 1), "intrinsics": scene.K}})
    assert scene.error("--quantity points") < 1e-6


@pytest.mark.parametrize("ratio", [0.7, 0.81, 0.875, 1.15, 1.31])
def test_intrinsics_of_a_nearby_resolution(tmp_path, ratio):
    camera = (80, 80, 47.2, 31.7)
    scene = Scene(tmp_path, plane(camera, 96, 64), camera, [[22, 16], [70, 46]])
    scene.write({"s/a.npz": {"depth": scene.depth, "K": resampled(camera, ratio, ratio)}})
    assert "another resolution" in scene.refusal(DEPTH)
    scene.pack(f"{DEPTH} --intrinsics-in map")


@pytest.mark.parametrize("centre", [(0.397, 0.509), (0.307, 0.493), (0.491, 0.461), (0.51, 0.546)])
def test_off_centre_cameras_pass(scene, centre):
    camera = (80, 80, 96 * centre[0] - 0.5, 64 * centre[1] - 0.5)
    scene.write({"s/a.npz": {"depth": scene.depth, "K": camera}})
    np.testing.assert_allclose(patches_of(scene).intrinsics[0], camera, rtol=1e-6)


def test_a_sidecar_that_states_its_size(scene):
    double = resampled(CAMERA, 2, 2)
    size = {"width": 192, "height": 128}
    for fields, expected in [
        ({"intrinsic_matrix": matrix(*double).T.ravel().tolist()}, CAMERA),
        ({"intrinsics": dict(zip(("fx", "fy", "cx", "cy"), double, strict=True))}, CAMERA),
        ({"fx": 160, "fy": 168}, (80, 84, 47.5, 31.5)),
    ]:
        scene.write({"s/a.npy": plane(HALF, 48, 32), "s/a.json": size | fields})
        np.testing.assert_allclose(patches_of(scene).intrinsics[0], expected, rtol=1e-6)
    scene.write({"s/a.json": {"width": 99, "height": 99, "fx": 80}})
    assert "camera for 99×99" in scene.refusal(DEPTH)


def test_the_order_of_four_numbers(scene):
    scene.write({"s/a.npy": scene.depth})
    (scene.out / "intrinsics.csv").write_text("80,51,84,29.5\n")
    assert "the order fx, cx, fy, cy" in scene.refusal(DEPTH)
    (scene.out / "intrinsics.csv").write_text("fx,cx,fy,cy\n80,51,84,29.5\n")
    assert patches_of(scene).intrinsics[0].tolist() == [80, 84, 51, 29.5]


def test_a_field_of_view_of_a_cropped_map(scene):
    scene.write({"s/a.npy": scene.depth[:, 16:80]})
    assert "across what" in scene.refusal(f"{DEPTH} --fit crop --fov 90")
    for pixels, focal in (("image", 48), ("map", 32)):
        found = patches_of(scene, fit="crop", fov=90, intrinsics_in=pixels)
        assert found.intrinsics[0, 0] == pytest.approx(focal)


@pytest.mark.parametrize("name", ["s/a_disp.npy", "disparity/s/a.npy"])
def test_files_named_as_disparity_are_not_depth(scene, name):
    task = scene.add_dense(alignment="scale")
    scene.write({name: 1 / scene.depth})
    for quantity in ("depth", "relative-depth"):
        assert "named as disparity" in scene.refusal(f"--quantity {quantity}", task=task)


def test_a_scenes_cameras_go_with_its_single_maps(tmp_path):
    scene = small_scene(tmp_path, frames=3)
    scene.write({f"{name}.npy": scene.depth for name in scene.ids})
    (scene.out / "calibration.yaml").write_text("f: 80")
    assert "calibration.yaml" in scene.refusal(DEPTH)
    scene.write({"s/intrinsics.npy": [matrix(f, f, 47.5, 31.5) for f in (70, 80, 90)]})
    scene.write({"s/c_focal.txt": [99]})
    assert patches_of(scene).intrinsics[:, 0].tolist() == [70, 80, 99]


def test_maps_have_no_columns(scene):
    scene.write({"s/a.npy": scene.depth})
    assert "Leave out --answer-column" in scene.refusal(f"{DEPTH} --answer-column x", "given")


def test_a_tiff_strip_that_unpacks_past_its_image(scene):
    (scene.out / "s").mkdir()
    strip = zlib.compress(np.random.default_rng(0).bytes(2**19) + bytes(2**22))
    tifffile.imwrite(
        scene.out / "s/a.tif", iter([strip]), shape=(64, 96), dtype="f4", compression="zlib"
    )
    assert "unpacks to more" in scene.refusal(DEPTH, "given")
