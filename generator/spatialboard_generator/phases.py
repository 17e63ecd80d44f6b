"""A challenge's phases over time. No page reads the clock; phases.js picks the reader's phase."""

from datetime import UTC, datetime
from typing import NamedTuple

from spatialboard.board.tasks import Benchmark
from spatialboard.results.finals import Final, Phase, phase_of

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Stretch(NamedTuple):
    phase: Phase
    # None where it has no such end.
    start: datetime | None
    end: datetime | None


def timeline(benchmark: Benchmark, finals: list[Final]) -> list[Stretch]:
    """Empty for a benchmark that is no challenge. One stretch alone holds whenever it is read."""
    # The day of a final ranking has certainly come.
    latest = max((final.day for final in finals), default="")
    dates = (benchmark.spec.start, benchmark.spec.deadline)
    passed = [turn for turn in dates if turn and str(turn.date()) < latest]
    turns = [turn for turn in dates if turn and turn not in passed]
    return [
        Stretch(phase, start, end)
        for start, end in zip([None, *turns], [*turns, None], strict=True)
        if (phase := phase_of(benchmark, finals, start or max(passed, default=_LONG_AGO)))
    ]
