"""A board with one finished challenge, `cup`, and one whose deadline is still to come, `open`."""

import numpy as np
import pytest
import yaml

from spatialboard.forms.answers.form import Answers
from spatialboard.opening import open_board
from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.generator.field import HOSTILE, add_distance
from tests.run.lab import configure, set_clock

REASON = "Read the <b>labels</b> <img src=x onerror=ran=1> {{ 7*7 }} `twice`."
SIZES = {"val": 30, "test": 200, "tiny": 12}
FINAL = "finals/cup/spring/"


def declare(root, benchmark, **settings):
    path = root / "benchmarks" / benchmark / "benchmark.yml"
    declared = yaml.safe_load(path.read_text()) | settings
    path.write_text(yaml.safe_dump(declared, sort_keys=False))


def add_quiz(root, name, holdout=None):
    """Every answer is A. Unless nothing is held out, the first 80 of `test` are live."""
    items = [
        {"id": f"{split[:2]}{n}", "split": split, "options": list("ABCD")}
        for split, size in SIZES.items()
        for n in range(size)
    ]
    truth = [{"id": item["id"], "answer": "A"} for item in items]
    for item, line in zip(items, truth, strict=True):
        if item["split"] == "test" and holdout != 0:
            line["part"] = "live" if int(item["id"][2:]) < 80 else "final"
    add_task(root, name, items, truth, kind="choice", open_splits=["val"], holdout=holdout)


def enter(root, method, live, final, val=15, task="cup/quiz", **about):
    """With so many right of the 80 live, the 120 final and the 30 open questions."""
    right = [(val, 30), (live, 80), (final, 120), (final // 10, 12)]
    given = "".join("A" * count + "B" * (size - count) for count, size in right)
    replies = Answers([(at, [letter]) for at, letter in enumerate(given)])
    return submit(root, open_board(root).task(task), method, replies, **about)


def make_challenge(root):
    new_board(root, title="Cup board", url="https://example.org/board/", quota=2)
    add_quiz(root, "cup/quiz")
    add_quiz(root, "open/quiz")
    add_distance(root, np.random.default_rng(3), 3, "cup/tape")
    declare(root, "cup", title="The {Cup", opens="2026-02-01", closes="2026-03-01", holdout=None)
    declare(root, "open", title="Open", opens="2026-02-15", closes="2026-06-30")
    enter(root, "prober", 80, 30, val=30, name="Prober")
    enter(root, "m0", 60, 96, name="Simulated 0")
    enter(root, "m1", 50, 72, name="Simulated 1")
    enter(root, "hostile", 40, 66, **HOSTILE)
    enter(root, "cheat", 72, 90, name="Cheat", owner="eve")
    enter(root, "crammer", 20, 30, val=30, task="open/quiz")
    enter(root, "m0", 60, 90, task="open/quiz", name="Simulated 0")
    with pytest.MonkeyPatch.context() as patch:
        set_clock(patch, "2026-02-20T09:00", root)
        run("score", board=root)
        enter(root, "tardy", 44, 60, name="Tardy")
        set_clock(patch, "2026-03-03T09:00")
        run("finalize", "cup", "--name", "spring", "--on-time", "tardy", board=root)
        configure(root, disqualified=[{"method": "cheat", "reason": REASON}])
        run("score", board=root)
    return root
