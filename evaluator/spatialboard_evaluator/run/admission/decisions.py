"""Whether a pull request that passes the checks may be merged now."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from spatialboard import github
from spatialboard.board.folder import Board
from spatialboard.check.trials import Bundle
from spatialboard.results.finals import phase_of, read_finals


def first_seen(home: str, head: str) -> datetime | None:
    """When GitHub first started a workflow for the commit. No author can set that time."""
    runs = github.every(f"repos/{home}/actions/runs", "workflow_runs", head_sha=head)
    return min((datetime.fromisoformat(run["created_at"]) for run in runs), default=None)


def deadlines_missed(board: Board, bundles: Iterable[Bundle], received: datetime) -> list[str]:
    finals = read_finals(board)
    return [
        f"It came after the deadline of {name}, which was {deadline:%Y-%m-%d %H:%M} UTC. It can "
        "join the live board once the final ranking is published."
        for name in sorted({bundle.task.partition("/")[0] for bundle in bundles})
        if phase_of(benchmark := board.benchmarks[name], finals) == "closed"
        if (deadline := benchmark.spec.deadline) and received >= deadline
    ]


def lacks_approval(board: Board, home: str, request: dict[str, Any], author: str) -> str | None:
    """Why it waits for a maintainer, if it does."""
    maintainers, head = board.config.maintainers, request["head"]["sha"]
    latest = {}
    for review in github.every(f"repos/{home}/pulls/{request['number']}/reviews"):
        who = (review["user"] or {}).get("login", "").lower()
        if who in maintainers and review["state"] not in ("COMMENTED", "PENDING"):
            latest[who] = review
    if any(review["state"] == "CHANGES_REQUESTED" for review in latest.values()):
        return "A maintainer has asked for changes, so it waits for their approval."
    approved = {review["commit_id"] for review in latest.values() if review["state"] == "APPROVED"}
    # GitHub lets nobody approve their own pull request.
    if head in approved or board.config.admission == "all" or author in maintainers:
        return None
    if approved:
        return "It was pushed after the approval, so it waits for a maintainer to approve it again."
    return "It waits for a maintainer's approval, and is then merged and scored."
