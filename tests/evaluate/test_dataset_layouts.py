"""Truth folders as datasets ship them: no frame or mask is dropped, and no other map is taken."""

import h5py
import numpy as np
import pytest
from pytest import approx

import spatialboard
from spatialboard import UserError
from tests.boards import new_board, snapshot
from tests.commands import run
from tests.evaluate.test_two_folders import FRAMES, depth, folders, save, scores

MM = ("--truth-scale", 1000)
KEPT = np.indices((48, 64))[1] >= 9
DRIVE = "2011_09_26_drive_0002_sync"


def beside(root, name, values, frames=FRAMES):
    for n in range(frames):
        save(root / "gt" / name.format(n=f"{n:04}"), values)


def refusal(*words):
    return run("evaluate", *words, expect=1).err


def wrong_where_masked(z):
    return np.where(KEPT, 1.1 * z, 9)


@pytest.mark.parametrize(
    ("true", "predicted", "photo"),
    [
        (
            f"val/{DRIVE}/proj_depth/groundtruth/image_02/{{n}}.png",
            f"2011_09_26/{DRIVE}/image_02/data/{{n}}.npy",
            None,
        ),
        (
            f"{DRIVE}_groundtruth_depth_{{n}}_image_02.png",
            f"{DRIVE}_image_{{n}}_image_02.npy",
            None,
        ),
        ("room/sync_depth_{n}.png", "room_rgb_{n}.npy", "room/rgb_{n}.jpg"),
        ("normal/{n}.png", "{n}.npy", None),
        ("valid/{n}_depth.png", "{n}.color.npy", "valid/{n}.color.png"),
    ],
)
def test_usual_names_pair(tmp_path, true, predicted, photo):
    assert scores(*folders(tmp_path, true, predicted, photo), *MM)["abs_rel"] == approx(0.1)


@pytest.mark.parametrize(
    ("true", "other", "pattern"),
    [
        ("room/depth_{n}.png", "room/filled_{n}.png", "depth_*.png"),
        ("depth/{n}.png", "label-filt/{n}.png", "depth/*"),
        ("sync_depth_{n}.png", "dense/sync_depth_dense_{n}.png", "sync_depth_0*"),
        ("{n}.depth.proj.png", "{n}.depth.png", "*.proj.png"),
    ],
)
def test_a_second_sort_of_map_is_never_taken_for_truth(tmp_path, true, other, pattern):
    words, board = folders(tmp_path, true, true[:-3] + "npy"), new_board(tmp_path / "board")
    beside(tmp_path, other, np.full((48, 64), 7, "u2"))
    assert "two sorts of map" in refusal(*words, *MM)
    assert scores(*words, *MM, "--truth-files", pattern)["abs_rel"] == approx(0.1)
    importing = ("import", "maps", words[2], "--task", "b/t", *MM)
    assert "two sorts of map" in run(*importing, board=board, expect=1).err
    assert "12 items" in run(*importing, "--truth-files", pattern, board=board).err


def test_a_splits_list_chooses_the_frames(tmp_path):
    out, _, true = words = folders(tmp_path, "room/depth_{n}.png")
    (out / "0005.npy").unlink()
    assert "--truth-files" in refusal(*words, *MM)
    beside(tmp_path, "room/filled_{n}.png", np.ones((48, 64), "u2"))
    split = tmp_path / "split.txt"
    lines = [f"room/rgb_{n:04}.png /room/depth_{n:04}.png room/filled_{n:04}.png" for n in (2, 7)]
    split.write_text("\r\n".join([*lines, "", "room/rgb_0099.png None 721.5"]), "utf-8-sig")
    result = spatialboard.evaluate(out, truth=true, truth_scale=1000, truth_files=split)
    assert list(result.items.id) == ["room/depth_0002", "room/depth_0007"]
    assert list(result.items.abs_rel) == approx([0.1, 0.1])
    assert "9 that the task does not have" in repr(result)
    split.write_text(f"{lines[0]}\nroom/depth_0099.png\n")
    assert "split.txt:2: names none" in refusal(*words, *MM, "--truth-files", split)
    assert "absent.txt" in refusal(*words, *MM, "--truth-files", tmp_path / "absent.txt")
    assert "fits none" in refusal(*words, *MM, "--truth-files", "hall/*")


