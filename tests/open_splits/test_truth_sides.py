"""The truth of open splits is read from the public folder, and the rest from the private one."""

import json

import pytest

from spatialboard.board.items import json_lines
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board

PUBLIC, PRIVATE = "benchmarks/b/t/truth.jsonl", ".private/truth/b/t/truth.jsonl"
ITEMS = [
    {"id": f"{split}{n}", "split": split, "scene": f"{split}-room", "options": ["A", "B"]}
    for split in ("val", "test", "hard")
    for n in range(2)
]
LINES = [{"id": item["id"], "answer": "AB"[n % 2]} for n, item in enumerate(ITEMS)]


@pytest.fixture
def root(tmp_path):
    add_task(new_board(tmp_path), "b/t", ITEMS, LINES, kind="choice", open_splits=["val"])
    return tmp_path


def read(root, *splits):
    board = open_board(root)
    truth = read_truth(board, board.task("b/t").on_splits(splits))
    return [json.loads(line.model_dump_json(exclude_unset=True)) for line in truth.lines]


def test_each_side_comes_from_its_own_file(root):
    assert (root / PUBLIC).read_text() == json_lines(LINES[:2])
    assert read(root, "test", "hard") == LINES[2:]
    assert read(root, "hard") == LINES[4:]
    (root / PRIVATE).unlink()
    assert read(root, "val") == LINES[:2]
    with pytest.raises(UserError, match="one side at a time"):
        read(root, "val", "test")


def test_the_private_file_may_repeat_an_open_line_but_not_contradict_it(root):
    (root / PRIVATE).write_text(json_lines(LINES))
    assert read(root, "test") == LINES[2:4]
    (root / PRIVATE).write_text(json_lines([{"id": "val0", "answer": "B"}, *LINES[1:]]))
    with pytest.raises(UserError, match=r"differ on the open items val0\."):
        read(root, "test")


@pytest.mark.parametrize("split", ["val", "test"])
def test_a_newly_opened_split_says_where_its_lines_go(root, split):
    (root / PRIVATE).write_text(json_lines(LINES))
    (root / PUBLIC).unlink()
    with pytest.raises(UserError, match="Move the lines of all items in val to") as error:
        read(root, split)
    assert str(root / PUBLIC) in str(error.value)


def test_a_hidden_line_in_the_public_file_is_a_leak(root):
    (root / PUBLIC).write_text(json_lines(LINES[:3]))
    with pytest.raises(UserError, match="is public, but has the truth of test0,"):
        read(root, "val")


def test_a_scene_that_another_task_publishes_is_not_scored_as_hidden(root):
    item = ITEMS[0] | {"scene": "test-room"}
    add_task(root, "b/other", [item], LINES[:1], kind="choice", open_splits=["val"])
    with pytest.raises(UserError, match="'test-room' is in the open split val of b/other and in"):
        read(root, "test")
