"""Which file is which item's."""

import numpy as np
import pytest

from spatialboard.errors import UserError
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, parse_sources
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board, snapshot
from tests.commands import run
from tests.maps.scenes import matrix, small_scene, write

MARKED = {"width": 8, "height": 6, "points": [[1, 1], [5, 4]]}
SCENES = [
    {"id": f"{scene}/{n:04}", "split": "test", "scene": scene, "images": [f"rgb/{scene}/im{n}.jpg"]}
    for scene in ("den", "hall")
    for n in (5, 9)
]
# Two groups share the frame im2, and the lines are not in the frames' order.
VIDEO = [
    {"id": f"v{at}", "split": "test", "scene": "den", "group": group, "frame": n}
    | {"images": [f"rgb/im{n}.jpg"]}
    for at, (group, n) in enumerate([("g0", 2), ("g0", 1), ("g1", 2), ("g1", 7)])
]
SPLITS = [
    {"id": f"{split}/{n:06}", "split": split, "images": [f"{split}_rgb/{n:06}_rgb.png"]}
    for split, n in (("regular", 1), ("regular", 2), ("flipped", 2), ("flipped", 3))
]


def read(tmp_path, items, files, *paths, **options):
    """Each file holds flat maps of the given depths. Gives each item's depth."""
    lines = [item | MARKED for item in items]
    task = add_task(new_board(tmp_path / "board"), "a/b", lines, [], kind="depth-order")
    for name, depths in files.items():
        write(tmp_path / "out" / name, np.multiply.outer(depths, np.ones((6, 8))))
    arguments = [path.replace("@", f"{tmp_path}/out/") for path in paths or ["@"]]
    request = Request(task, "default", Reading(quantity="depth", **options))
    understood = read_predictions(request, parse_sources(arguments, task))[1]
    return understood.predictions.z[:, 0, 1, 1].tolist(), understood.account


@pytest.mark.parametrize(
    "name",
    [
        "{scene}/{n:04}.npy",
        "{scene}/{n}.pfm",
        "{scene}/im{n}.npy",
        "{scene}/im{n}.jpg.npy",
        "rgb/{scene}/im{n}.npy",
        "depth/{scene}/{n:04}.npy",
        "{scene}/{n:04}_depth.npy",
        "{scene}/{n:04}/depth.npy",
        "run3/{scene}/{n:04}.npy",
        "{scene}/{count:06}.npy",
        "{scene}/depth/frame_{count}.npy",
    ],
)
def test_names(tmp_path, name):
    order = [(scene, count, n) for scene in ("den", "hall") for count, n in enumerate((5, 9))]
    files = {name.format(scene=s, count=c, n=n): at + 1 for at, (s, c, n) in enumerate(order)}
    assert read(tmp_path, SCENES, files)[0] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "files",
    [
        {"g0.npy": [2, 1], "g1.npy": [3, 4]},
        {"den/g0/results.npy": [2, 1], "den/g1/results.npy": [3, 4]},
        {"g0/v0.npy": 1, "g0/v1.npy": 2, "g1/v2.npy": 3, "g1/v3.npy": 4},
        {"g0/im2.npy": 1, "g0/im1.npy": 2, "g1/im2.npy": 3, "g1/im7.npy": 4},
        {"den/g0/0.npy": 2, "den/g0/1.npy": 1, "den/g1/0.npy": 3, "den/g1/1.npy": 4},
    ],
)
def test_video_groups_go_by_frame(tmp_path, files):
    assert read(tmp_path, VIDEO, files)[0] == [1, 2, 3, 4]


# By name, the frames 0, 1 and 2 sort as 1, 2 and 0.
UNSORTED = [
    {"id": f"v{n}", "split": "test", "group": "g", "frame": n, "images": [f"rgb/{name}.jpg"]}
    for n, name in enumerate(("im9", "im10", "im11"))
]


@pytest.mark.parametrize("files", [{"g.npy": [1, 2, 3]}, {f"g/{n}.npy": n + 1 for n in range(3)}])
def test_an_order_in_doubt_must_be_stated(tmp_path, files):
    with pytest.raises(UserError, match=r"--order names.*--order items") as refusal:
        read(tmp_path / "a", UNSORTED, files, missing="wrong")
    assert len(refusal.value.problems) == 1
    assert read(tmp_path / "b", UNSORTED, files, order="items")[0] == [1, 2, 3]
    assert read(tmp_path / "c", UNSORTED, files, order="names")[0] == [3, 1, 2]
    assert read(tmp_path / "d", UNSORTED, files, numbered=True)[0] == [1, 2, 3]


def test_a_stack_of_cameras_beside_named_maps_has_an_order_too(tmp_path):
    lines = [item | MARKED | {"scene": "s"} for item in UNSORTED]
    tracks = {"own": {"intrinsics": "predicted"}}
    task = add_task(new_board(tmp_path / "b"), "a/b", lines, [], kind="distance", tracks=tracks)
    for item in UNSORTED:
        write(tmp_path / f"out/g/{item['id']}.npy", np.full((6, 8), 2.0))

    def focals(stored, **options):
        write(tmp_path / "out/g/intrinsics.npy", np.array([matrix(f, f, 3.5, 2.5) for f in stored]))
        request = Request(task, "own", Reading(quantity="depth", **options))
        result = read_predictions(request, parse_sources([f"{tmp_path}/out"], task))[1]
        return result.predictions.intrinsics[:, 0].tolist()

    assert focals([7, 7, 7]) == [7, 7, 7] and focals([7, 8, 9], order="names") == [9, 7, 8]
    with pytest.raises(UserError, match=r"intrinsics\.npy: its order is in doubt"):
        focals([7, 8, 9])


