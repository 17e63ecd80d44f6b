"""Tries, and the ledger that counts them."""

import shutil
from pathlib import Path

import pytest

from spatialboard.results.ledger import Change, Ledger, Move, Try
from spatialboard.results.schema import read_stored, stored_text
from tests.commands import run
from tests.run.lab import (
    TAPE,
    answer,
    configure,
    edit,
    ledger,
    measure,
    scores,
    set_clock,
    states,
    truth_file,
)


@pytest.fixture
def on(board, monkeypatch):
    def score_on(day):
        set_clock(monkeypatch, day, made=board)
        run("score", board=board)
        return states(board)

    return score_on


def test_the_fourth_try_waits_for_thirty_days(board, on):
    for method in "abcd":
        answer(board, method, 10, owner="ada")
    answer(board, "e", 10, owner="eve")
    measure(board, "d", 2.5, owner="ada")
    assert on("2027-01-01") == dict.fromkeys("abce", "scored") | {"d": "quota"}
    assert states(board, TAPE) == {"d": "scored"}
    assert "d" not in scores(board)
    assert on("2027-01-30")["d"] == "quota"
    assert on("2027-01-31")["d"] == "scored"


def test_withdrawing_gives_no_try_back_and_returning_costs_none(board, on):
    configure(board, quota=1)
    answer(board, "a", 10, owner="ada")
    on("2027-01-01")
    shelved = shutil.move(board / "submissions" / "a", board.parent)
    answer(board, "b", 11, owner="ada")
    assert on("2027-01-02") == {"b": "quota"}
    shutil.move(shelved, board / "submissions")
    assert on("2027-01-03") == {"a": "scored", "b": "quota"}


@pytest.mark.parametrize("new_owner", ["eve", "boss", "ADA"])
def test_another_owner_brings_a_method_no_fresh_tries(board, on, new_owner):
    configure(board, quota=2, maintainers=["boss"])
    answer(board, "a", 10, owner="ada")
    on("2027-01-01")
    answer(board, "a", 11, owner=new_owner.lower())
    edit(board / "submissions" / "a" / "submission.yml", new_owner.lower(), new_owner)
    assert on("2027-01-02") == {"a": "scored"}
    answer(board, "a", 12, owner=new_owner.lower())
    assert on("2027-01-03") == {"a": "quota"}


def test_refusals_and_rescoring_are_free(board, on):
    configure(board, quota=1)
    spoiled = answer(board, "a", 10, owner="ada")
    spoiled.write_bytes(spoiled.read_bytes()[:-4] + b"oops")
    answer(board, "b", 10, owner="ada")
    assert on("2027-01-01") == {"a": "does-not-open", "b": "scored"}
    edit(truth_file(board), '"A"', '"B"')
    assert on("2027-01-02")["b"] == "scored"
    assert len(ledger(board)["tries"]) == 1


def test_maintainers_and_open_truth_have_no_quota(board, on):
    configure(board, quota=0, maintainers=["@Boss"])
    answer(board, "a", 10, owner="boss")
    answer(board, "b", 10, owner="ada")
    assert on("2027-01-01") == {"a": "scored", "b": "quota"}
    edit(board / "benchmarks" / "quiz" / "benchmark.yml", "hidden", "open")
    shutil.copy(truth_file(board), board / "benchmarks" / "quiz" / "which")
    assert on("2027-01-01")["b"] == "scored"


@pytest.mark.parametrize(
    ("grant", "state"),
    [
        ({}, "scored"),
        ({"task": "quiz/which", "until": "2027-01-01"}, "scored"),
        ({"task": "tape/image"}, "quota"),
        ({"until": "2026-12-31"}, "quota"),
        ({"owner": "eve"}, "quota"),
    ],
)
def test_a_grant_holds_for_its_owner_task_and_time(board, on, grant, state):
    configure(board, quota={"tries": 0, "grants": [{"owner": "ada", "tries": 1} | grant]})
    answer(board, "a", 10, owner="ada")
    assert on("2027-01-01") == {"a": state}


def test_the_ledgers_format_stays_as_it_is():
    golden = Path(__file__).with_name("golden") / "default.ledger.json"
    moves = [
        Move("test", "", "a", "scored", "accuracy", 50.0, 45.0),
        Move("test", "size=small", "a", "scored", "rank", 2.0, None),
    ]
    expected = Ledger(
        tries=[Try("2027-01-01", "ada", "a", "ab" * 32)],
        changes=[Change(day="2027-02-03", causes=["truth"], step="cd" * 16, moves=moves)],
    )
    assert read_stored(golden, Ledger) == expected
    assert stored_text(expected) == golden.read_text()
