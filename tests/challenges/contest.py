"""A quiz of forty questions with a held-out part. Every answer is A."""

import json

import yaml

from spatialboard.opening import open_board
from tests.boards import add_task, new_board, submit
from tests.commands import run, table
from tests.scoring import answers

CUP, COUNT = "cup/quiz", 40
IDS = [f"q{n:02}" for n in range(COUNT)]


def contest(root, **config):
    new_board(root, maintainers=["boss"], **config)
    set_questions(root, IDS)
    return root


def set_questions(root, ids, task=CUP, **truth):
    items = [{"id": name, "split": "test", "options": ["A", "B"]} for name in ids]
    lines = [{"id": name, "answer": "A", **truth} for name in ids]
    return add_task(root, task, items, lines, kind="choice", holdout=None)


def define(root, benchmark="cup", **fields):
    path = root / "benchmarks" / benchmark / "benchmark.yml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | fields))


def enter(root, method, right, **details):
    """Submits answers that are right on just these ids."""
    task = open_board(root).task(CUP)
    replies = answers(["A" if item.id in right else "B" for item in task.items])
    return submit(root, task, method, replies, **details)


def drawn(root, part, benchmark="cup"):
    """The ids, or the scenes, in a part."""
    units = json.loads((root / ".private/truth" / benchmark / "parts.json").read_text())["units"]
    return sorted(unit.partition(" ")[2] for unit, its in units.items() if its == part)


def finalize(root, name="round-1", *options, benchmark="cup", **how):
    return run("finalize", benchmark, "--name", name, *options, board=root, **how)


def column(root, metric="accuracy", *options, task=CUP):
    cells = table(root, task, *options)
    return {
        key[2]: cell["value"]
        for key, cell in cells.items()
        if key[3] == metric and key[2] != "chance"
    }


def final_column(root, metric="accuracy", name="round-1", task=CUP):
    return column(root, metric, "--final", name, task=task)
