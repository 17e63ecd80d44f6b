"""Where each of a method's bundles stands: scored, waiting, or refused and why."""

from collections import Counter
from typing import Literal, NamedTuple

from spatialboard import limits
from spatialboard.board.submissions import Entry, Method
from spatialboard.board.tasks import Task
from spatialboard.bundles.refusals import EXPLANATIONS
from spatialboard.clock import today
from spatialboard.results.fingerprints import entry_sha256
from spatialboard.results.ledger import Allowance
from spatialboard.results.schema import BundleState
from spatialboard_generator.site import Site

State = Literal["scored", "waiting", "refused"]


class Status(NamedTuple):
    entry: Entry
    # None if the board has no such task and track.
    task: Task | None
    state: State
    why: str = ""
    # When this bundle was first scored, and how many of the method's have been.
    day: str = ""
    tries: int = 0
    # The tries used and allowed in the quota's window, if one applies.
    quota: tuple[int, int] | None = None


def statuses(site: Site) -> dict[str, list[Status]]:
    found: dict[str, list[Status]] = {name: [] for name in site.methods}
    entered: dict[tuple[str, str], list[Entry]] = {}
    for entry in (entry for method in site.methods.values() for entry in method.entries):
        entered.setdefault((entry.task, entry.track), []).append(entry)
    for track in site.every_track():
        task, tries, results = track.ranked.task, track.ledger.tries, track.ranked.results
        allowance = Allowance(site.board.config, task, tries, today())
        counts = Counter(past.method for past in tries)
        for entry in entered.pop((task.id, track.name), []):
            method = site.methods[entry.method]
            stored = results.bundles.get(method.id) if results else None
            state, why = _state(task, method, entry, stored)
            day = track.first_scored.get(method.id, "")
            quota = None
            if method.submission and allowance.applies(owner := method.submission.owner, method.id):
                quota = allowance.used(owner, method.id), allowance.allowed(owner)
            found[method.id].append(Status(entry, task, state, why, day, counts[method.id], quota))
    for entry in (entry for entries in entered.values() for entry in entries):
        why = "This board has no such task and track."
        found[entry.method].append(Status(entry, None, "refused", why))
    return found


def _state(
    task: Task, method: Method, entry: Entry, stored: BundleState | None
) -> tuple[State, str]:
    if method.submission is None:
        return "refused", EXPLANATIONS["bad-submission"]
    if not task.items:
        return "waiting", "The task is closed. The bundle is looked at when it opens."
    if stored is None or stored.reason == "bad-submission":
        return "waiting", "It is scored at the maintainers' next run."
    if stored.sha256 not in (None, entry_sha256(entry, limits.BUNDLE_IN_GIT_BYTES)):
        shown = " The scores here are the earlier one's." * (stored.state == "scored")
        return "waiting", f"A new bundle is scored at the maintainers' next run.{shown}"
    return stored.state, EXPLANATIONS[stored.reason] if stored.reason else ""
