"""One real frame, laid out as each model's own scripts would write it."""

import numpy as np
import pytest

from spatialboard.forms.maps.presets import PRESETS
from tests.boards import add_task
from tests.commands import run
from tests.maps.scenes import matrix, real_scene, resampled, small_scene, unproject

# Two neighbouring pixels of a smooth surface differ by about this much.
RESIZED = 0.01


def on_grid(scene, size, span=None):
    """The depth and camera of a map that shows the image at the size `span`, centred."""
    span = span or size
    shift = [(side - spanned) // 2 for side, spanned in zip(size, span, strict=True)]
    scales = [spanned / side for spanned, side in zip(span, scene.depth.shape[::-1], strict=True)]
    x, y = (((np.arange(size[a]) - shift[a] + 0.5) / scales[a]).astype(int) for a in (0, 1))
    rows, columns = np.clip(y, 0, len(scene.depth) - 1), np.clip(x, 0, scene.depth.shape[1] - 1)
    return scene.depth[rows][:, columns].astype("f4"), resampled(scene.camera, *scales, *shift)


def test_every_model_has_one():
    assert set(PRESETS) >= {"moge", "depth-pro", "depth-anything-3", "depth-anything-v2-metric"}
    assert all(name in run("presets").out for name in PRESETS)


@pytest.mark.parametrize("extra", ["", "--quantity points"])
def test_moge(tmp_path, extra):
    scene = real_scene(tmp_path, centred=True)
    fov = np.degrees(2 * np.arctan(np.array([320, 240]) / scene.camera[0])).round(2).tolist()
    cloud = np.where(scene.depth[..., None] > 0, scene.cloud, np.inf)
    scene.write(
        {
            "s/a_left/depth.exr": {"Y": cloud[..., 2]},
            "s/a_left/points.exr": dict(zip("RGB", cloud.transpose(2, 0, 1), strict=True)),
            "s/a_left/mask.png": (scene.depth > 0).astype("u1") * 255,
            "s/a_left/depth_vis.png": np.zeros((480, 640, 3), "u1"),
            "s/a_left/fov.json": {"fov_x": fov[0], "fov_y": fov[1]},
        }
    )
    assert scene.error(f"--preset moge {extra}") < 2e-4
    assert scene.error(extra or "--quantity depth") < 2e-4
    scene.write({"s/a_left/mask.png": np.zeros((480, 640), "u1")})
    assert scene.scores(f"--preset moge {extra}")["invalid"] == 100


def test_depth_pro(tmp_path):
    scene = real_scene(tmp_path, centred=True)
    scene.write({"s/a_left.npz": {"depth": scene.depth}})
    assert scene.error("--preset depth-pro", "given") < 1e-6
    assert "focallength_px" in scene.refusal("--preset depth-pro")
    scene.write({"s/a_left.npz": {"depth": scene.depth, "focallength_px": scene.camera[0]}})
    assert scene.error("--preset depth-pro") < 1e-6


def test_depth_anything_v2_metric(tmp_path):
    scene = real_scene(tmp_path)
    preview = np.zeros((480, 640, 3), "u1")
    scene.write({"a_left_raw_depth_meter.npy": scene.depth, "a_left.png": preview})
    assert scene.error("--preset depth-anything-v2-metric", "given") < 1e-6


def test_depth_anything_3(tmp_path):
    scene = real_scene(tmp_path, frames=3)
    depth, camera = on_grid(scene, (504, 364))
    file, stack = "s/exports/mini_npz/results.npz", np.stack([depth] * 3)
    scene.write({file: {"depth": stack, "intrinsics": np.stack([matrix(*camera)] * 3)}})
    assert scene.error("--preset depth-anything-3") < RESIZED
    scene.write({file: {"depth": stack * 300 / np.mean(camera[:2])}})
    assert "--canonical-focal 300" in scene.refusal("--preset depth-anything-3", "given")
    assert scene.error("--preset depth-anything-3 --canonical-focal 300", "given") < RESIZED


@pytest.mark.parametrize("extra", ["", "--quantity world-points"])
def test_mapanything(tmp_path, extra):
    scene = real_scene(tmp_path, frames=2)
    depth, camera = on_grid(scene, (518, 392), span=(522, 392))
    pose = np.array([[0, 0, 1, 4], [0, 1, 0, 0], [-1, 0, 0, 2], [0, 0, 0, 1]])
    arrays = {
        "depth": depth[..., None],
        "world_points": unproject(depth, camera) @ pose[:3, :3].T + pose[:3, 3],
        "intrinsic": matrix(*camera),
        "extrinsic": pose,
        "final_mask": depth > 0,
    }
    scene.write({"s/predictions.npz": {k: np.stack([v, v]) for k, v in arrays.items()}})
    assert scene.error(f"--preset mapanything {extra}") < RESIZED


def test_cut3r(tmp_path):
    scene = real_scene(tmp_path, frames=2)
    depth, camera = on_grid(scene, (512, 384))
    for number in range(2):
        scene.write(
            {
                f"s/depth/{number:06}.npy": depth,
                f"s/conf/{number:06}.npy": depth + 5,
                f"s/color/{number:06}.png": np.zeros((384, 512, 3), "u1"),
                f"s/camera/{number:06}.npz": {"intrinsics": matrix(*camera), "pose": np.eye(4)},
            }
        )
    assert scene.error("--preset cut3r") < RESIZED
    assert scene.error("--quantity depth") < RESIZED
    (scene.out / "s/depth/000001.npy").unlink()
    assert "the count must match" in scene.refusal("--preset cut3r --missing wrong")


@pytest.mark.parametrize(
    ("preset", "scale", "size"), [("promptda", 1000, (630, 462)), ("kitti", 256, (640, 480))]
)
def test_png_presets(tmp_path, preset, scale, size):
    scene = real_scene(tmp_path)
    scene.write({"s/a.png": np.round(on_grid(scene, size)[0] * scale).astype("u2")})
    assert scene.error(f"--preset {preset}", "given") < RESIZED


def test_metric3d_by_its_recipe(tmp_path):
    scene = real_scene(tmp_path)
    depth, camera = on_grid(scene, (1064, 616), span=(821, 616))
    scene.write({"s/a_d.png": np.round(depth * 1000 / camera[0] * 200).astype("u2")})
    options = "--quantity depth --pattern {id}_d.png --scale 200 --canonical-focal 1000 --fit pad"
    assert scene.error(options, "given") < RESIZED


def relative_files(scene, preset):
    depth = scene.depth
    if preset == "midas":
        return {"s/a_left-dpt_beit_large_512.pfm": 700 / depth + 30}
    if preset == "marigold":
        return {"depth_npy/a_left_depth.npy": (depth - depth.min()) / np.ptp(depth)}
    depth, camera = on_grid(scene, (518, 350))
    arrays = {"depth": depth[None, ..., None] / 3, "intrinsic": matrix(*camera)[None]}
    return {"s/predictions.npz": arrays | {"pose_enc_list": None}}


@pytest.mark.parametrize(
    ("preset", "alignment", "reason"),
    [
        ("midas", "inverse-affine", "unknown scale and shift"),
        ("marigold", "affine", "between 0 and 1"),
        ("vggt", "scale", "normalises each scene's scale"),
    ],
)
def test_a_relative_model_is_refused_only_where_metres_count(tmp_path, preset, alignment, reason):
    scene = small_scene(tmp_path)
    scene.write(relative_files(scene, preset))
    assert reason in scene.refusal(f"--preset {preset}")
    assert reason in scene.refusal(f"--preset {preset} --quantity depth", "given")
    dense = scene.add_dense(alignment=alignment)
    assert scene.scores(f"--preset {preset}", task=dense)["abs_rel"] < 1e-3
    # The plane comes nearer to the right and downwards, so the first point is the farther.
    truth = [{"id": "s/a", "answer": "1"}]
    add_task(scene.board, "room/order", scene.items, truth, kind="depth-order")
    assert scene.scores(f"--preset {preset}", "default", "room/order")["accuracy"] == 100
