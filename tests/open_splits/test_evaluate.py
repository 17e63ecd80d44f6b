"""A researcher, who has no private folder, scores the open split with the options of `pack`."""

import csv
import shutil

import numpy as np
import pytest
from pytest import approx

import spatialboard
from tests.boards import add_task
from tests.commands import cells, run
from tests.open_splits.sheets import import_maps, import_rows, rows, write_maps, write_sheet


def answers(board, *splits):
    """Wrong on val/0 and on test/0 to test/5, and right on the rest."""
    wrong = {"val/0", *(f"test/{n}" for n in range(6))}
    replies = [
        {
            "id": r["id"],
            "answer": "AB".replace(r["answer"], "") if r["id"] in wrong else r["answer"],
        }
        for r in sorted(rows(), key=lambda row: row["id"])
        if r["split"] in splits
    ]
    return write_sheet(board.parent / f"{'-'.join(splits)}.csv", replies)


def scores(board, *arguments, metric="accuracy"):
    found = cells(run("evaluate", *arguments, "--format", "csv", board=board).out)
    return {key[0]: cell["value"] for key, cell in found.items() if key[2:] == ("yours", metric)}


@pytest.fixture
def fork(board):
    import_rows(board, rows())
    shutil.rmtree(board / ".private")
    return board


@pytest.mark.parametrize("splits", [["val"], ["val", "test"]])
def test_the_open_split_is_scored_whatever_else_is_predicted(fork, splits):
    path, items = answers(fork, *splits), fork / "items.csv"
    assert scores(fork, path, "--task", "b/t") == {"val": 75}
    outputs = "--per-item", items, "--report", fork / "report", "--against", answers(fork, "val")
    said = run("evaluate", path, "--task", "b/t", *outputs, board=fork).err
    assert "Scored on val, whose truth is open: 4 of the 28 items" in said
    assert ("24 more" in said) == ("test" in splits)
    written = {row["id"]: row["accuracy"] for row in csv.DictReader(items.read_text().splitlines())}
    assert written == {"val/0": "0.0", "val/1": "100.0", "val/2": "100.0", "val/3": "100.0"}
    assert "val/0" in (fork / "report/index.html").read_text()
    replies = dict(line.split(",") for line in path.read_text().splitlines()[1:])
    assert spatialboard.evaluate(replies, "b/t", board=fork).items.accuracy.mean() == 75


def test_a_researcher_is_told_what_can_be_scored(fork):
    def refused(path, *options):
        return run("evaluate", path, "--task", "b/t", *options, board=fork, expect=1).err

    path = answers(fork, "test")
    assert "has predictions for test, but none for val" in refused(path)
    assert "Leave out --split to score val" in refused(path, "--split", "test")
    assert "Did you mean 'val'?" in refused(path, "--split", "vall")
    listed = run("items", "b/t", "--split", "val", "--format", "jsonl", board=fork).out
    assert listed.count("\n") == listed.count('"val/') == 4


def test_a_maintainer_gets_the_same_by_default_and_may_choose_a_hidden_split(board):
    import_rows(board, rows(), expect=0)
    path = answers(board, "val", "test")
    assert scores(board, path, "--task", "b/t") == {"val": 75}
    assert scores(board, path, "--task", "b/t", "--split", "test") == {"test": 75}
    result = spatialboard.evaluate(path, "b/t", board=board, split="test")
    assert len(result.items) == 24 and "with the final part" in result.summary
    hidden = "--task", "b/t", "--split", "test", "--per-item", board / "items.csv"
    assert "give the truth away" in run("evaluate", path, *hidden, board=board, expect=1).err


def test_maps_with_the_same_names_in_both_splits_are_never_confused(board, tmp_path):
    import_maps(board, write_maps(tmp_path / "true", {"test": 1, "val": 1}))
    shutil.rmtree(board / ".private")
    out = write_maps(tmp_path / "out", {"test": 2, "val": 1.1})
    options = "--task", "maps/depth", "--quantity", "depth"
    for paths in ([out], [f"val={out / 'val'}"], [f"{s}={out / s}" for s in ("val", "test")]):
        assert scores(board, *paths, *options, metric="abs_rel") == {"val": approx(0.1, abs=1e-5)}
    assert "val=PATH" in run("evaluate", out / "test", *options, board=board, expect=1).err


def test_poses_are_scored_on_their_own_items(board, tmp_path):
    items, truth = [], []
    for n, split in enumerate(["test", "val", "test", "val"]):
        pose = np.eye(4)
        pose[:2, 3] = np.cos(n), np.sin(n)
        items.append({"id": f"p{n}", "split": split, "images": [f"{n}a.jpg", f"{n}b.jpg"]})
        truth.append({"id": f"p{n}", "pose": pose.tolist()})
        np.save(tmp_path / f"p{n}.npy", pose)
    add_task(board, "poses/t", items, truth, kind="pose", open_splits=["val"])
    result = spatialboard.evaluate(sorted(tmp_path.glob("*.npy")), "poses/t", board=board)
    assert dict(zip(result.items.id, result.items.auc_5, strict=True)) == approx(
        {"p1": 100, "p3": 100}, abs=0.1
    )
    assert "no pose" not in result.summary