def test_items_lays_out_a_numbered_folder_per_group(tmp_path):
    lines = [item | MARKED for item in UNSORTED]
    task = add_task(board := new_board(tmp_path / "board"), "a/b", lines, [], kind="depth-order")
    words = ["items", "a/b", "--folders", tmp_path / "in"]
    assert "--inputs" in run(*words, board=board, expect=1).err
    (task.folder / "rgb").mkdir()
    for item in UNSORTED:
        (task.folder / item["images"][0]).write_text(item["id"])
    assert "--order items" in run(*words, board=board).err
    assert snapshot(tmp_path / "in") == {f"g/00000{n}.jpg": f"v{n}".encode() for n in range(3)}
    assert "not empty" in run(*words, board=board, expect=1).err
    add_task(board, "a/b", [line | {"group": "../g"} for line in lines], [], kind="depth-order")
    assert "../g" in run(*words[:3], tmp_path / "other", board=board, expect=1).err
    assert not (tmp_path / "g").exists()


def test_maps_numbered_from_the_wrong_start_are_never_scored(tmp_path):
    items = [{"id": f"{n:03}", "split": "test"} for n in (1, 2, 3)]
    with pytest.raises(UserError, match="look shifted"):
        read(tmp_path, items, {f"{n:03}_depth.npy": 1 for n in range(3)}, missing="wrong")


def test_a_path_a_split(tmp_path):
    files = {"r/1.npy": 1, "r/2.npy": 2, "r/3.npy": 9, "f/000002_rgb.npy": 3, "f/000003.npy": 4}
    depths, account = read(tmp_path, SPLITS, files, "regular=@r", "flipped=@f")
    assert depths == [1, 2, 3, 4] and account["left out"].startswith("1 that")


def test_a_count_that_overlaps_the_ids_is_not_guessed_at(tmp_path):
    items = [{"id": f"den/{n:02}", "split": "test", "scene": "den"} for n in (1, 2)]
    files = {"den/00.npy": 7, "den/01.npy": 8}
    with pytest.raises(UserError, match="pass --numbered"):
        read(tmp_path, items, files, missing="wrong")
    assert read(tmp_path, items, files, numbered=True)[0] == [7, 8]


def test_one_stack_for_a_task_of_one_scene(tmp_path):
    assert read(tmp_path, SCENES[:2], {"anything.npy": [7, 8]}, "@anything.npy")[0] == [7, 8]


def test_missing_items_can_count_as_wrong(tmp_path):
    depths, account = read(tmp_path, SCENES, {"den.npy": [1, 2]}, missing="wrong")
    assert depths[:2] == [1, 2] and np.isnan(depths[2:]).all() and "hall/0005" in account["missing"]


@pytest.mark.parametrize(
    ("items", "files", "said"),
    [
        (SCENES, {"den.npy": [1, 2]}, "2 of 4 items are missing: hall/0005, hall/0009"),
        (SCENES, {"den.npy": [1, 2, 3, 4], "hall.npy": [1, 2]}, "4 maps, but its scene"),
        (SCENES, {"den.npy": 1, "hall.npy": [1, 2]}, "one map, but its scene"),
        (SCENES, {"den/0.npy": 1, "den/1.npy": 1, "den/2.npy": 1}, "the count must match"),
        (SCENES, {"den/5.npy": 1, "den/0005.pfm": 1}, "'den/0005' is repeated"),
        (SCENES, {"0005.npy": 1}, "could be any of the items den/0005, hall/0005"),
        (SCENES, {"attic/0005.npy": 1}, "has no prediction for any item"),
        (SPLITS, {"000002.npy": 1}, "regular=PATH flipped=PATH"),
        (VIDEO, {"im2.npy": 1}, "could be any of the items v0, v2"),
        (SCENES, {"notes.txt": 1}, "It holds notes.txt"),
    ],
)
def test_refusals(tmp_path, items, files, said):
    with pytest.raises(UserError) as refusal:
        read(tmp_path, items, files)
    assert said in str(refusal.value)


def test_previews_and_hidden_files_are_passed_over(tmp_path):
    scene = small_scene(tmp_path)
    scene.write({"s/a.npy": scene.depth, "s/a.png": np.zeros((64, 96, 3), "u1")})
    (scene.out / "s/._a.npy").write_bytes(b"\0\5\26\7")
    (scene.out / "s/loop").symlink_to(scene.out)
    assert "left out" not in scene.pack("--quantity depth", "given")


@pytest.mark.parametrize("dense", [False, True])
def test_all_mistakes_come_together_and_a_common_one_only_once(tmp_path, dense):
    scene = small_scene(tmp_path, frames=26)
    task = scene.add_dense() if dense else "room/pairs"
    scene.write({f"{name}.npy": scene.depth.astype("u2") for name in scene.ids[3:]})
    scene.write({"s/a.npy": scene.depth.T})
    (scene.out / "s/b.npy").write_bytes((scene.out / "s/a.npy").read_bytes()[:999])
    lines = scene.refusal("--quantity depth --fov 60", task=task).splitlines()
    causes = ["missing: s/c", "a.npy: is 64×96", "b.npy: is cut short", "(and 22 more files)"]
    assert len(lines) == 4 and all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_a_fault_met_while_sealing_whole_maps_leaves_nothing(tmp_path):
    scene = small_scene(tmp_path, frames=26)
    task = scene.add_dense()
    for broken in scene.ids[:4]:
        scene.write({f"{i}.npy": scene.depth.T if i == broken else scene.depth for i in scene.ids})
        assert f"{broken}.npy" in scene.refusal("--quantity depth", task=task)
        assert f"{broken}.npy" in scene.refusal("--quantity depth --dry-run", task=task)
        assert not list(scene.board.rglob("*.sealed*"))
