"""`score`: plan, reconcile every track, and only then write."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from filelock import FileLock, Timeout

from spatialboard import atomic
from spatialboard.board.editions import Cause
from spatialboard.board.folder import Board
from spatialboard.clock import today
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard.results.fingerprints import CAUSES
from spatialboard.results.item_history import Ruling, history_file
from spatialboard.results.ledger import ledger_file
from spatialboard.results.schema import results_file, stored_text
from spatialboard_evaluator.run import changes, closed_tracks
from spatialboard_evaluator.run.failures import BoardChanged, discreetly
from spatialboard_evaluator.run.plan import Say, plan_board
from spatialboard_evaluator.run.reconcile import Reconciler
from spatialboard_evaluator.run.workers import Workers, work_folder

_RESTARTS = 3
_RECORDED: dict[Cause, str] = {
    "first": "its items are recorded",
    "restored": "its items are as they were before",
    "reworded": "its options are reworded, and earlier bundles still count",
    "correction": "its items are corrected, and earlier bundles still count",
    "new-questions": "its items ask new questions, and earlier bundles no longer count",
    "replaced": "its items are replaced, and earlier bundles no longer count",
}


@dataclass(frozen=True)
class ScoreOptions:
    workers: Workers
    dry: bool
    say: Say
    # By task: what the maintainer says of the change to its items.
    rulings: Mapping[str, Ruling]


class RunSummary(NamedTuple):
    # What moved.
    lines: list[str]
    # For each task that was left as it is: what a maintainer must decide.
    undecided: list[str]


@contextmanager
def only_run(board: Board) -> Iterator[None]:
    """The system frees the lock of a process that is killed."""
    lock = FileLock(board.prepare_private() / "score.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another `score` is running with {board.private}. It does all that is outstanding."
        ) from None
    try:
        shutil.rmtree(work_folder(board), ignore_errors=True)
        yield
    finally:
        lock.release()


def score_board(board: Board, run: ScoreOptions) -> RunSummary:
    """Brings results/ up to date."""
    with discreetly():
        for _ in range(_RESTARTS):
            with contextlib.suppress(BoardChanged):
                return _score(board, run)
            run.say("A bundle changed in mid-run. Starting again; what is scored is kept.")
            board = open_board(board.root, board.private)
        return _score(board, run)


def _score(board: Board, run: ScoreOptions) -> RunSummary:
    day, (plans, held) = today(), plan_board(board, run.say, run.rulings)
    tasks = {*held, *(plan.task for plan in plans)}
    leftovers = closed_tracks.left_behind(board, {(t.id, k) for t in tasks for k in t.spec.tracks})
    reconcilers = [Reconciler(plan, run.workers, day, run.say) for plan in plans]
    lines: list[str] = []
    files = {}
    # These are written first, so that no score is public without the ruling behind it.
    revised = []
    for task, plan in {plan.task: plan for plan in plans}.items():
        last = _RECORDED[plan.history.revisions[-1].cause]
        if plan.revised:
            files[history_file(board, task)] = stored_text(plan.history)
            revised.append(f"{task.id}: {last}")
        elif task.id in run.rulings:
            run.say(f"{task.id}: --{run.rulings[task.id]} changes nothing. Last time: {last}.")
    for reconciler in reconcilers:
        plan, outcome = reconciler.plan, reconciler.run()
        if outcome.results == plan.previous:
            continue
        moved = changes.moves(plan.previous, outcome.results)
        lines += changes.report(outcome, moved)
        # No score may be public without its try, so the ledger goes first.
        ledger = changes.next_ledger(outcome, moved, day)
        files[ledger_file(board, plan.task.id, plan.track)] = stored_text(ledger)
        files[results_file(board, plan.task.id, plan.track)] = stored_text(outcome.results)
    lines += (f"{old.task} ({old.track}): {CAUSES['closed']}" for old, _ in leftovers)
    if run.rulings or not lines:
        lines += revised
    summary = RunSummary(lines, list(held.values()))
    if run.dry:
        return summary

    atomic.sweep(board.results)
    for path, text in files.items():
        atomic.write(path, text)
    for results, ledger in leftovers:
        closed_tracks.retire(board, results, ledger, day)
    for reconciler in reconcilers:
        reconciler.tidy()
    return summary
