"""What is on the board now: each track's truth, fingerprints and bundles. No torch, no scoring."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from evaluator.run.truth_digest import truth_digest
from evaluator.truth import Truth, read_truth
from spatialboard import limits
from spatialboard.board.folder import Board
from spatialboard.board.submissions import Entry, Method, read_methods
from spatialboard.board.tasks import Task
from spatialboard.bundles import keys
from spatialboard.bundles.refusals import Reason, Refusal
from spatialboard.bundles.sealed import inspect_bundle
from spatialboard.errors import Problems
from spatialboard.results import fingerprints as prints
from spatialboard.results.ledger import Ledger, read_ledger
from spatialboard.results.schema import Results, read_results


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    owner: str | None
    sha256: str | None
    # Set if it is refused without being opened.
    fault: Reason | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    board: Board
    truth: Truth
    track: str
    fingerprints: dict[str, str]
    candidates: list[Candidate]
    architectures: dict[str, str]
    previous: Results | None
    ledger: Ledger

    @property
    def task(self) -> Task:
        return self.truth.task

    @property
    def changed(self) -> list[str]:
        """The fingerprints that differ from those of the stored results."""
        before = self.previous.fingerprints if self.previous else {}
        return [name for name, now in self.fingerprints.items() if before.get(name) != now]

    def cache_key(self, *parts: str | None) -> str:
        return prints.digest([self.fingerprints[name] for name in prints.OF_TERMS], parts)


def plan_board(board: Board) -> list[Plan]:
    """A plan for each track of each open task. A missing or wrong key or truth raises."""
    methods = read_methods(board)
    entered = defaultdict(list)
    for method in methods.values():
        for entry in method.entries:
            entered[entry.task, entry.track].append(entry)
    architectures, key_ids = prints.architectures(methods), keys.public_keys(board)
    plans = []
    with Problems() as problems:
        for task in board.tasks.values():
            with problems.collect():
                if not task.items:
                    continue
                keys.private_key(board, keys.key_id(keys.current_key(board)))
                truth = read_truth(board, task)
                of_truth = {"truth": truth_digest(board, truth)}
                for track in task.spec.tracks:
                    entries = entered[task.id, track]
                    built = {e.method: a for e in entries if (a := architectures.get(e.method))}
                    plans.append(
                        Plan(
                            board,
                            truth,
                            track,
                            of_truth
                            | prints.public_fingerprints(task, track)
                            | {"architectures": prints.digest(built)},
                            [_candidate(e, methods[e.method], task, key_ids) for e in entries],
                            built,
                            read_results(board, task.id, track),
                            read_ledger(board, task.id, track),
                        )
                    )
    return plans


def _candidate(entry: Entry, method: Method, task: Task, key_ids: Collection[str]) -> Candidate:
    if method.submission is None:
        return Candidate(entry, None, None, "bad-submission")
    owner, source = method.submission.owner, entry.source
    if not isinstance(source, Path):
        return Candidate(entry, owner, source.sha256)
    try:
        if source.lstat().st_size > limits.BUNDLE_IN_GIT_BYTES:
            raise Refusal("too-large")
        inspect_bundle(source, entry, owner, task, key_ids)
    except Refusal as refusal:
        return Candidate(entry, owner, None, refusal.reason)
    return Candidate(entry, owner, prints.file_sha256(source))
