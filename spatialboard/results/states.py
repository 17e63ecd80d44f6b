"""Which state of the board a table came from, so that a copy of it can be traced."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spatialboard.board.config import CONFIG_FILE
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.results.fingerprints import digest
from spatialboard.results.leaderboard import Leaderboard
from spatialboard.results.ledger import Ledger, read_ledger

_DIGITS = 12


class BoardState(NamedTuple):
    # Of the published numbers alone. A results file also holds digests of the hidden truth.
    digest: str
    # When `score` last changed them, or when they were frozen. None if all are cited from papers.
    day: str | None
    commit: str | None
    # The name of the final ranking, if they are one.
    final: str | None = None

    def __str__(self) -> str:
        what = f"final ranking {self.final}" if self.final else f"scores {self.digest}"
        day = f" of {self.day}" if self.day else ""
        return what + day + (f" at commit {self.commit[:_DIGITS]}" if self.commit else "")


def commit_of(board: Board) -> str | None:
    """None unless the board is committed. It may merely lie inside another project's checkout."""
    found = Git(board.root).ask("rev-parse", "HEAD", f"HEAD:./{CONFIG_FILE}")
    return found.split()[0] if found else None


def numbers_digest(ranked: Leaderboard) -> str:
    tables = [*ranked.overall.values(), *(t for levels in ranked.sliced.values() for t in levels)]
    numbers = [(t.split, t.slice, [(row.key, row.scores) for row in t.rows]) for t in tables]
    return digest(ranked.task.id, ranked.track, numbers, ranked.analyses)[:_DIGITS]


def track_state(ranked: Leaderboard, ledger: Ledger, commit: str | None) -> BoardState:
    days = [*(past.day for past in ledger.tries), *(change.day for change in ledger.changes)]
    return BoardState(numbers_digest(ranked), max(days, default=None), commit)


def joined(states: Sequence[BoardState]) -> BoardState:
    """The state of several tracks of one board, or of one final ranking, together."""
    if len(states) == 1:
        return states[0]
    day = max((state.day for state in states if state.day), default=None)
    return states[0]._replace(digest=digest(sorted(s.digest for s in states))[:_DIGITS], day=day)


def read_state(board: Board, boards: Iterable[Leaderboard]) -> BoardState:
    commit = commit_of(board)
    return joined([track_state(b, read_ledger(board, b.task.id, b.track), commit) for b in boards])
