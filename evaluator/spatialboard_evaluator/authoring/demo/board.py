"""Makes the demo's board by running the real commands, one after another, in this process."""

import contextlib
import io
import os
import shlex
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from spatialboard import atomic
from spatialboard.board.folder import PRIVATE_VARIABLE, Board
from spatialboard.board.submissions import DESCRIPTION
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.authoring.demo.baselines import entries
from spatialboard_evaluator.authoring.demo.baselines.catalogue import BASELINES, Baseline
from spatialboard_evaluator.authoring.demo.captures import write_captures
from spatialboard_evaluator.authoring.demo.folder import demo_folder
from spatialboard_evaluator.authoring.demo.middlebury import add_middlebury
from spatialboard_evaluator.authoring.mint.record import MintRecord, write_record

PRACTICE = "practice"
# Anyone can render the practice scenes, so their seed is not secret. Every demo is the same.
SEED = "0" * 64

# Runs `spatialboard` with these arguments. Returns its exit code, or None for success.
RunCommand = Callable[[list[str]], int | None]


def make_demo(folder: Path, run_command: RunCommand, say: Callable[[str], None]) -> None:
    def command(*arguments: object) -> None:
        words = [*map(str, arguments)]
        words += [] if words[0] == "init" else ["--board", str(folder)]
        # There are too many `pack` commands to show each one.
        if words[0] != "pack":
            say(f"$ spatialboard {shlex.join(words)}")
        _run_quietly(run_command, words)

    with demo_folder(folder), _own_private_folder():
        command("init", folder, "--title", "spatialboard demo", "--maintainer", entries.OWNER)
        board = open_board(folder)
        say("Marking pairs on the Middlebury stereo pair, and rendering the practice rooms ...")
        add_middlebury(board)
        # Captures hold the truth, so they belong on the private side.
        captures = board.private / "captures"
        write_captures(captures)
        write_record(board, PRACTICE, MintRecord(seed=SEED, sorted_frames=True))
        command("mint", captures, "--name", PRACTICE)
        path = open_board(folder).benchmarks[PRACTICE].folder / "benchmark.yml"
        atomic.write(path, path.read_text("utf-8") + "holdout: 0\n")
        board = open_board(folder)
        for baseline in BASELINES:
            say(f"$ spatialboard pack ... --method {baseline.id}")
            _submit(board, baseline, command)
        command("check")
        command("score", "--device", "cpu")
        say("Changing how one task reads a depth at a marker, to show a re-scoring ...")
        _set_sampling(board, "distance-image", "median")
        command("score", "--device", "cpu")
        command("build")


def _submit(board: Board, baseline: Baseline, command: Callable[..., None]) -> None:
    """Answers and matches stay in predictions/ as examples. Maps would take up too much room."""
    atomic.write(board.submissions / baseline.id / DESCRIPTION, entries.submission_text(baseline))
    kept = board.root / "predictions" / baseline.id
    for run in baseline.runs:
        for task, tracks in run.tracks_by_task().items():
            options = ["--task", task, "--method", baseline.id, "--owner", entries.OWNER]
            options += ["--quantity", run.quantity] if run.quantity else []
            with tempfile.TemporaryDirectory() as scratch:
                folder = (Path(scratch) if run.quantity else kept) / task.partition("/")[2]
                path = entries.write_predictions(run.predict, board.task(task), folder)
                for track in tracks:
                    command("pack", path, *options, *(["--track", track] if track else []))


def _set_sampling(board: Board, task: str, sampling: str) -> None:
    path = board.benchmarks[PRACTICE].folder / "benchmark.yml"
    definition = yaml.safe_load(path.read_bytes())
    definition["tasks"][task]["sampling"] = sampling
    atomic.write(path, yaml.safe_dump(definition, sort_keys=False, allow_unicode=True))


def _run_quietly(run_command: RunCommand, words: list[str]) -> None:
    """What the command prints is shown only if it fails."""
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        code = run_command(words)
    if code:
        output.seek(0)
        raise UserError(f"`spatialboard {shlex.join(words)}` failed:", output.read())


@contextlib.contextmanager
def _own_private_folder() -> Iterator[None]:
    """The variable may name a real board's keys and truth, which a demo must never touch."""
    before = os.environ.pop(PRIVATE_VARIABLE, None)
    try:
        yield
    finally:
        if before is not None:
            os.environ[PRIVATE_VARIABLE] = before
