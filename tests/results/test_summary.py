import random

import numpy as np
import pytest
from scipy.stats import rankdata

from spatialboard import shipped
from spatialboard.forms.maps.predictions import Patches
from tests.boards import new_board, submit
from tests.commands import cells, run, table
from tests.generator.field import add_distance

TASKS = """\
format: 1
title: B
tasks:
  one: {kind: choice, splits: [a, b]}
  two: {kind: choice, splits: [a]}
"""
SETTINGS = (("one", "a"), ("one", "b"), ("two", "a"))


def summary(board, *arguments):
    found = cells(run("summary", *arguments, "--format", "csv", board=board).out)
    return {
        (key[2].removeprefix("reported:"), key[3]): cell["value"] for key, cell in found.items()
    }


def board_of(root, accuracies):
    folder = new_board(root) / "benchmarks/b"
    folder.mkdir(parents=True)
    (folder / "benchmark.yml").write_text(TASKS)
    (folder / "reported.csv").write_text(
        "task,split,method,metric,value,source\n"
        + "".join(
            f"{task},{split},{method},accuracy,{value},https://x.org\n"
            for method, values in accuracies.items()
            for (task, split), value in zip(SETTINGS, values, strict=True)
            if value is not None
        )
    )
    return root


def test_only_a_method_with_every_task_has_a_score_across_them(tmp_path):
    scores = {"p": (80, 60, 10), "q": (70, 70, 40), "most": (99, 99, None), "half": (99, None, 99)}
    found = summary(board_of(tmp_path, scores), "b")
    # Among p and q, each wins a split of the first task, and q wins the second.
    assert [found[m, "mean_rank"] for m in "qp"] == [1.25, 1.75]
    assert [found[m, "mean_accuracy"] for m in "qp"] == [55, 40]
    assert [found[m, "rank"] for m in "qp"] == [1, 2]
    assert {metric for method, metric in found if method == "most"} == {
        "one.a.accuracy",
        "one.b.accuracy",
    }
    assert ("half", "rank") not in found


@pytest.mark.parametrize("seed", range(3))
def test_mean_ranks_match_scipy_and_ignore_partial_entrants(tmp_path, seed):
    rng = random.Random(seed)
    complete = {f"m{n}": [rng.randrange(5) for _ in SETTINGS] for n in range(8)}
    partial = {f"x{n}": [rng.randrange(5), rng.randrange(5), None] for n in range(8)}
    found = summary(board_of(tmp_path, complete | partial), "b")
    a, b, c = (rankdata([-v[at] for v in complete.values()], "min") for at in range(3))
    assert [found[m, "mean_rank"] for m in complete] == list(((a + b) / 2 + c) / 2)


def test_a_method_that_fails_too_many_items_has_no_figure_in_the_summary(tmp_path):
    root = new_board(tmp_path)
    task = add_distance(root, np.random.default_rng(0), methods=1)
    submit(root, task, "blank", Patches.blank("depth", len(task.items)), track="completion")
    run("score", board=root)
    assert table(root, task.id, "--track", "completion")["normal", "", "blank", "re"]
    methods = {method for method, _ in summary(root, "lab", "--track", "completion")}
    assert methods == {"m0", "sensor", "constant"}


def test_pumpires_four_settings_stand_side_by_side_with_no_score_across():
    found = summary(shipped.ROOT, "pumpire", "--track", "all")
    assert found["mapanything", "video.estimation.normal.re"] == 0.404
    assert found["mapanything", "video.completion.normal.re"] == 0.040
    assert len({metric for _, metric in found}) == 4 * 2
    assert (
        "No method has a place on every task" in run("summary", "pumpire", board=shipped.ROOT).err
    )


def test_unknown_names_get_a_suggestion():
    assert "'pumpire'" in run("summary", "pumpyre", board=shipped.ROOT, expect=1).err
    wrong_track = run("summary", "pumpire", "--track", "estimate", board=shipped.ROOT, expect=1)
    assert "'estimation'" in wrong_track.err
