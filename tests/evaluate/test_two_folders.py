"""`evaluate --truth` and `import maps`, on folders as datasets and models name their files."""

import csv
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import spatialboard
from tests.boards import new_board, snapshot
from tests.challenges.contest import define
from tests.commands import cells, run, table

FRAMES = 12


def depth(number, shape=(48, 64)):
    """A slope in whole millimetres, which differs from frame to frame."""
    rows, columns = np.indices(shape)
    return (1000 + 300 * number + 3 * rows + columns) / 1000


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, values)
    else:
        Image.fromarray(values).save(path)


def folders(root, true="{n}.png", predicted="{n}.npy", photo=None, shape=(48, 64), change=None):
    """Every prediction is 10 % too far, unless `change` makes it otherwise."""
    for n in range(FRAMES):
        save(root / "gt" / true.format(n=f"{n:04}"), (depth(n, shape) * 1000).round().astype("u2"))
        save(
            root / "out" / predicted.format(n=f"{n:04}"),
            change(depth(n, shape)) if change else 1.1 * depth(n, shape),
        )
        if photo:
            save(root / "gt" / photo.format(n=f"{n:04}"), np.zeros((*shape, 3), "u1"))
    return root / "out", "--truth", root / "gt"


def scores(*words):
    found = cells(run("evaluate", *words, "--format", "csv").out)
    return {key[3]: cell["value"] for key, cell in found.items() if key[2] == "yours"}


@pytest.mark.parametrize(
    ("true", "predicted", "photo"),
    [
        ("{n}.png", "{n}.npy", None),
        ("depth/{n}.png", "{n}_depth.npy", "rgb/{n}.png"),
        ("{n}_depth.png", "depth_npy/{n}_pred.npy", "{n}.png"),
        ("{n}_gt.PNG", "{n}.npy", None),
        ("room/sync_depth_{n}.png", "room/rgb_{n}.npy", "room/rgb_{n}.jpg"),
        ("room/sync_depth_{n}.png", "sync_depth_{n}.npy", None),
        ("{n}/raw_depth.png", "{n}.npy", "{n}/rgb.jpg"),
        ("drive/proj_depth/groundtruth/image_02/{n}.png", "{n}.npy", None),
    ],
)
def test_files_pair_by_name(tmp_path, true, predicted, photo):
    found = scores(*folders(tmp_path, true, predicted, photo), "--truth-scale", 1000)
    assert (found["abs_rel"], found["silog"]) == approx((0.1, 0), abs=1e-4)


def test_zips_are_folders(tmp_path):
    folders(tmp_path)
    out, true = (
        shutil.make_archive(tmp_path / name, "zip", tmp_path, name) for name in ("out", "gt")
    )
    assert scores(out, "--truth", true, "--protocol", "scannet")["abs_rel"] == approx(0.1)


def test_a_protocol_gives_the_unit_and_the_crop_and_is_named_in_every_format(tmp_path):
    def spoiled_above_the_crop(z):
        return np.where(np.indices(z.shape)[0] < 45, 9, 1.1 * z)

    words = (
        *folders(tmp_path, shape=(480, 640), change=spoiled_above_the_crop),
        "--protocol",
        "NYU",
    )
    assert scores(*words)["abs_rel"] == approx(0.1)
    for format in ("text", "markdown", "latex"):
        assert "protocol nyu" in run("evaluate", *words, "--format", format).out
    assert (
        json.loads(run("evaluate", *words, "--format", "json").out)["tables"][0]["protocol"]
        == "nyu"
    )
    result = spatialboard.evaluate(words[0], truth=words[2], protocol="nyu")
    assert set(result.scores.protocol) == set(result.items.protocol) == {"nyu"}
    printed = csv.DictReader(io.StringIO(run("evaluate", *words, "--format", "csv").out))
    assert printed.fieldnames == list(result.scores)


@pytest.mark.parametrize(
    ("change", "align", "expected"),
    [
        (lambda z: 3 * z, "scale", 0),
        (lambda z: 3 * z + 2, "affine", 0),
        (lambda z: 3 / z + 2, "inverse-affine", 0),
        (lambda z: 3 / z, "affine", "--quantity relative-inverse-depth"),
        (lambda z: 3 / z, "none", "--quantity relative-inverse-depth"),
        (lambda z: z, "inverse-affine", "--quantity depth"),
        (lambda z: z - z.mean(), "affine", "--quantity relative-depth"),
    ],
)
def test_the_usual_quantity_is_checked_against_the_truth(tmp_path, change, align, expected):
    words = (*folders(tmp_path, change=change), "--protocol", "scannet", "--align", align)
    if isinstance(expected, str):
        assert expected in run("evaluate", *words, expect=1).err
        if align == "none":
            return
        words += tuple(expected.split())
    assert scores(*words)["abs_rel"] == approx(0, abs=2e-3)


