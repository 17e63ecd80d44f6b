"""Results left behind by a task or track that benchmark.yml no longer has."""

import re
from collections.abc import Iterator
from datetime import date

from spatialboard.board.folder import Board
from spatialboard.board.records import NAME_PATTERN
from spatialboard.results.fingerprints import digest, of_scores
from spatialboard.results.ledger import Change, Ledger
from spatialboard.results.schema import Results
from spatialboard_evaluator.run.changes import moves, recorded
from spatialboard_evaluator.run.repairs import Past


def left_behind(board: Board) -> Iterator[tuple[str, str]]:
    listed = {(task.id, track) for task in board.tasks.values() for track in task.spec.tracks}
    for path in sorted(board.results.glob("*/*/*.json")):
        task, track = f"{path.parts[-3]}/{path.parts[-2]}", path.stem
        # What a link leads to is not ours to delete.
        is_plain = path.resolve() == board.results.resolve() / task / path.name
        if is_plain and (task, track) not in listed and re.fullmatch(NAME_PATTERN, track):
            yield task, track


def last_ledger(past: Past, day: date) -> Ledger:
    """The ledger stays, with the last scores, and with the tries in case the track comes back."""
    if past.results is None:
        return past.ledger
    last = [move for move in moves(past.results, Results(task="", track="")) if not move.slice]
    step = digest(of_scores(past.results.fingerprints), None, last)
    change = Change(day=day.isoformat(), causes=["closed"], step=step, moves=last)
    return past.ledger.model_copy(update={"changes": recorded(past.ledger, change)})
