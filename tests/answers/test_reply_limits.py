"""A bundle's replies are limited in all, so that reading them takes a bounded time."""

import pytest

from spatialboard import limits
from spatialboard.bundles.refusals import Refusal
from spatialboard.errors import UserError
from spatialboard.forms.answers.form import AnswerForm, Answers
from spatialboard.opening import open_board
from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.run.lab import QUIZ, edit, lab, scores, states, truth_file


def task_of(root, count):
    items = [{"id": str(at), "split": "test", "options": ["A", "B"]} for at in range(count)]
    truth = [{"id": item["id"], "answer": "A"} for item in items]
    add_task(new_board(root), "quiz/ab", items, truth, kind="choice")
    return open_board(root).task("quiz/ab")


def encoded(task, samples):
    (chunk,) = AnswerForm().encode(task, Answers([(at, samples) for at in range(len(task.items))]))
    return chunk


def decoded(task, chunk):
    return sum(1 for _ in AnswerForm().decode(task, None, lambda _: chunk).replies)


@pytest.mark.parametrize(
    ("samples", "counted"),
    [(["A"] + ["b"] * 63, 630), (["x" * 30] * 21, 630), (["x" * 50_000] * 2, 1200)],
)
def test_packing_and_scoring_stop_at_the_same_count(tmp_path, monkeypatch, samples, counted):
    task = task_of(tmp_path, 3)
    monkeypatch.setattr(limits, "BUNDLE_REPLIES_COUNTED", 3 * counted)
    chunk = encoded(task, samples)
    assert decoded(task, chunk) == 3
    monkeypatch.setattr(limits, "BUNDLE_REPLIES_COUNTED", 3 * counted - 1)
    with pytest.raises(UserError, match="Send fewer samples"):
        encoded(task, samples)
    with pytest.raises(Refusal):
        decoded(task, chunk)


def test_each_item_may_have_one_long_reply(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_REPLIES_COUNTED", 1)
    task = task_of(tmp_path, 3)
    assert decoded(task, encoded(task, ["x" * 50_000])) == 3


def test_the_bytes_are_limited_in_all(tmp_path, monkeypatch):
    task, samples = task_of(tmp_path, 3), ["x" * 50_000]
    chunk = encoded(task, samples)
    monkeypatch.setattr(limits, "BUNDLE_REPLIES_BYTES", 140_000)
    with pytest.raises(UserError, match="in all"):
        encoded(task, samples)
    with pytest.raises(Refusal):
        decoded(task, chunk)


def test_a_reasoning_models_run_takes_under_half_of_each_limit(tmp_path, monkeypatch):
    for name in ("BUNDLE_REPLIES_BYTES", "BUNDLE_REPLIES_COUNTED"):
        monkeypatch.setattr(limits, name, getattr(limits, name) // 2)
    task = task_of(tmp_path, 3000)
    assert decoded(task, encoded(task, ["x" * 50_000])) == 3000


def test_a_scored_bundle_keeps_its_row_under_a_lower_limit(tmp_path, monkeypatch):
    board = lab(tmp_path)
    task, replies = open_board(board).task(QUIZ), [(n, ["Answer: A"] * 3) for n in range(20)]
    submit(board, task, "old", Answers(replies))
    run("score", board=board)
    submit(board, task, "new", Answers(replies))
    monkeypatch.setattr(limits, "BUNDLE_REPLIES_COUNTED", 0)
    monkeypatch.setattr(limits, "REPLY_COUNTS_FOR", (10, 10))
    edit(truth_file(board), '"A"', '"B"')
    run("score", board=board)
    assert (scores(board), states(board)["new"]) == ({"old": 95}, "too-large")