def test_a_mask_and_a_camera_beside_the_truth_are_used(tmp_path):
    words = folders(
        tmp_path, "{n}_depth.png", change=lambda z: np.where(np.indices(z.shape)[1] < 9, 9, z)
    )
    for n in range(FRAMES):
        save(tmp_path / f"gt/{n:04}_depth_mask.npy", np.indices((48, 64))[1] >= 9)
    (tmp_path / "gt/intrinsics.txt").write_text("32 0 31.5\n0 32 23.5\n0 0 1\n")
    found = scores(*words, "--truth-scale", 1000, "--fov", 60)
    assert (found["abs_rel"], found["fov_error"]) == approx((0, 30), abs=1e-6)


@pytest.mark.parametrize("shift", [(0, 0, 3), (0, 0, -0.7), (1, -2, 0.5)])
def test_points_may_be_shifted_only_where_the_alignment_undoes_it(tmp_path, shift):
    rows, columns = np.indices((48, 64))
    z = 2 + np.sin(columns / 9) + np.cos(rows / 7) / 2
    points = np.stack([(columns - 30) * z / 40, (rows - 25) * z / 40, z], -1)
    save(tmp_path / "a.npy", z)
    (tmp_path / "intrinsics.txt").write_text("40 40 30 25")

    def scored(values, align):
        return spatialboard.evaluate({"a": values}, truth=tmp_path, align=align, quantity="points")

    assert scored(0.4 * points + shift, "affine").items.point_rel[0] < 1e-5
    for values, align in ((0.4 * points + shift, "scale"), (points * (1, -1, 1) + shift, "affine")):
        with pytest.raises(spatialboard.UserError, match="do not project"):
            scored(values, align)


def test_mistakes_name_their_cause(tmp_path):
    out, _, true = words = folders(tmp_path)

    def refusal(*more):
        return run("evaluate", *more, expect=1).err

    assert "--truth-scale 1000" in refusal(*words)
    assert "Did you mean 'nyu'" in refusal(*words, "--protocol", "nyu2")
    assert "640×480" in refusal(*words, "--protocol", "nyu")
    assert "positive" in refusal(*words, "--truth-scale", 0)
    assert "either --task" in refusal(out) and "either --task" in refusal(*words, "--task", "b/t")
    assert "go with --truth" in refusal(out, "--task", "b/t", "--protocol", "nyu")
    assert "no such file" in refusal(out, "--truth", tmp_path / "absent")
    (out / "0003.npy").unlink()
    assert "1 of 12 items are missing: 0003" in refusal(*words, "--protocol", "scannet")
    (true / "0003.png").write_bytes((true / "0003.png").read_bytes()[:60])
    assert "0003.png: is cut short" in refusal(*words, "--protocol", "scannet")
    save(true / "0003.png", np.zeros((48, 64), "u1"))
    assert "0003.png is an 8-bit" in refusal(*words, "--protocol", "scannet")
    save(true / "0003.npy", depth(3))
    save(true / "0004.npy", depth(4))
    assert "0004 in two formats" in refusal(*words, "--protocol", "scannet")


def test_import_makes_a_task_that_scores_the_same(tmp_path):
    board = new_board(tmp_path / "board")
    out, _, true = words = folders(
        tmp_path, "sync_depth_{n}.png", "rgb_{n}.npy", "rgb_{n}.jpg", change=lambda z: z**1.5
    )
    options = ("--protocol", "scannet", "--align", "scale")
    for _ in range(2):
        run("import", "maps", true, "--task", "mine/depth", *options, board=board)
    expected = scores(*words, *options)
    shutil.rmtree(true)
    define(board, "mine", holdout=0)
    assert not list((board / "benchmarks").rglob("*.png"))
    run(
        "pack",
        out,
        "--task",
        "mine/depth",
        "--quantity",
        "depth",
        "--method",
        "m",
        "--owner",
        "a",
        board=board,
    )
    for command in ("check", "score", "build"):
        run(command, board=board)
    assert (
        table(board, "mine/depth")["test", "", "m", "rmse"]["value"]
        == round(expected["rmse"], 4)
        > 0
    )
    pages = ["benchmarks/mine/", "benchmarks/mine/depth/", "method/m/", ""]
    files = [f"site/{page}index.html" for page in pages] + ["results/mine/depth/default.json"]
    files += [f"site/benchmarks/mine/depth/default.test.{end}" for end in ("csv", "json", "tex")]
    assert [file for file in files if "scannet" not in (board / file).read_text()] == []


def test_a_refused_import_changes_nothing(tmp_path):
    board, (_, _, true) = new_board(tmp_path / "board"), folders(tmp_path)
    importing = ("import", "maps", f"day={true}", f"night={true}", "--task", "mine/depth")
    before = snapshot(board)
    assert "--truth-scale" in run(*importing, board=board, expect=1).err
    assert snapshot(board) == before
    assert (
        "24 items (12 day, 12 night)" in run(*importing, "--protocol", "scannet", board=board).err
    )
    before = snapshot(board)
    save(true / "0000.png", np.ones((48, 64), "u2"))
    assert "--replace" in run(*importing, board=board, expect=1).err
    assert "another protocol" in run(*importing, "--protocol", "nyu", board=board, expect=1).err
    assert "another protocol" in run(*importing, "--open", board=board, expect=1).err
    assert snapshot(board) == before
