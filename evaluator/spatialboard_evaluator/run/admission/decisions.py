"""Whether a pull request that passes the checks may be merged now."""

from dataclasses import replace
from datetime import datetime

from spatialboard import github
from spatialboard.board.config import Config
from spatialboard.board.folder import Board
from spatialboard.check.trials import Trial
from spatialboard.results.finals import phase_of, read_finals
from spatialboard_evaluator.run.admission.conversations import Conversations
from spatialboard_evaluator.run.admission.merging import TurnedAway
from spatialboard_evaluator.run.admission.open_requests import OpenRequest


def in_time(trial: Trial, talk: Conversations, request: OpenRequest) -> OpenRequest:
    """The request, with an earlier time if one is needed and known. A late bundle is refused."""
    deadlines = _deadlines_passed(trial.board)
    # Even without a bundle, since it may mark its owner's entry.
    if any(request.received >= deadline for deadline in deadlines.values()):
        # No author can set the time at which GitHub started a workflow for the commit.
        path = f"repos/{talk.home}/actions/runs"
        for run in github.every(path, "workflow_runs", head_sha=request.head):
            started = datetime.fromisoformat(run["created_at"])
            request = replace(
                request, received=talk.received(request.number, request.head, started)
            )
    if missed := [
        f"It came after the deadline of {name}, which was {deadlines[name]:%Y-%m-%d %H:%M} UTC. "
        "It can join the live board once the final ranking is published."
        for name in sorted(_benchmarks(trial) & deadlines.keys())
        if request.received >= deadlines[name]
    ]:
        raise TurnedAway(*missed)
    return request


def brings_finalists(trial: Trial) -> bool:
    return bool(_benchmarks(trial) & _deadlines_passed(trial.board).keys())


def _benchmarks(trial: Trial) -> set[str]:
    return {bundle.task.partition("/")[0] for bundle in trial.bundles}


def _deadlines_passed(board: Board) -> dict[str, datetime]:
    """Of the challenges that wait for their final ranking."""
    finals = read_finals(board)
    return {
        name: benchmark.spec.deadline
        for name, benchmark in board.benchmarks.items()
        if benchmark.spec.deadline and phase_of(benchmark, finals) == "closed"
    }


def lacks_approval(config: Config, home: str, request: OpenRequest) -> str | None:
    """Why it waits for a maintainer, if it does."""
    maintainers, latest = config.maintainers, {}
    for review in github.every(f"repos/{home}/pulls/{request.number}/reviews"):
        who = (review["user"] or {}).get("login", "").lower()
        if who in maintainers and review["state"] not in ("COMMENTED", "PENDING"):
            latest[who] = review
    if any(review["state"] == "CHANGES_REQUESTED" for review in latest.values()):
        return "A maintainer has asked for changes, so it waits for their approval."
    # GitHub lets nobody approve their own pull request.
    if config.admission == "all" or request.author in maintainers:
        return None
    if not (approvals := [each for each in latest.values() if each["state"] == "APPROVED"]):
        return "It waits for a maintainer's approval, and is then merged and scored."
    # After a force-push, GitHub may give an earlier approval the new commit's id.
    events = github.every(f"repos/{home}/issues/{request.number}/events")
    rewritten = [each["created_at"] for each in events if each["event"] == "head_ref_force_pushed"]
    if any(
        each["commit_id"] == request.head and each["submitted_at"] > max(rewritten, default="")
        for each in approvals
    ):
        return None
    return "It was pushed after the approval, so it waits for a maintainer to approve it again."
