"""Every layout of poses must give back the cameras that it was written from."""

import shutil
import struct
from dataclasses import make_dataclass

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.spatial.transform import Rotation

import spatialboard
from spatialboard.errors import UserError
from tests.boards import add_task, new_board
from tests.commands import run, table

SCENES = ("attic", "kitchen")
# Both scenes use the same file names, and the pairs do not list them in sorted order.
PAIRS = ("ca", "ab", "bd")
IDS = [f"{scene}/{n}" for scene in SCENES for n in range(3)]


def rigid(random):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(random.normal(size=4)).as_matrix()
    matrix[:3, 3] = random.normal(0, 2, 3)
    return matrix


RANDOM = np.random.default_rng(0)
# World to camera.
CAMERAS = {scene: {name: rigid(RANDOM) for name in "abcd"} for scene in SCENES}
POSES = {
    f"{scene}/{n}": CAMERAS[scene][second] @ np.linalg.inv(CAMERAS[scene][first])
    for scene in SCENES
    for n, (first, second) in enumerate(PAIRS)
}


def cameras(scene, names):
    return np.array([CAMERAS[scene][name] for name in names])


def make_board(root, pairs=PAIRS, image="{scene}/rgb/{name}.png", splits="sss"):
    items, truth = [], []
    for scene in SCENES:
        for n, pair in enumerate(pairs):
            images = [image.format(scene=scene, name=name) for name in pair]
            first, second = cameras(scene, pair)
            place = {"split": splits[n], "scene": scene}
            items.append({"id": f"{scene}/{n}", "images": images, **place})
            truth.append({"id": f"{scene}/{n}", "pose": (second @ np.linalg.inv(first)).tolist()})
    add_task(new_board(root), "b/t", items, truth, kind="pose", hidden=False)
    return root


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    return make_board(tmp_path_factory.mktemp("board"))


def evaluate(board, given, **options):
    return spatialboard.evaluate(given, "b/t", board=board, device="cpu", **options)


def errors(board, given, **options):
    items = evaluate(board, given, **options).items
    return items[["rotation_error", "translation_error"]].max(axis=1).tolist()


def exact(*failed):
    return approx([180 * (name in failed) for name in IDS], abs=1e-4)


def save(path, *lone, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, *lone) if lone else np.savez(path, **arrays)


def write_model(path, named):
    """As https://colmap.github.io/format.html describes it. Every other image has two points."""
    text, binary = f"# Number of images: {len(named)}, mean\n", struct.pack("<Q", len(named))
    for n, (name, camera) in enumerate(named.items()):
        x, y, z, w = Rotation.from_matrix(camera[:3, :3]).as_quat()
        numbers, points = (w, x, y, z, *camera[:3, 3]), 2 * (n % 2)
        text += f"{n + 1} {' '.join(map(str, numbers))} 1 {name}\n{'1.5 2e-05 -1 ' * points}\n"
        binary += struct.pack("<I7dI", n + 1, *numbers, 1) + name.encode() + b"\0"
        binary += struct.pack("<Q", points) + struct.pack("<ddq", 1.5, 2, -1) * points
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(binary if path.suffix == ".bin" else text.encode())


def model(scene, names="dbca", prefix="", world=None):
    world = np.eye(4) if world is None else world
    return {f"{prefix}{name}.png": CAMERAS[scene][name] @ world for name in names}


@pytest.mark.parametrize(("rows", "scale"), [(4, 1), (3, 1e-60), (3, 1e60)])
def test_a_matrix_per_pair_from_files_and_from_memory(board, tmp_path, rows, scale):
    given = {name: pose[:rows] * [1, 1, 1, scale] for name, pose in POSES.items()}
    for name, pose in given.items():
        save(tmp_path / f"{name}.npy", pose)
    assert errors(board, tmp_path) == errors(board, given) == exact()


