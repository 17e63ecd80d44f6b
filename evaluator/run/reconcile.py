"""Works out what one track's results and ledger should be, doing only what is outstanding."""

from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import date

from evaluator.run.cache import Cache
from evaluator.run.execute import Examiner
from evaluator.run.plan import Candidate, Plan
from evaluator.terms import Terms
from spatialboard.bundles.refusals import PASSING, Reason
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import OF_TERMS
from spatialboard.results.ledger import Allowance, Try
from spatialboard.results.schema import BundleState, Results

# Reasons that are found by opening a bundle, and hold for as long as it and the code are the same.
_FOUND_INSIDE = {"does-not-open", "bad-content", "too-large"}


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    results: Results
    tries: list[Try]


class Reconciler:
    def __init__(self, plan: Plan, device: str, executor: Executor, day: date) -> None:
        self.plan, self.executor, self.day = plan, executor, day
        self.examiner = Examiner(plan.board, plan.truth, plan.track, device)
        self.cache = Cache(plan.board.private / "cache" / plan.task.id / plan.track)
        self.candidates = {candidate.entry.method: candidate for candidate in plan.candidates}
        self.before = plan.previous.bundles if plan.previous else {}
        self.tries = list(plan.ledger.tries)
        # By method: None once it is scored, else why not.
        self.verdicts: dict[str, Reason | None] = {}

    def run(self) -> Outcome:
        self.settle_bundles()
        plan, states = self.plan, {method: self.state(method) for method in self.candidates}
        results = plan.previous
        if results is None or plan.changed or _scored(states) != _scored(self.before):
            results = self.statistics(list(_scored(states)))
            self.cache.keep_only([self.key(self.candidates[method]) for method in _scored(states)])
        update = {"fingerprints": plan.fingerprints, "bundles": states}
        return Outcome(plan, results.model_copy(update=update), self.tries)

    def settle_bundles(self) -> None:
        rescoring = any(name in OF_TERMS for name in self.plan.changed)
        tried = {(t.method, t.sha256) for t in self.tries}
        again: list[Candidate] = []
        new: list[Candidate] = []
        for method, candidate in self.candidates.items():
            earlier = None if rescoring else self.earlier(candidate)
            if candidate.fault:
                self.verdicts[method] = candidate.fault
            elif earlier and (earlier.state == "scored" or earlier.reason in _FOUND_INSIDE):
                self.verdicts[method] = earlier.reason
            else:
                (again if (method, candidate.sha256) in tried else new).append(candidate)
        self.examine(again)
        # A refused bundle costs no try, so it may make room for another: go in rounds.
        while admitted := self.within_quota(new):
            self.examine(admitted)
            for candidate in admitted:
                method, owner, sha256 = candidate.entry.method, candidate.owner, candidate.sha256
                if self.verdicts[method] is None and owner and sha256:
                    self.tries.append(Try(self.day.isoformat(), owner, method, sha256))
            new = [candidate for candidate in new if candidate.entry.method not in self.verdicts]
        self.verdicts |= {candidate.entry.method: "quota" for candidate in new}

    def earlier(self, candidate: Candidate) -> BundleState | None:
        """The stored state, if it is of this very bundle."""
        state = self.before.get(candidate.entry.method)
        same = state and (state.sha256, state.owner) == (candidate.sha256, candidate.owner)
        return state if same else None

    def within_quota(self, candidates: list[Candidate]) -> list[Candidate]:
        left = Allowance(self.plan.board.config, self.plan.task, self.tries, self.day)
        return [c for c in candidates if c.owner and left.admit(c.owner, c.entry.method)]

    def key(self, candidate: Candidate) -> str:
        return self.plan.cache_key(candidate.entry.method, candidate.owner, candidate.sha256)

    def examine(self, candidates: list[Candidate]) -> None:
        self.verdicts |= {candidate.entry.method: None for candidate in candidates}
        missing = [candidate for candidate in candidates if not self.cache.has(self.key(candidate))]
        found = self.executor.map(self.examiner.examine, missing) if missing else ()
        for candidate, terms in zip(missing, found, strict=True):
            if not isinstance(terms, str):
                self.cache.put(self.key(candidate), terms)
            elif terms == "failed" and (was := self.earlier(candidate)) and was.state == "scored":
                raise self.cannot_rescore(candidate)
            else:
                self.verdicts[candidate.entry.method] = terms

    def cannot_rescore(self, candidate: Candidate) -> UserError:
        return UserError(
            f"{candidate.entry.method} was scored on {self.plan.task.id} before, and scoring it "
            "again failed, so no result was changed. If a metric was edited, `spatialboard "
            "evaluate` on any predictions for the task shows the fault."
        )

    def load(self, method: str) -> Terms:
        candidate = self.candidates[method]
        if (terms := self.cache.get(self.key(candidate))) is None:
            self.cache.path(self.key(candidate)).unlink(missing_ok=True)
            self.examine([candidate])
            terms = self.cache.get(self.key(candidate))
        if terms is None:
            raise self.cannot_rescore(candidate)
        return terms

    def statistics(self, methods: list[str]) -> Results:
        from evaluator.disclosure import publish
        from evaluator.statistics.track import assess

        plan, references = self.plan, self.examiner.scorer.references()
        self.examine([self.candidates[method] for method in methods])
        return publish(
            assess(plan.truth, plan.track, methods, self.load, references, plan.architectures)
        )

    def state(self, method: str) -> BundleState:
        candidate, reason = self.candidates[method], self.verdicts[method]
        return BundleState(
            state="scored" if reason is None else "waiting" if reason in PASSING else "refused",
            reason=reason,
            owner=candidate.owner,
            sha256=candidate.sha256,
        )


def _scored(states: dict[str, BundleState]) -> dict[str, str | None]:
    return {method: state.sha256 for method, state in states.items() if state.state == "scored"}
