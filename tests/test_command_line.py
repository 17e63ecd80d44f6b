"""What holds for every command, seen from a process of its own."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.scoring import unit_items, unit_patches, unit_truth

READING = ["maps", "--task", "b/t", "--quantity", "depth"]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Also a researcher's repository, with modules named like two of ours."""
    root, items = new_board(tmp_path_factory.mktemp("commands")), unit_items(scenes=10, frames=2)
    tracks = {"default": {"intrinsics": "given"}}
    task = add_task(root, "b/t", items, unit_truth(items, [1] * 20), kind="distance", tracks=tracks)
    submit(root, task, "m", unit_patches([1.5] * 20))
    run("score", board=root)
    for item in items:
        (root / "maps" / item["id"]).parent.mkdir(parents=True, exist_ok=True)
        np.save(root / "maps" / f"{item['id']}.npy", np.full((12, 16), 1.25, np.float32))
    for name in ("evaluator", "generator"):
        (root / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    return root


def started(board, *words):
    """The command's output, and the top-level modules that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "spatialboard", *words]
    without_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=board, env=without_gpu, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy(board):
    printed, imported = started(board, "--help")
    assert "score" in printed and "typer" in imported
    assert not imported & {"numpy", "pydantic", "torch", "rich"}


@pytest.mark.parametrize(
    "words",
    [
        ["score"],
        ["check"],
        ["table", "b/t"],
        ["items", "b/t"],
        ["build"],
        ["pack", *READING, "--method", "new", "--owner", "a"],
    ],
    ids=lambda words: words[0],
)
def test_commands_that_score_nothing_import_no_torch_or_compiler(board, words):
    _, imported = started(board, *words)
    assert "pydantic" in imported and not imported & {"torch", "numba", "llvmlite"}


def test_evaluate_works_beside_a_researchers_own_evaluator(board):
    printed, imported = started(board, "evaluate", *READING, "--format", "csv")
    assert "yours,scored,re,0.25000000" in printed
    assert not imported & {"torch", "numba", "llvmlite"}


def test_scoring_on_the_cpu_imports_no_torch(board, tmp_path):
    fresh = shutil.copytree(
        board, tmp_path / "b", ignore=shutil.ignore_patterns("results", "cache")
    )
    printed, imported = started(fresh, "score")
    assert "m: scored" in printed and "torch" not in imported


def test_no_module_imports_torch_by_itself():
    program = (
        "import importlib, pkgutil, sys, spatialboard_evaluator as package\n"
        "for module in pkgutil.walk_packages(package.__path__, 'spatialboard_evaluator.'):\n"
        "    importlib.import_module(module.name)\n"
        "print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "spatialboard_evaluator.authoring.mint.views" in imported and "torch" not in imported


def test_mistakes_exit_1_and_wrong_usage_2(board, tmp_path):
    assert "is not a board" in run("table", "b/t", board=tmp_path, expect=1).err
    assert "--format" in run("table", "b/t", "--format", "pdf", board=board, expect=2).err
