"""A changed formula, label or setting re-scores what it affects, and nothing else."""

import shutil

import numpy as np
import pytest

from spatialboard import shipped
from spatialboard.forms.maps.predictions import Maps
from spatialboard_evaluator.scorers import true_maps
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from tests.boards import snapshot, submit
from tests.commands import run
from tests.run.lab import (
    QUIZ,
    TAPE,
    answer,
    edit,
    flat_frame,
    ledger,
    measure,
    python,
    room,
    scores,
    truth_file,
)


@pytest.fixture
def board(board):
    answer(board, "one", 1)
    answer(board, "none", 0)
    measure(board, "far", 2.5)
    run("score", board=board)
    return board


def test_one_label_rescores_its_task_and_a_dry_run_shows_each_move_first(board):
    before = snapshot(board / "results")
    edit(truth_file(board), '"A"', '"B"')
    dry = run("score", "--dry-run", board=board)
    assert snapshot(board / "results") == before
    assert dry.err.startswith("quiz/which (default): bundles to score: 2\nScoring with ")
    assert dry.out.splitlines() == [
        "quiz/which (default): the truth changed",
        "  test, none: accuracy 0.00 → 5.00, rank 2 → 1",
        "  test, one: accuracy 5.00 → 0.00, rank 1 → 2",
    ]

    assert run("score", board=board).out == dry.out
    after = snapshot(board / "results")
    assert {name for name in after if after[name] != before[name]} == {
        f"{QUIZ}/default.json",
        f"{QUIZ}/default.ledger.json",
    }
    [change] = ledger(board)["changes"]
    assert change["causes"] == ["truth"]
    assert ["test", "", "one", "scored", "accuracy", 5, 0] in change["moves"]
    assert ["test", "", "one", "scored", "rank", 1, 2] in change["moves"]
    assert len(ledger(board)["tries"]) == 2


def test_a_kinds_version_rescores_just_that_kind_and_a_comment_nothing(board, tmp_path):
    copy = shutil.copytree(shipped.ROOT / "spatialboard", tmp_path / "source" / "spatialboard")

    def score():
        code = "import sys\nfrom spatialboard.cli import main\nmain(sys.argv[1:])"
        return python(code, "score", "--board", board, cwd=copy.parent)

    for file in copy.rglob("*.py"):
        file.write_text(f"{file.read_text()}# A remark.\n")
    assert score().stdout == ""

    edit(copy / "metrics" / "distance.py", ") / frames.measured", ") / frames.predicted")
    edit(copy / "kinds" / "distance.py", "version=", "version=1 + ")
    before, bundles = snapshot(board / "results" / QUIZ), snapshot(board / "submissions")
    done = score()
    assert "tape/image (default): bundles to score: 1\n" in done.stderr and QUIZ not in done.stderr
    assert "a metric or the code behind it changed" in done.stdout
    assert "far: re 0.250 → 0.200" in done.stdout
    assert scores(board, TAPE, "re") == {"far": 0.2}
    assert snapshot(board / "results" / QUIZ) == before
    assert snapshot(board / "submissions") == bundles

    # To the unedited code, which builds the site, those results are now out of date.
    run("build", board=board)
    pages = {t: next(board.glob(f"site/**/{t}/index.html")).read_text() for t in (QUIZ, TAPE)}
    assert [t for t in pages if "a metric or the code behind it changed" in pages[t]] == [TAPE]


def test_one_pixel_of_a_true_map_rescores_its_task(board):
    task, wall = room(board)
    submit(board, task, "flat", Maps("depth", lambda _: flat_frame(2)))
    run("score", board=board)
    wall.touch()
    assert run("score", board=board).out == ""
    depth = np.load(wall)
    depth[0, 0] = 1
    np.save(wall, depth)
    done = run("score", board=board)
    assert done.err.splitlines()[:-1] == ["room/depth (default): bundles to score: 1"]
    assert done.out.startswith("room/depth (default): the truth changed")


def test_a_setting_rescores_and_a_title_does_not(board):
    path = board / "benchmarks" / "tape" / "benchmark.yml"
    edit(path, "    kind: distance\n", "    kind: distance\n    title: Tapes\n")
    assert run("score", board=board).out == ""
    edit(path, "    title: Tapes\n", "    constant_guess: 0.8\n")
    out = run("score", board=board).out
    assert out.startswith("tape/image (default): the task's scoring settings changed")
    assert "re 0.250 → 1.000" in out


def test_a_broken_formula_takes_no_row_away(board, monkeypatch):
    before = snapshot(board / "results")
    edit(truth_file(board), '"A"', '"B"')
    monkeypatch.setattr(ChoiceScorer, "given", lambda *_: 1 / 0)
    err = run("score", board=board, expect=1).err
    assert "ZeroDivisionError in tests.run.test_rescoring, line" in err
    assert snapshot(board / "results") == before


def test_rescoring_twenty_methods_reads_each_true_map_once(board, monkeypatch):
    task, wall = room(board)
    for n in range(20):
        submit(board, task, f"wall{n}", Maps("depth", lambda _, n=n: flat_frame(2 + n)))
    run("score", board=board)
    np.save(wall, flat_frame(3).values)
    opened, read = [], true_maps.read_depth
    monkeypatch.setattr(true_maps, "read_depth", lambda *a, **k: opened.append(1) or read(*a, **k))
    assert "bundles to score: 20" in run("score", board=board).err
    assert len(opened) == len(task.items)
