"""`score`: plan, reconcile every track, and only then write."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from filelock import FileLock, Timeout

from evaluator.run import changes
from evaluator.run.plan import plan_board
from evaluator.run.reconcile import Reconciler
from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.errors import UserError
from spatialboard.results.ledger import ledger_file, today
from spatialboard.results.schema import results_file, stored_text


@contextmanager
def only_run(board: Board) -> Iterator[None]:
    lock = FileLock(board.prepare_private() / "score.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another `score` is running with {board.private}. It does all that is outstanding."
        ) from None
    try:
        yield
    finally:
        lock.release()


def score_board(board: Board, device: str, executor: Executor, *, dry_run: bool) -> list[str]:
    """Brings results/ up to date, and returns the lines that say what moved."""
    day = today()
    outcomes = [Reconciler(plan, device, executor, day).run() for plan in plan_board(board)]
    lines: list[str] = []
    if not dry_run:
        atomic.sweep(board.results)
    for outcome in outcomes:
        plan = outcome.plan
        if outcome.results == plan.previous:
            continue
        moved = changes.moves(plan.previous, outcome.results)
        lines += changes.report(outcome, moved)
        if not dry_run:
            # No score may be public without its try, so the ledger goes first.
            ledger = changes.next_ledger(outcome, moved, day)
            atomic.write(ledger_file(board, plan.task.id, plan.track), stored_text(ledger))
            atomic.write(
                results_file(board, plan.task.id, plan.track), stored_text(outcome.results)
            )
    return lines
