"""Chooses one entry per owner for a track's final ranking, and scores it on the final part."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from spatialboard.board.submissions import Entry, Method, RemoteBundle
from spatialboard.bundles.refusals import EXPLANATIONS, PASSING
from spatialboard.errors import UserError
from spatialboard_evaluator.run.arrivals import FindHistory
from spatialboard_evaluator.run.bundle_scorer import BundleScorer
from spatialboard_evaluator.run.cache import Cache
from spatialboard_evaluator.run.deadline import Entered
from spatialboard_evaluator.run.failures import NotScored
from spatialboard_evaluator.run.kept_bundles import kept_entry
from spatialboard_evaluator.run.plan import Candidate, TrackPlan, inspected
from spatialboard_evaluator.run.workers import Workers
from spatialboard_evaluator.terms import Terms
from spatialboard_evaluator.truth import Truth


@dataclass
class Finalists:
    plan: TrackPlan
    final: Truth
    workers: Workers
    # The board's methods as they are now.
    methods: Mapping[str, Method]
    history: FindHistory
    chosen: dict[str, Entered] = field(default_factory=dict)
    # By method, why it is not in the ranking.
    left_out: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        plan = self.plan
        pieces, device = {"final": self.final}, self.workers.device
        self.examiner = BundleScorer.of(plan.of_task, pieces, plan.track, device)
        self.cache = Cache(plan.board.cache / plan.task.id / f"{plan.track}.final")
        self.of_truth = plan.of_task.truth.fingerprint_of(self.final)

    def choose(self, entries: list[Entered]) -> None:
        """The marked entry counts, or else the latest. If that is refused, the next one does."""
        queues: dict[str, list[Entered]] = defaultdict(list)
        for entered in sorted(entries, key=lambda entered: entered.marked):
            if why := self._excluded(entered):
                self.left_out[entered.method] = why
            else:
                queues[entered.owner].append(entered)
        while queues:
            tried = {queue[-1].method: queue.pop() for queue in queues.values()}
            self.left_out |= dict(self._refusals(list(tried.values())))
            for method, entered in tried.items():
                if method not in self.left_out:
                    self.chosen[method] = entered
                    how = "marked" if entered.marked else "latest"
                    others = (other.method for other in queues.pop(entered.owner))
                    self.left_out |= dict.fromkeys(others, f"its owner's {how} entry is {method}")
            queues = {owner: queue for owner, queue in queues.items() if queue}
        for candidate in self.plan.candidates:
            if candidate.method not in {*self.chosen, *self.left_out}:
                self.left_out[candidate.method] = candidate.fault or "it was not in on time"

    def _excluded(self, entered: Entered) -> str | None:
        config, benchmark = self.plan.board.config, self.plan.task.benchmark.name
        if excluded := config.excludes(benchmark, entered.method, entered.owner):
            return excluded[0]
        return None if entered.method in self.methods else "withdrawn"

    def _refusals(self, entries: list[Entered]) -> Iterator[tuple[str, str]]:
        candidates = [self._candidate(e) for e in entries if not self.cache.has(self._key(e))]
        by_method = {entered.method: entered for entered in entries}
        yield from ((c.method, f"refused ({c.fault})") for c in candidates if c.fault)
        opening = [candidate for candidate in candidates if not candidate.fault]
        for candidate, verdict in self.workers.examine(self.examiner, opening):
            if not isinstance(verdict, NotScored):
                self.cache.put(self._key(by_method[candidate.method]), verdict)
            elif verdict.reason not in PASSING:
                yield candidate.method, f"refused ({verdict.reason})"
            else:
                raise self._unscored(
                    candidate.method, verdict.detail or EXPLANATIONS[verdict.reason]
                )

    def _candidate(self, entered: Entered) -> Candidate:
        task, track, method, owner, sha256, url, _ = entered
        tried = any(past.sha256 == sha256 for past in self.plan.past.ledger.tries)
        remote = Entry(
            method, task, track, RemoteBundle(task=task, track=track, url=url, sha256=sha256)
        )
        # Its owner may have moved it to another address since.
        now = (c.entry for c in self.plan.candidates if (c.method, c.sha256) == (method, sha256))
        entry = next(now, None) or kept_entry(self.plan.board, remote, sha256, self.history)
        if entry is None and not url:
            raise self._unscored(method, "It has been replaced, and no copy of it is here")
        return replace(inspected(self.plan.of_task, entry or remote, owner), scored_before=tried)

    def _key(self, entered: Entered) -> str:
        return self.plan.cache_key(self.of_truth, entered.method, entered.owner, entered.sha256)

    def load(self, method: str) -> Terms:
        if (terms := self.cache.get(key := self._key(self.chosen[method]))) is None:
            (self.cache.folder / key).unlink(missing_ok=True)
            raise self._unscored(method, "Its scores in the cache were damaged, and are deleted")
        return terms

    def _unscored(self, method: str, why: str) -> UserError:
        return UserError(
            f"{self.plan.name}: the entry {method} could not be scored, so nothing was published. "
            f"{why.partition('. ')[0].rstrip('.')}. Run `finalize` again once that is mended. To "
            "go on without the entry, disqualify it in board.yml."
        )
