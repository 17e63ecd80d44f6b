"""Holds new bundles to a challenge's dates."""

from dataclasses import dataclass
from functools import cached_property

from spatialboard.board.tasks import Benchmark
from spatialboard.bundles.refusals import Reason
from spatialboard.results.finals import Phase
from spatialboard_evaluator.run.arrivals import FindHistory
from spatialboard_evaluator.run.deadline import (
    Deadline,
    Ledgers,
    deadline_file,
    settle,
    with_later_merges,
)
from spatialboard_evaluator.run.plan import Candidate
from spatialboard_evaluator.run.seals import Seals


@dataclass(frozen=True)
class ChallengeState:
    benchmark: Benchmark
    phase: Phase | None
    maintainers: tuple[str, ...]
    # Set once `closes` has passed.
    deadline: Deadline | None

    @cached_property
    def on_time(self) -> set[str]:
        """By SHA-256. A bundle is bound to its method and track, so no other can claim it."""
        return {entered.sha256 for entered in self.deadline.entries} if self.deadline else set()

    def timing(self, candidate: Candidate) -> Reason | None:
        # Organisers put up their baselines before a challenge opens.
        if self.phase == "upcoming" and candidate.owner not in self.maintainers:
            return "early"
        return "late" if self.phase == "closed" and candidate.sha256 not in self.on_time else None


def challenge_of(
    seals: Seals,
    benchmark: Benchmark,
    phase: Phase | None,
    history: FindHistory,
    ledgers: Ledgers,
) -> tuple[ChallengeState, bool]:
    """And whether the record of its deadline is new, and has to be written."""
    board, closes = seals.board, benchmark.spec.closes
    deadline, is_new = None, False
    if closes and phase in ("closed", "finished"):
        path = deadline_file(board, benchmark.name)
        condition, deadline = seals.read(path, Deadline)
        if condition == "altered":
            deadline = seals.last_published(path, Deadline)
        if deadline is None or deadline.closes != closes.isoformat():
            deadline, condition = settle(board, benchmark, history(), ledgers), "missing"
        stored, deadline = deadline, with_later_merges(board, benchmark, history(), deadline)
        is_new = condition != "intact" or deadline is not stored
    return ChallengeState(benchmark, phase, board.config.maintainers, deadline), is_new
