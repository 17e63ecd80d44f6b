"""Results left behind by a task or track that has been closed or removed."""

import re
import shutil
from collections.abc import Collection
from datetime import date

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.records import NAME_PATTERN
from spatialboard.results.fingerprints import digest
from spatialboard.results.ledger import Change, Ledger, ledger_file, read_ledger
from spatialboard.results.schema import Results, read_results, results_file, stored_text
from spatialboard_evaluator.run.changes import moves, recorded


def left_behind(board: Board, live: Collection[tuple[str, str]]) -> list[tuple[Results, Ledger]]:
    found = []
    for path in sorted(board.results.glob("*/*/*.json")):
        task, track = f"{path.parts[-3]}/{path.parts[-2]}", path.stem
        if (task, track) in live or not re.fullmatch(NAME_PATTERN, track):
            continue
        # What a link leads to is not ours to delete.
        if path.resolve() != board.results.resolve() / task / path.name:
            continue
        if results := read_results(board, task, track):
            here = results.model_copy(update={"task": task, "track": track})
            found.append((here, read_ledger(board, task, track)))
    return found


def retire(board: Board, results: Results, ledger: Ledger, day: date) -> None:
    """The ledger stays, with the last scores, and with the tries in case the track opens again."""
    task, track = results.task, results.track
    last = [move for move in moves(results, Results(task=task, track=track)) if not move.slice]
    step = digest(results.fingerprints, None, last)
    change = Change(day=day.isoformat(), causes=["closed"], step=step, moves=last)
    kept = Ledger(tries=ledger.tries, changes=recorded(ledger, change))
    atomic.write(ledger_file(board, task, track), stored_text(kept))
    shutil.rmtree(board.cache / task / track, ignore_errors=True)
    results_file(board, task, track).unlink()