@pytest.mark.parametrize(
    ("file", "key", "to_world", "preset"),
    [
        ("{}/predictions.npz", "extrinsic", False, None),
        ("{}/exports/mini_npz/results.npz", "extrinsics", False, "depth-anything-3"),
        ("{}/predictions.npz", "extrinsic", True, "mapanything"),
        ("{}/predictions.npz", "w2c", False, "mapanything"),
        ("{}.npz", "camera_poses", True, None),
        ("{}.npz", "pose", True, None),
    ],
)
@pytest.mark.parametrize("per", ["pair", "scene"])
def test_stacks_in_any_world(board, tmp_path, file, key, to_world, preset, per):
    random = np.random.default_rng(1)
    owners = zip(IDS, PAIRS * 2, strict=True) if per == "pair" else [(s, "abcd") for s in SCENES]
    for owner, names in owners:
        stack = cameras(owner.split("/")[0], sorted(names)) @ rigid(random)
        stack = np.linalg.inv(stack) if to_world else stack
        save(tmp_path / file.format(owner), **{key: stack[:, :3], "pose_enc_list": None})
    assert errors(board, tmp_path, preset=preset, order="names") == exact()
    with pytest.raises(UserError, match="--order names"):
        evaluate(board, tmp_path, preset=preset)


def test_images_in_sorted_order_need_no_option(tmp_path):
    board = make_board(tmp_path / "board", ("ab", "ac", "bc"))
    for scene in SCENES:
        save(tmp_path / f"out/{scene}/predictions.npz", extrinsic=cameras(scene, "abc"))
    assert errors(board, tmp_path / "out") == exact()
    assert errors(board, [tmp_path / "out" / scene for scene in SCENES]) == exact()
    # Three matrices for three pairs of three images could be either.
    save(tmp_path / "out/attic/predictions.npz", poses=cameras("attic", "abc"))
    with pytest.raises(UserError, match="does not say what its matrices are"):
        evaluate(board, tmp_path / "out")


def test_images_that_share_a_file_name_cannot_be_sorted_by_it(tmp_path):
    board = make_board(tmp_path / "board", image="{scene}/{name}/0.png")
    for scene in SCENES:
        save(tmp_path / f"out/{scene}.npz", w2c=cameras(scene, "cabd"))
    assert errors(board, tmp_path / "out", order="items") == exact()
    with pytest.raises(UserError, match="share a file name"):
        evaluate(board, tmp_path / "out", order="names")


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_passes(board, dtype):
    own = {name: torch.tensor(pose).to(dtype) for name, pose in POSES.items()}
    stacks = {
        name: {"extrinsic": torch.tensor(cameras(name.split("/")[0], pair))[None].to(dtype)}
        for name, pair in zip(IDS, PAIRS * 2, strict=True)
    }
    assert max(errors(board, own) + errors(board, stacks, order="items")) < 1


POSE, STACK = POSES["attic/1"], cameras("attic", "ab")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (POSE.T, "transposed"),
        (POSE[:3].T, "Transpose it"),
        (np.diag([1, -1, 1, 1]) @ POSE, "mirrored"),
        (np.diag([1.2, 1.2, 1.2, 1]) @ POSE, "scaled"),
        (POSE * 0, "Write NaN"),
        (POSE[:3, :3], r"shape \(3, 3\)"),
        (STACK, "`world_to_camera` or `camera_to_world`"),
        ({"c2w": STACK.swapaxes(1, 2)}, "transposed"),
        ({"extrinsics": POSE}, "2 cameras are needed"),
        ({"extrinsic": STACK, "final_mask": np.ones(2)}, "--preset mapanything"),
        ({"T_0to1": POSE}, "holds 'T_0to1'.*--key"),
    ],
)
def test_what_is_no_pose_is_refused_with_its_cause(board, output, cause):
    with pytest.raises(UserError, match=f"attic/1.*{cause}"):
        evaluate(board, POSES | {"attic/1": output})


def test_a_key_picks_the_array(board):
    given = {name: {"pose": np.eye(4), "refined": pose} for name, pose in POSES.items()}
    assert errors(board, given, key="refined") == exact()


def test_failures_are_scored_and_counted(board):
    failed = {"attic/0": np.eye(4), "attic/1": {"w2c": STACK[[0, 0]]}, "attic/2": POSE * np.nan}
    assert errors(board, POSES | failed) == exact(*failed)
    assert "3 pairs with no finite pose" in evaluate(board, POSES | failed).summary