@pytest.mark.parametrize("mask", ["mask/{n}.png", "{n}_valid.png", "valid_mask/{n}.npy"])
def test_a_file_that_may_be_a_mask_needs_a_decision(tmp_path, mask):
    words = (*folders(tmp_path, "valid/depth/{n}.png", change=wrong_where_masked), *MM)
    beside(tmp_path, f"valid/{mask}", KEPT)
    assert "may be a mask" in refusal(*words)
    assert scores(*words, "--truth-masks", mask.format(n="*"))["abs_rel"] == approx(0.1)
    assert scores(*words, "--truth-masks", "none")["abs_rel"] > 0.3


def test_missing_masks_are_refused(tmp_path):
    words = (*folders(tmp_path, "{n}_depth.png"), *MM)
    assert "0000_depth_mask.npy" in refusal(*words, "--protocol", "diode")
    beside(tmp_path, "{n}_depth_mask.npy", KEPT, FRAMES - 1)
    assert "1 of 12 true maps have no mask: 0011_depth" in refusal(*words)


def test_one_true_map_has_its_mask_too(tmp_path):
    out, _, true = folders(tmp_path, change=wrong_where_masked)
    beside(tmp_path, "{n}_mask.npy", KEPT)
    assert scores(out / "0003.npy", "--truth", true / "0003.png", *MM)["abs_rel"] == approx(0.1)


def test_an_hdf5_file_with_masks_is_scored_and_imported(tmp_path):
    out, _, _ = folders(tmp_path, change=wrong_where_masked)
    with h5py.File(true := tmp_path / "all.h5", "w") as file:
        for n in range(FRAMES):
            file[f"{n:04}/depth"], file[f"{n:04}/mask"] = depth(n), KEPT
    assert scores(out, "--truth", true)["abs_rel"] == approx(0.1)
    run("import", "maps", true, "--task", "b/t", board=(board := new_board(tmp_path / "board")))
    result = spatialboard.evaluate(out, "b/t", board=board, quantity="depth")
    assert list(result.items.abs_rel) == approx([0.1] * FRAMES)


def test_hypersims_ray_lengths_stay_ray_lengths_when_imported(tmp_path):
    y, x = np.indices((768, 1024))
    with h5py.File(true := tmp_path / "a.depth_meters.hdf5", "w") as file:
        file["dataset"] = 2 * np.hypot(np.hypot(x - 511.5, y - 383.5), 886.81) / 886.81
    run("import", "maps", true, "--task", "b/t", board=(board := new_board(tmp_path / "board")))
    wall = {"a.depth_meters": np.full((768, 1024), 2.0)}
    assert spatialboard.evaluate(wall, "b/t", board=board, quantity="depth").items.abs_rel[0] < 1e-5


def test_import_refuses_truth_that_could_not_be_scored_or_kept_hidden(tmp_path):
    board = new_board(tmp_path / "board")
    _, _, true = folders(tmp_path)
    _, _, public = folders(board / "site_src/pages")
    save(tmp_path / "mm/7.npy", 1000 * depth(7))
    before = snapshot(board)
    for source, protocol, cause in (
        (true, "nyu", "0000.png: is 64×48"),
        (tmp_path / "mm", "scannet", "7.npy: has nearly all of its depths beyond"),
        (public, "scannet", "among the board's public files"),
        (board, "scannet", "among the board's public files"),
    ):
        words = ("import", "maps", source, "--task", "b/t", "--protocol", protocol)
        assert cause in run(*words, board=board, expect=1).err
    assert snapshot(board) == before


@pytest.mark.parametrize("change", [lambda z: 1000 * z, lambda z: (z - z.min()) / np.ptp(z)])
def test_a_validation_loop_refuses_the_units_that_evaluate_refuses(change):
    true = np.stack([depth(0)] * 3)
    predicted = np.stack([true[0], change(true[1]), true[2]])
    with pytest.raises(UserError, match="millimetres, or normalised"):
        spatialboard.DepthMetrics().update(predicted, true)
    (vouched := spatialboard.DepthMetrics(quantity="depth")).update(predicted, true)
    assert vouched.frames == 3
