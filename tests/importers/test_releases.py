"""The authors' own releases against the figures that they publish, and made-up ones by hand."""

import csv
import json

import pytest

from spatialboard.opening import open_board
from spatialboard_evaluator.truth import read_truth
from tests.boards import new_board, snapshot
from tests.commands import run, table
from tests.made_releases import write_inconsistency, write_uniqa3d

DEPTH = "uniqa3d/relative-depth"


def imported(root, uniqa3d, inconsistency):
    run("init", root)
    run("import", "uniqa3d", uniqa3d, board=root)
    run("import", "inconsistency", inconsistency, board=root)
    run("score", board=root)
    return root


@pytest.fixture(scope="module")
def board(tmp_path_factory, shared):
    root = tmp_path_factory.mktemp("releases")
    return imported(root, shared / "data/uniqa3d", shared / "data/inconsistency")


@pytest.fixture(scope="module")
def made_board(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    return imported(root / "board", write_uniqa3d(root / "a"), write_inconsistency(root / "b"))


def test_only_pairs_on_which_trusted_workers_agree_become_items(made_board):
    assert {item.id for item in open_board(made_board).task(DEPTH).items} == {
        *(f"regular/000{250 + number}" for number in range(35) if number % 7 < 5),
        *(f"flipped/000{250 + number}" for number in range(20)),
    }


def test_a_pair_is_read_as_row_and_column_with_its_depths(made_board):
    opened = open_board(made_board)
    truth = read_truth(opened, opened.task(DEPTH))
    at = [item.id for item in truth.task.items].index("regular/000252")
    item, line = truth.task.items[at], truth.lines[at]
    assert (item.points, item.width, item.height) == (((304, 120), (936, 200)), 1241, 376)
    assert item.images == ("kitti_1000_rgb/000252_rgb.png",)
    assert (line.answer, line.human, line.model_dump()["depth_gap"]) == ("2", "1", 1.5)


def test_humans_are_scored_by_their_agreed_clicks(made_board):
    cells = table(made_board, DEPTH) | table(made_board, DEPTH, "--by", "sampling")
    assert cells["regular", "", "human", "accuracy"]["value"] == 80
    assert cells["flipped", "", "human", "accuracy"]["value"] == 75
    assert cells["regular", "sampling=symmetric", "human", "accuracy"]["value"] == 100
    assert cells["regular", "sampling=random", "human", "accuracy"]["value"] == 66.67


def test_each_view_pair_has_as_many_options_as_labels(made_board):
    cells = table(made_board, "inconsistency/moved-object")
    # The mean of 1/5, 1/10 and 1/20.
    assert cells["test", "", "chance", "accuracy"]["value"] == 11.67
    printed = run("table", "inconsistency/moved-object", board=made_board).out
    assert (
        printed.index("Chance") < printed.index("Reported on other items") < printed.index("GPT-5")
    )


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


def test_items_show_no_truth(made_board):
    paths = list(made_board.glob("benchmarks/*/*/*"))
    assert len(paths) == 2
    for path in paths:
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


def test_a_broken_release_changes_nothing(tmp_path):
    root, release = new_board(tmp_path / "board", papers=True), tmp_path / "release"
    write_uniqa3d(release)
    pair = release / "benchmark_data/relative_depth/kitti_1000_meta/000250_meta.json"
    pair.write_text(pair.read_text()[:100])
    before = snapshot(root)
    assert "000250_meta.json: is cut" in run("import", "uniqa3d", release, board=root, expect=1).err
    assert "has no Human_Study" in run("import", "uniqa3d", tmp_path, board=root, expect=1).err
    assert "cannot be read" in run("import", "inconsistency", tmp_path, board=root, expect=1).err
    assert snapshot(root) == before