@pytest.mark.parametrize("file", ["images.bin", "images.txt"])
@pytest.mark.parametrize("inner", ["", "0", "sparse", "sparse/0", "colmap/sparse/1"])
@pytest.mark.parametrize("per", ["pair", "scene", "task"])
def test_colmap_models(board, tmp_path, file, inner, per):
    models = {
        "pair": {i: model(i.split("/")[0], p) for i, p in zip(IDS, PAIRS * 2, strict=True)},
        "scene": {scene: model(scene) for scene in SCENES},
        "task": {
            "": model("attic", prefix="/my data/attic/rgb/") | model("kitchen", prefix="kitchen/")
        },
    }[per]
    for owner, named in models.items():
        write_model(tmp_path / owner / inner / file, named)
    assert errors(board, tmp_path) == exact()
    if per == "task":
        assert errors(board, tmp_path / inner) == errors(board, tmp_path / inner / file) == exact()


def test_a_scenes_model_serves_all_its_splits_but_a_stack_does_not(tmp_path):
    board = make_board(tmp_path / "board", splits="sst")
    for scene in SCENES:
        write_model(tmp_path / f"models/{scene}/sparse/0/images.bin", model(scene))
        save(tmp_path / f"stacks/{scene}.npz", w2c=cameras(scene, "abcd"))
    assert errors(board, tmp_path / "models") == exact()
    with pytest.raises(UserError, match="a path for each split"):
        evaluate(board, tmp_path / "stacks", order="names")


@pytest.mark.parametrize("file", ["images.bin", "images.txt"])
def test_a_zip_is_a_folder(board, tmp_path, file):
    write_model(tmp_path / "out/attic/sparse/0" / file, model("attic"))
    save(tmp_path / "out/kitchen/predictions.npz", extrinsic=cameras("kitchen", "abcd"))
    zipped = shutil.make_archive(tmp_path / "out", "zip", tmp_path, "out")
    assert errors(board, zipped, order="names") == exact()


def test_cameras_of_different_models_are_never_combined(board, tmp_path):
    write_model(tmp_path / "attic/sparse/0/images.bin", model("attic", "ac"))
    write_model(tmp_path / "attic/sparse/1/images.bin", model("attic", "bd", world=rigid(RANDOM)))
    write_model(tmp_path / "kitchen/sparse/0/images.bin", model("kitchen", "abc"))
    write_model(tmp_path / "cellar/sparse/0/images.bin", model("attic"))
    assert errors(board, tmp_path) == exact("attic/1", "kitchen/2")
    summary = evaluate(board, tmp_path).summary
    assert "1 image that COLMAP did not register: kitchen/rgb/d.png" in summary
    assert "different COLMAP models: attic/1" in summary and "'cellar'" in summary


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ({"sparse/0": model("attic")}, "could be any of attic/rgb/d.png, kitchen/rgb/d.png"),
        ({"attic": model("attic", prefix="frame_")}, "Keep the task's names"),
        ({"attic/sparse": model("attic"), "attic/sparse/0": model("attic")}, "is repeated"),
    ],
)
def test_models_that_could_be_misread_are_refused(board, tmp_path, models, cause):
    for folder, named in models.items():
        write_model(tmp_path / folder / "images.txt", named)
    with pytest.raises(UserError, match=cause):
        evaluate(board, tmp_path, missing="wrong")


@pytest.mark.parametrize("file", ["images.bin", "images.txt"])
def test_a_model_that_is_cut_short_is_refused(board, tmp_path, file):
    write_model(path := tmp_path / "attic" / file, model("attic"))
    whole = path.read_bytes()
    for length in range(0, len(whole) - 60, 37):
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match="again"):
            evaluate(board, tmp_path, missing="wrong")


def test_a_run_takes_pairs_and_scenes_and_is_scored(tmp_path):
    board = make_board(tmp_path)
    prediction = make_dataclass("Prediction", ["extrinsics", "aux"])
    who = {"method": "m", "owner": "me", "board": board}
    with spatialboard.submit("b/t", **who, order="items") as packing:
        attic, kitchen = packing.groups()
        for items in (attic.items[::-1], attic.items[:2], [*attic.items[:2], kitchen.items[2]]):
            with pytest.raises(UserError, match="not a group"):
                packing.add(items, {"extrinsics": cameras("attic", "cabd")})
        packing.add(attic, prediction(cameras("attic", "cabd"), {}))
        packing.add(kitchen, [POSES["kitchen/0"], None, {"w2c": cameras("kitchen", "bd")}])
    run("score", board=board)
    assert table(board, "b/t")["s", "", "m", "auc_30"]["value"] == 83.33
