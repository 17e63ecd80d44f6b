"""Makes the demo's board by running the real commands, one after another, in this process."""

import contextlib
import io
import os
import shlex
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import typer
import yaml

from spatialboard import atomic
from spatialboard.board.folder import PRIVATE_VARIABLE, Board, open_board
from spatialboard.board.submissions import DESCRIPTION
from spatialboard.cli import app
from spatialboard.cli.options import say
from spatialboard.errors import UserError
from spatialboard_evaluator.authoring.demo.baselines.catalogue import (
    BASELINES,
    Baseline,
    BaselineRun,
)
from spatialboard_evaluator.authoring.demo.baselines.entries import (
    OWNER,
    submission_text,
    write_predictions,
)
from spatialboard_evaluator.authoring.demo.captures import write_captures
from spatialboard_evaluator.authoring.demo.folder import demo_folder
from spatialboard_evaluator.authoring.demo.middlebury import add_middlebury
from spatialboard_evaluator.authoring.mint.record import Minted, write_record

PRACTICE = "practice"
# Anyone can render the practice scenes, so their seed need be no secret, and every demo is alike.
SEED = "0" * 64


def make_demo(folder: Path) -> None:
    with demo_folder(folder), _own_private_folder():
        _fill(folder)


def _fill(folder: Path) -> None:
    _command(folder, "init", folder, "--title", "spatialboard demo", "--maintainer", OWNER)
    board = open_board(folder)
    say("Drawing marked pairs on the Middlebury stereo pair, and rendering the practice rooms ...")
    add_middlebury(board)
    # Captures hold the truth, so they belong on the private side.
    captures = board.private / "captures"
    write_captures(captures)
    write_record(board, PRACTICE, Minted(seed=SEED))
    _command(folder, "mint", captures, "--name", PRACTICE)
    board = open_board(folder)
    for baseline in BASELINES:
        _enter(board, baseline)
    _command(folder, "check")
    _command(folder, "score", "--device", "cpu")
    say("Changing how one task reads a depth at a marker, to show a re-scoring ...")
    _set_sampling(board, "distance-image", "median")
    _command(folder, "score", "--device", "cpu")
    _command(folder, "build")


def _enter(board: Board, baseline: Baseline) -> None:
    atomic.write(board.submissions / baseline.id / DESCRIPTION, submission_text(baseline))
    say(f"$ spatialboard pack ... --method {baseline.id}")
    for run in baseline.runs:
        for task in dict.fromkeys(target.partition(":")[0] for target in run.targets):
            _pack(board, baseline, run, task)


def _pack(board: Board, baseline: Baseline, run: BaselineRun, task: str) -> None:
    """Answers and matches stay in predictions/ as examples. Maps would take up too much room."""
    with tempfile.TemporaryDirectory() as scratch:
        kept = board.root / "predictions" / baseline.id
        folder = (Path(scratch) if run.quantity else kept) / task.partition("/")[2]
        path = write_predictions(run.predict, board.task(task), folder)
        for name, _, track in (target.partition(":") for target in run.targets):
            if name == task:
                options = ["--task", task, "--method", baseline.id, "--owner", OWNER]
                options += ["--track", track] if track else []
                options += ["--quantity", run.quantity] if run.quantity else []
                _command(board.root, "pack", path, *options, echo=False)


def _set_sampling(board: Board, task: str, sampling: str) -> None:
    path = board.benchmarks[PRACTICE].folder / "benchmark.yml"
    definition = yaml.safe_load(path.read_bytes())
    definition["tasks"][task]["sampling"] = sampling
    atomic.write(path, yaml.safe_dump(definition, sort_keys=False, allow_unicode=True))


def _command(board: Path, *arguments: object, echo: bool = True) -> None:
    """Runs a command on the board. What it prints is shown only if it fails."""
    words = [*map(str, arguments), *([] if arguments[0] == "init" else ["--board", str(board)])]
    if echo:
        say(f"$ spatialboard {shlex.join(words)}")
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        code = _program().main(words, "spatialboard", standalone_mode=False)
    if code:
        output.seek(0)
        raise UserError(f"`spatialboard {shlex.join(words)}` failed:", output.read())


@cache
def _program() -> Any:
    return typer.main.get_command(app)


@contextlib.contextmanager
def _own_private_folder() -> Iterator[None]:
    """The variable may name a real board's keys and truth, which a demo must never touch."""
    before = os.environ.pop(PRIVATE_VARIABLE, None)
    try:
        yield
    finally:
        if before is not None:
            os.environ[PRIVATE_VARIABLE] = before
