"""The authors' own releases, against the figures that they publish."""

import csv
import json
import shutil

import pytest

from spatialboard.board.folder import open_board
from tests.boards import new_board, snapshot
from tests.commands import run, table

DEPTH = "uniqa3d/relative-depth"


@pytest.fixture(scope="module")
def board(tmp_path_factory, shared):
    root = tmp_path_factory.mktemp("releases")
    run("init", root)
    run("import", "uniqa3d", shared / "data/uniqa3d", board=root)
    run("import", "inconsistency", shared / "data/inconsistency", board=root)
    run("score", board=root)
    return root


def test_humans_get_the_papers_figures(board):
    cells = table(board, DEPTH)
    expected = {"value": 82.14, "low": 77.23, "high": 86.18, "n": 280}
    assert cells["regular", "", "human", "accuracy"] == expected
    flipped = cells["flipped", "", "human", "accuracy"]
    assert (flipped["value"], flipped["n"]) == (84.08, 157)


def test_items_are_the_releases_own_lists(board, shared):
    ids = set()
    for split, name in (("regular", "kitti_1000"), ("flipped", "kitti_500_flipud")):
        path = shared / f"data/uniqa3d/benchmark_data/relative_depth/{name}_mturk_valid.csv"
        ids |= {
            f"{split}/{row['image_url'][:6]}"
            for row in csv.DictReader(path.read_text().splitlines())
        }
    assert {item.id for item in open_board(board).task(DEPTH).items} == ids


def test_humans_by_sampling_match_the_authors_script(board):
    cells = table(board, DEPTH, "--by", "sampling")
    levels = ("sampling=symmetric", "sampling=random")
    assert [cells["regular", at, "human", "accuracy"]["value"] for at in levels] == [77.94, 86.11]


def test_items_show_no_truth(board):
    for path in board.glob("benchmarks/*/*/*"):
        fields = {field for line in path.read_text().splitlines() for field in json.loads(line)}
        assert fields <= {"id", "split", "scene", "images", "width", "height", "points", "options"}


def test_the_excerpt_has_its_chance_and_the_papers_rows_stand_apart(board):
    cells = table(board, "inconsistency/moved-object")
    assert cells["test", "", "chance", "accuracy"]["value"] == 10.08
    printed = run("table", "inconsistency/moved-object", board=board).out
    assert (
        printed.index("Chance") < printed.index("Reported on other items") < printed.index("GPT-5")
    )


def test_slices_are_the_releases_groupings(board, shared):
    release = json.loads((shared / "data/inconsistency/public_eval_annotations.json").read_text())
    slices = open_board(board).task("inconsistency/moved-object").spec.slices
    assert slices.keys() == release["groupings"].keys()
    for name, grouping in release["groupings"].items():
        levels = list(slices[name].labels.values()) or list(slices[name].order)
        assert levels == [grouping["labels"][level] for level in grouping["order"]]


def test_a_broken_release_changes_nothing(tmp_path, shared):
    root, release = new_board(tmp_path / "board", papers=True), tmp_path / "release"
    shutil.copytree(shared / "data/uniqa3d", release, copy_function=shutil.copyfile)
    pair = release / "benchmark_data/relative_depth/kitti_1000_meta/000250_meta.json"
    pair.write_text(pair.read_text()[:100])
    before = snapshot(root)
    assert "000250_meta.json: is cut" in run("import", "uniqa3d", release, board=root, expect=1).err
    assert "has no Human_Study" in run("import", "uniqa3d", tmp_path, board=root, expect=1).err
    assert "cannot be read" in run("import", "inconsistency", tmp_path, board=root, expect=1).err
    assert snapshot(root) == before
