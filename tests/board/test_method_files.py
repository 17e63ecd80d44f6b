"""One method's folder, whatever it holds or is called, never stops the others."""

import pytest

from tests.boards import add_task
from tests.commands import run, table
from tests.run.lab import QUIZ, answer, lab, states

CHAIN = ",".join(f"&a{n + 1} {'[' * 28}*a{n}{']' * 28}" for n in range(70))
SWOLLEN = {
    "long text": f"description: &a {'x' * 30000}\ntraining_data: [{'*a,' * 10000}]",
    "many lists": f"training_data: [&a [{'[],' * 9000}], {'*a,' * 9}]",
    "deep lists": f"training_data: [&a0 [x], {CHAIN}]",
}


@pytest.fixture
def board(tmp_path):
    root = lab(tmp_path / "board")
    answer(root, "good", 10)
    return root


def describe(board, text):
    path = answer(board, "other", 12).with_name("submission.yml")
    path.write_text(path.read_text() + text)


@pytest.mark.parametrize("name", SWOLLEN)
def test_aliases_cannot_swell_a_description(board, name):
    describe(board, SWOLLEN[name])
    assert "other/submission.yml" in run("check", board=board, expect=1).err
    run("score", board=board)
    assert states(board) == {"good": "scored", "other": "bad-submission"}
    assert table(board, QUIZ)["test", "", "good", "accuracy"]["value"] == 50


def test_a_modest_alias_is_fine(board):
    describe(board, f"description: &a {'x' * 20000}\nprompt: *a")
    run("check", board=board)


@pytest.mark.parametrize("name", ["aux", "AUX.v2", "com1", "Nul"])
def test_a_method_that_windows_cannot_hold_is_refused_but_still_scored(board, name, tmp_path):
    (tmp_path / "a.csv").write_text("id,answer\nq00,A")
    words = ("--task", QUIZ, "--method", name, "--owner", "o", "--missing", "wrong")
    assert "Windows reserves" in run("pack", tmp_path / "a.csv", *words, board=board, expect=1).err
    answer(board, name, 12, owner="o")
    answer(board, "auxiliary", 12)
    said = run("check", board=board, expect=1).err
    assert f"submissions/{name}: Windows reserves" in said and "auxiliary" not in said
    run("score", board=board)
    assert states(board)[name] == "scored"


@pytest.mark.parametrize(("task", "track"), [("aux/t", "a"), ("b/aux", "a"), ("b/t", "aux")])
def test_so_is_a_benchmark_task_or_track(board, task, track, tmp_path):
    item = {"id": "1", "split": "s", "options": ["A", "B"]}
    add_task(board, task, [item], [{"id": "1", "answer": "A"}], kind="choice", tracks=[track])
    (tmp_path / "a.csv").write_text("id,options,answer\n1,A|B,A")
    for words in (["check"], ["import", "table", tmp_path / "a.csv", "--task", task]):
        assert "Windows reserves the name 'aux'" in run(*words, board=board, expect=1).err
    run("score", board=board)
