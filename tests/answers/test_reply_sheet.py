"""A researcher sees how each reply was read, before anything is sealed."""

import csv
import json

import pytest

from tests.boards import add_task, new_board, snapshot
from tests.commands import run

REPLIES = {"a": ["Answer: B", "A", "B"], "-b": '=HYPERLINK("x")', "c": "\t+1\r\n@é, \ud83d"}


@pytest.fixture
def board(tmp_path):
    items = [{"id": name, "split": "test", "options": ["A", "B"]} for name in (*REPLIES, "d")]
    truth = [{"id": item["id"], "answer": "B"} for item in items]
    add_task(root := new_board(tmp_path / "board"), "a/b", items, truth, kind="choice")
    (tmp_path / "in.json").write_text(json.dumps(REPLIES))
    return root


@pytest.mark.parametrize("command", [["pack", "--dry-run"], ["evaluate"]])
def test_each_reply_is_written_as_text_and_nothing_is_sealed(board, tmp_path, command):
    before, sheet = snapshot(board), tmp_path / "read.csv"
    words = [tmp_path / "in.json", "--task", "a/b", "--missing=wrong", "--replies-to", sheet]
    for _ in range(2):
        run(*command, *words, board=board)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(r["id"], r["item_read_as"], r["read_as"], r["reply"]) for r in rows] == [
        ("a", "B", "B", "Answer: B"),
        ("a", "B", "A", "A"),
        ("a", "B", "B", "B"),
        ("'-b", "", "", '\'=HYPERLINK("x")'),
        ("c", "", "", "'\t+1\r\n@é, ?"),
        ("d", "", "", ""),
    ]
    assert [row["rule"] for row in rows[:4]] == ["statement", "label", "label", "no rule"]
    assert snapshot(board) == before


def test_it_replaces_no_input_and_no_other_file(board, tmp_path):
    def pack(source, sheet, expect):
        words = ["--task", "a/b", "--dry-run", "--missing=wrong", "--replies-to", tmp_path / sheet]
        run("pack", tmp_path / source, *words, board=board, expect=expect)

    (tmp_path / "out").mkdir()
    (tmp_path / "out/in.csv").write_text("id,answer\na,B\n")
    pack("out", "read.csv", 0)
    before = snapshot(tmp_path)
    for source, sheet in [
        ("out/in.csv", "out/../out/in.csv"),
        ("in.json", "out/in.csv"),
        ("in.json", "in.json"),
        ("read.csv", "read.csv"),
        ("out", "out/new.csv"),
    ]:
        pack(source, sheet, 1)
    assert snapshot(tmp_path) == before
