"""Works out what one track's results and ledger should be, doing only what is outstanding."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from spatialboard.board.submissions import BUNDLE_SUFFIX
from spatialboard.bundles.refusals import PASSING, Reason
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import OF_TERMS
from spatialboard.results.ledger import Allowance, Try
from spatialboard.results.schema import BundleState, Results
from spatialboard_evaluator.run.cache import Cache, keep_only
from spatialboard_evaluator.run.failures import NotScored, whereabouts
from spatialboard_evaluator.run.fetch import downloads_folder, kept_file
from spatialboard_evaluator.run.plan import Candidate, Say, TrackPlan
from spatialboard_evaluator.run.workers import BundleScorer, Verdict, Workers
from spatialboard_evaluator.terms import Terms

# Reasons that are found by opening a file, and hold for as long as it and the code are the same.
_FOUND_INSIDE = {"does-not-open", "bad-content", "too-large", "wrong-form"}


@dataclass(frozen=True)
class Outcome:
    plan: TrackPlan
    results: Results
    tries: list[Try]


class Reconciler:
    def __init__(self, plan: TrackPlan, workers: Workers, day: date, say: Say) -> None:
        self.plan, self.workers, self.day, self.say = plan, workers, day, say
        self.examiner = BundleScorer(
            plan.board,
            plan.key_ids,
            plan.history,
            plan.truth,
            plan.track,
            workers.device,
            plan.fingerprints,
        )
        self.cache = Cache(plan.board.cache / plan.task.id / plan.track)
        self.candidates = {candidate.entry.method: candidate for candidate in plan.candidates}
        self.before = plan.previous.bundles if plan.previous else {}
        # By method: None once it is scored, else why not.
        self.verdicts: dict[str, Reason | None] = {}
        self.admitted: list[Candidate] = []
        self.claims = Counter(c.sha256 for c in plan.candidates)
        self.claims.update(t.sha256 for t in plan.ledger.tries)

    def run(self) -> Outcome:
        self.settle_bundles()
        plan, results = self.plan, self.plan.previous
        was = {m: state.sha256 for m, state in self.before.items() if state.state == "scored"}
        if results is None or plan.changed or {c.method: c.sha256 for c in self.scored()} != was:
            self.examine(self.scored())
            results = self.statistics()
        states = {method: self.state(candidate) for method, candidate in self.candidates.items()}
        update = {"fingerprints": plan.fingerprints, "bundles": states}
        return Outcome(plan, results.model_copy(update=update), self.tries())

    def scored(self) -> list[Candidate]:
        return [c for method, c in self.candidates.items() if self.verdicts[method] is None]

    def tries(self) -> list[Try]:
        return self.plan.ledger.tries + [
            Try(self.day.isoformat(), c.owner, c.method, c.sha256)
            for c in self.admitted
            if self.verdicts[c.method] is None and c.owner and c.sha256
        ]

    def settle_bundles(self) -> None:
        rescoring = any(name in OF_TERMS for name in self.plan.changed)
        tried = {(t.method, t.sha256) for t in self.plan.ledger.tries}
        again: list[Candidate] = []
        new: list[Candidate] = []
        for method, candidate in self.candidates.items():
            if reason := candidate.fault or self.known_refusal(candidate, rescoring):
                self.verdicts[method] = reason
            elif self.was_scored(candidate) and not rescoring:
                self.verdicts[method] = None
            elif self.was_scored(candidate) or (method, candidate.sha256) in tried:
                again.append(candidate)
            else:
                new.append(candidate)
        self.examine(again)
        # A refused bundle costs no try, so it may make room for another: go in rounds.
        while new:
            left = Allowance(self.plan.board.config, self.plan.task, self.tries(), self.day)
            if not (admitted := [c for c in new if c.owner and left.admit(c.owner, c.method)]):
                break
            self.examine(admitted)
            self.admitted += admitted
            new = [candidate for candidate in new if candidate.method not in self.verdicts]
        self.verdicts |= {candidate.method: "quota" for candidate in new}

    def earlier(self, candidate: Candidate) -> BundleState | None:
        """The stored state, if it is of this very bundle."""
        state = self.before.get(candidate.method)
        same = state and (state.sha256, state.owner) == (candidate.sha256, candidate.owner)
        return state if same else None

    def was_scored(self, candidate: Candidate) -> bool:
        return (state := self.earlier(candidate)) is not None and state.state == "scored"

    def known_refusal(self, candidate: Candidate, rescoring: bool) -> Reason | None:
        if not isinstance(candidate.entry.source, Path):
            return self.cache.refusal(self.link_key(candidate))
        state = None if rescoring else self.earlier(candidate)
        return state.reason if state and state.reason in _FOUND_INSIDE else None

    def key(self, candidate: Candidate) -> str:
        return self.plan.cache_key(candidate.method, candidate.owner, candidate.sha256)

    def link_key(self, candidate: Candidate) -> str:
        """Covers all that could turn a refused download into a good one."""
        config = self.plan.board.config
        rules = (config.hosts, config.downloads.mib, self.plan.key_ids)
        return self.plan.cache_key(self.key(candidate), repr(candidate.entry.source), rules)

    def examine(self, candidates: list[Candidate]) -> None:
        self.verdicts |= {candidate.method: None for candidate in candidates}
        if missing := [c for c in candidates if not self.cache.has(self.key(c))]:
            self.say(f"{self.plan.name}: bundles to score: {len(missing)}")
        for candidate, verdict in self.work_out(missing):
            if isinstance(verdict, NotScored):
                self.set_aside(candidate, verdict)

    def work_out(self, candidates: list[Candidate]) -> Iterator[tuple[Candidate, Verdict]]:
        marked = [replace(each, scored_before=self.was_scored(each)) for each in candidates]
        for candidate, verdict in self.workers.examine(self.examiner, marked):
            if not isinstance(verdict, NotScored):
                self.cache.put(self.key(candidate), verdict)
            yield candidate, verdict

    def set_aside(self, candidate: Candidate, verdict: NotScored) -> None:
        # It has been scored before, so the fault is not its own, and its row must not vanish.
        if verdict.reason == "failed" and self.was_scored(candidate):
            raise self.cannot_rescore(candidate, verdict)
        if verdict.detail:
            self.say(f"{self.plan.name}: scoring {candidate.method} failed: {verdict.detail}.")
        self.verdicts[candidate.method] = verdict.reason
        if not isinstance(source := candidate.entry.source, Path) and verdict.reason not in PASSING:
            self.cache.put_refusal(self.link_key(candidate), verdict.reason)
            # At once, so that refused files cannot fill the disk. But anyone can name another's.
            if self.claims[source.sha256] == 1:
                kept_file(self.plan.board, source).unlink(missing_ok=True)

    def cannot_rescore(self, candidate: Candidate, verdict: NotScored) -> UserError:
        return UserError(
            f"{self.plan.name}: {candidate.method} was scored before, and scoring it again failed "
            f"({verdict.detail or verdict.reason}), so no result was changed. If a metric was "
            "edited, `spatialboard evaluate` on any predictions for the task shows the fault."
        )

    def load(self, method: str) -> Terms:
        candidate = self.candidates[method]
        if (terms := self.cache.get(self.key(candidate))) is not None:
            return terms
        [(_, verdict)] = self.work_out([candidate])
        if isinstance(verdict, NotScored):
            raise self.cannot_rescore(candidate, verdict)
        return verdict

    def statistics(self) -> Results:
        """If they fail, newcomers that make them fail are set aside. Any other failure raises."""
        from spatialboard_evaluator.disclosure import publish
        from spatialboard_evaluator.statistics.track import assess

        plan, references = self.plan, self.examiner.references()

        def attempt(candidates: list[Candidate]) -> Results | Exception:
            methods = [candidate.method for candidate in candidates]
            try:
                return publish(
                    assess(
                        plan.truth, plan.track, methods, self.load, references, plan.architectures
                    )
                )
            except (UserError, OSError):
                raise
            except Exception as error:
                return error

        found = attempt(self.scored())
        if isinstance(found, Exception) and isinstance(attempt([]), Results):
            for candidate in self.scored():
                if not self.was_scored(candidate) and isinstance(
                    alone := attempt([candidate]), Exception
                ):
                    self.set_aside(candidate, NotScored("failed", whereabouts(alone)))
            found = attempt(self.scored())
        if isinstance(found, Exception):
            raise found
        return found

    def state(self, candidate: Candidate) -> BundleState:
        reason = self.verdicts[candidate.method]
        return BundleState(
            state="scored" if reason is None else "waiting" if reason in PASSING else "refused",
            reason=reason,
            owner=candidate.owner,
            sha256=candidate.sha256,
        )

    def tidy(self) -> None:
        """Drops from the private folder what no later run can need."""
        plan, live = self.plan, [c for c in self.plan.candidates if c.sha256]
        links = [c for c in live if not isinstance(c.entry.source, Path)]
        keep_only(self.cache.folder, {*map(self.key, live), *map(self.link_key, links)})
        wanted = {t.sha256 for t in self.tries()}
        wanted |= {c.sha256 or "" for c in links if self.verdicts[c.method] in (None, *PASSING)}
        folder = downloads_folder(plan.board, plan.task.id, plan.track)
        keep_only(folder, {sha256 + BUNDLE_SUFFIX for sha256 in wanted})
