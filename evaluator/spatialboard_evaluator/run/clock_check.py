"""Tries and deadlines rest on this machine's clock, so it must agree with what came before."""

import contextlib
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from spatialboard import atomic, clock
from spatialboard.board.folder import Board
from spatialboard.errors import UserError
from spatialboard.results.ledger import Ledger

_DAY, _YEAR = timedelta(1), timedelta(366)


def checked_day(board: Board, ledgers: Collection[Ledger], trusted: bool) -> date:
    """Today, unless that is before the last run or over a year after it."""
    today = clock.today()
    days = [past.day for ledger in ledgers for past in ledger.tries]
    days += (change.day for ledger in ledgers for change in ledger.changes)
    recorded = [date.fromisoformat(max(days))] if days else []
    with contextlib.suppress(OSError, ValueError):
        recorded.append(date.fromisoformat(_last_run(board).read_text()))
    # Before the first run, only the key's file tells what the date has been.
    written = max(path.stat().st_mtime for path in (board.private / "keys").glob("*.pem"))
    keyed = datetime.fromtimestamp(written, UTC).date()
    last = max(recorded, default=keyed)
    if trusted:
        return today
    if not last - (_DAY if recorded else _YEAR) <= today <= max(last, keyed) + _YEAR:
        raise UserError(
            f"This machine's clock says {today}, but the board was last at work on {last}. A wrong "
            "date would block owners or give them free tries, so nothing was changed. Set the "
            f"clock. If {today} is right, run `spatialboard score --trust-clock` once; tries with "
            "a later date then count from today."
        )
    return max([today, *recorded])


def redated(ledger: Ledger, day: date) -> Ledger:
    """With nothing later than the day."""
    last = day.isoformat()
    tries = [past._replace(day=min(past.day, last)) for past in ledger.tries]
    changes = [past.model_copy(update={"day": min(past.day, last)}) for past in ledger.changes]
    return ledger.model_copy(update={"tries": tries, "changes": changes})


def record_run(board: Board, day: date) -> None:
    atomic.write(_last_run(board), day.isoformat())


def _last_run(board: Board) -> Path:
    return board.cache / "last-run.txt"
