"""results/B/T/TRACK.ledger.json: when each bundle was first scored, and what has moved since.

It is only ever added to, so withdrawing a method gives its owner no try back.
"""

from collections import Counter
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, Format, Record
from spatialboard.board.tasks import Task
from spatialboard.results.schema import Source, read_stored


class Try(NamedTuple):
    # As YYYY-MM-DD, in UTC.
    day: str
    owner: str
    method: str
    sha256: str


class Move(NamedTuple):
    """A score or a rank that changed. None stands for no value."""

    split: str
    slice: str
    method: str
    source: Source
    metric: str
    before: float | None
    after: float | None


class Change(Record):
    day: str
    # Keys of fingerprints.CAUSES.
    causes: list[str]
    # A digest of the results that were replaced and of those that replaced them.
    step: str
    moves: list[Move]


class Ledger(Record):
    format: Format = FORMAT
    tries: list[Try] = Field(default_factory=list)
    changes: list[Change] = Field(default_factory=list)


def today() -> date:
    return datetime.now(UTC).date()


def ledger_file(board: Board, task: str, track: str) -> Path:
    return board.results / task / f"{track}.ledger.json"


def read_ledger(board: Board, task: str, track: str) -> Ledger:
    return read_stored(ledger_file(board, task, track), Ledger) or Ledger()


def tries_used(board: Board, tries: list[Try], day: date) -> Counter[str]:
    """Each owner's tries within the quota's window that ends on `day`."""
    days = board.config.quota.days
    return Counter(t.owner for t in tries if (day - date.fromisoformat(t.day)).days < days)


def tries_allowed(board: Board, task: Task, owner: str, day: date) -> int | None:
    """The owner's quota on each of the task's tracks. None if no quota applies."""
    if not task.hidden or owner in board.config.maintainers:
        return None
    return board.config.quota.tries + sum(
        grant.tries
        for grant in board.config.quota.grants
        if grant.owner == owner and grant.task in (None, task.id) and day <= (grant.until or day)
    )
