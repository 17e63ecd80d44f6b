"""Old answers are never scored against a new question, unless it is only a correction."""

import hashlib
import json
import random
import shutil

import pytest

from spatialboard.board.items import json_lines
from spatialboard.bundles import envelope
from spatialboard.kinds import sealing
from tests.boards import add_task, snapshot
from tests.commands import run
from tests.run.lab import QUIZ, TAPE, answer, edit, measure, scores, states

START = {"question": "Which side?", "images": ["a.jpg"], "options": {"A": "left", "B": "right"}}
SWAPPED = {"A": "right", "B": "left"}


def ask(board, **fields):
    """Gives the first item these fields, and its first wording otherwise."""
    path = board / "benchmarks" / QUIZ / "items.jsonl"
    first, *rest = map(json.loads, path.read_text().splitlines())
    path.write_text(json_lines([first | START | fields, *rest]))


def answer_as_released(board, method):
    """With a header that has only the items fingerprint."""

    def header(*, shown, options, **fields):
        return envelope.Header(**fields)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sealing, "Header", header)
        assert b'"shown"' not in answer(board, method, 10).read_bytes()


def history(board):
    return board / "results" / QUIZ / "items.history"


@pytest.fixture
def board(board):
    """With a scored and a waiting bundle, in each form of the header."""
    ask(board)
    answer(board, "new", 10)
    answer_as_released(board, "old")
    run("score", board=board)
    answer(board, "new-waiting", 10)
    answer_as_released(board, "old-waiting")
    return board


def assert_all(board, state):
    assert list(states(board).values()) == [state] * 4


@pytest.mark.parametrize(
    "change",
    [
        {"question": "Which side is empty?"},
        {"images": ["b.jpg"]},
        {"options": {"A": "on the right", "B": "to the left"}},
    ],
)
@pytest.mark.parametrize(
    ("ruling", "state"), [("correction", "scored"), ("new-questions", "stale-items")]
)
def test_a_changed_question_stops_until_the_maintainer_decides(board, change, ruling, state):
    ask(board, **change)
    before = snapshot(board / "results")
    for command in ("score", "check"):
        said = run(command, board=board, expect=1).err
        assert "new, new-waiting, old and 1 more" in said and f"--{ruling} {QUIZ}" in said
    run("score", "--dry-run", "--correction", QUIZ, board=board)
    assert snapshot(board / "results") == before

    assert "earlier bundles" in run("score", f"--{ruling}", QUIZ, board=board).out
    assert_all(board, state)
    assert [r[1] for r in json.loads(history(board).read_text())["revisions"]] == ["first", ruling]
    shutil.rmtree(board / ".private/cache")
    assert run("score", board=board).out == ""
    answer(board, "new", 12)
    run("score", board=board)
    assert scores(board)["new"] == 60
    shutil.rmtree(board / ".private")
    run("check", board=board, expect=int(state != "scored"))


def test_rewording_keeps_bundles_though_it_changes_the_order_of_the_texts(board):
    ask(board, options={"A": "to the left", "B": "right"})
    run("check", board=board)
    run("score", board=board)
    assert_all(board, "scored")


def test_a_swap_is_no_correction_and_undoing_it_brings_the_bundles_back(board):
    ask(board, options=SWAPPED)
    for _ in range(2):
        run("score", "--correction", QUIZ, board=board)
        assert_all(board, "stale-items")
    ask(board)
    run("score", board=board)
    assert_all(board, "scored")


def test_a_waiting_task_holds_up_no_other(board):
    ask(board, question="Which side is empty?")
    measure(board, "ruler", 2)
    before = snapshot(board / "results" / QUIZ)
    said = run("score", board=board, expect=1)
    assert "ruler: scored" in said.out and "not an open track" not in said.err
    assert states(board, TAPE) == {"ruler": "scored"}
    assert snapshot(board / "results" / QUIZ) == before


def test_a_prompt_is_the_question_of_items_that_have_none(board):
    edit(board / "benchmarks/quiz/benchmark.yml", "kind:", "prompt: Which is wrong?\n    kind:")
    assert f"--correction {QUIZ}" in run("score", board=board, expect=1).err
    run("score", "--correction", QUIZ, board=board)
    assert_all(board, "scored")


def test_the_last_edit_can_be_judged_again(board):
    ask(board, options={"A": "above", "B": "below"})
    run("score", board=board)
    assert_all(board, "scored")
    for ruling, state in [("new-questions", "stale-items"), ("correction", "scored")] * 2:
        run("score", f"--{ruling}", QUIZ, board=board)
        assert_all(board, state)
        assert run("score", f"--{ruling}", QUIZ, board=board).out == ""


@pytest.mark.parametrize(("ruling", "kept"), [("correction", 5), ("new-questions", 4)])
def test_going_back_to_a_question_drops_no_later_bundle_unasked(board, ruling, kept):
    ask(board, question="Which sdie?")
    run("score", "--new-questions", QUIZ, board=board)
    answer(board, "later", 10)
    ask(board)
    assert "bundles of later" in run("score", board=board, expect=1).err
    run("score", f"--{ruling}", QUIZ, board=board)
    assert len(scores(board)) == kept and ("later" in scores(board)) == (kept == 5)


def test_a_bundle_is_stale_even_if_the_task_was_never_scored(board):
    shutil.rmtree(board / "results")
    ask(board, question="Which side is empty?")
    run("score", board=board)
    assert states(board)["new"] == "stale-items"


def test_results_without_a_history_show_that_the_items_were_edited(board):
    history(board).unlink()
    ask(board, question="Which side is empty?")
    assert "old, old-waiting" in run("score", board=board, expect=1).err
    run("score", "--correction", QUIZ, board=board)
    assert states(board)["old"] == "scored"


@pytest.mark.parametrize("seed", range(3))
def test_a_bundle_counts_just_while_only_harmless_edits_follow_it(board, seed):
    rng, fields, valid = random.Random(seed), dict(START), set(states(board))
    valid |= {"new-waiting", "old-waiting"}
    for step in range(8):
        a, b = fields["options"].values()
        change, words, harmless = rng.choice(
            [
                ({"options": {"A": f"{rng.choice('az')} {a}", "B": b}}, [], True),
                ({"options": {"A": b, "B": a}, "width": step + 1}, [], False),
                ({"question": f"{step}?"}, ["--correction", QUIZ], True),
                ({"question": f"{step}?"}, ["--new-questions", QUIZ], False),
            ]
        )
        ask(board, **(fields := fields | change))
        answer(board, f"m{step}", 10)
        valid = (valid if harmless else set()) | {f"m{step}"}
        run("score", *words, board=board)
        assert set(scores(board)) == valid


def test_the_digests_that_bundles_store_keep_their_recipe(board):
    items = [{"id": "1", "split": "s"} | START | {"question": "Ou\u0300?"}]
    task = add_task(board, "b/t", items, [{"id": "1", "answer": "A"}], kind="choice")
    texts = ('[["Où?",["a.jpg"],null]]', '[[["A","left"],["B","right"]]]')
    assert task.wording[1:] == tuple(hashlib.sha256(t.encode()).hexdigest()[:32] for t in texts)
