"""Checks a method, pushes it to a branch of its own, and opens or updates the pull request.

Each step first looks at what is already there, so the command can be run again after any failure.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

from spatialboard import github, limits
from spatialboard.board.folder import Board
from spatialboard.board.git import GitError
from spatialboard.board.submissions import Method, check_method_id, read_methods, read_submission
from spatialboard.check.trials import Scratch, Trial
from spatialboard.errors import UserError, suggestion
from spatialboard.packing.outlook import outlook
from spatialboard.packing.submitting import local_folder, manual_steps
from spatialboard.sending import large_bundles
from spatialboard.sending.proposal import Proposal, Withdrawal
from spatialboard.sending.sender import Sender, logged_in

# A new fork takes a while to appear. Seconds to wait before each further look.
FORK_PAUSES = (2.0, 5.0, 15.0, 40.0)
_ADMISSION = {
    "approved": "It is merged once a maintainer approves it. A comment there gives the outcome.",
    "all": "It is merged at the board's next run. A comment there gives the outcome.",
    "manual": "It takes effect after a maintainer merges it.",
}


def send(
    board: Board,
    name: str | None,
    review: Callable[[str], bool],
    say: Callable[[str], None],
    withdraw: bool = False,
) -> str | None:
    """Returns the pull request's address. `review` is given the plan, and says whether to go on."""
    methods = read_methods(board)
    if withdraw and name is None:
        raise UserError("Name the method to withdraw, as in `send METHOD --withdraw`.")
    if not withdraw and name is not None and name not in methods:
        raise UserError(f"submissions/ has no method {name!r}. {suggestion(name, methods)}")
    try:
        sender = logged_in(board)
    except github.NoLogin as error:
        by_hand = f"Delete submissions/{name} in a pull request."
        steps = by_hand if withdraw else _manual_steps(board, name, methods)
        raise UserError(f"{error} Nothing was sent. {steps}") from None
    if sender.git.ask("rev-parse", "--verify", "HEAD") is None:
        address = sender.upstream["clone_url"]
        raise UserError(f"{sender.git.folder}: is not a clone. Run `git clone {address}`.")
    proposal = (
        _withdrawal(board, sender, name)
        if withdraw and name
        else _news(board, sender, name, methods)
    )
    trying = proposal.commit(sender.likely_fork)
    trial = proposal.scratch.trial(proposal.base, trying, sender.login, [proposal.method])
    if trial.faults:
        faults = (fault.text for fault in trial.faults)
        raise UserError(f"The board would refuse {proposal.method}:", *faults)
    for bundle in proposal.large:
        large_bundles.require_fit(bundle, trial.board)
    if not review("".join(f"{line}\n" for line in _plan(proposal, trial))):
        return None
    address = _deliver(proposal, trial, say)
    say(_ADMISSION[trial.board.config.admission])
    return address


def _manual_steps(board: Board, name: str | None, methods: dict[str, Method]) -> str:
    named = [method for method in methods.values() if name in (None, method.id)]
    if len(named) != 1:
        return manual_steps(board, "METHOD", "its owner", [])
    [method] = named
    uploads = [(b.task, b.track, b.path) for b in large_bundles.waiting_bundles(board, method.id)]
    owner = method.submission.owner if method.submission else "its owner"
    return manual_steps(board, method.id, owner, uploads)


def _scratch(board: Board, sender: Sender) -> Scratch:
    return Scratch(sender.git, local_folder(board) / "trial")


def _withdrawal(board: Board, sender: Sender, name: str) -> Proposal:
    withdrawal = Withdrawal(
        board, sender, check_method_id(name), _scratch(board, sender), *sender.fetch()
    )
    if not withdrawal.is_news():
        raise UserError(
            f"{sender.home} has no method {name!r}. If its pull request is still open, close that."
        )
    return withdrawal


def _news(board: Board, sender: Sender, name: str | None, methods: dict[str, Method]) -> Proposal:
    git, scratch, (base, ancestor) = sender.git, _scratch(board, sender), sender.fetch()
    touched = git.paths("diff", "--name-only", "--relative", ancestor, "--", "submissions")
    touched += git.paths("ls-files", "--modified", "--others", "--", "submissions")
    edited = {path.split("/")[1] for path in touched}
    edited |= {path.stem.rsplit(".", 3)[0] for path in local_folder(board).glob("*.sealed")}
    named = [name] if name else sorted(edited & methods.keys())
    proposals = (Proposal(board, sender, each, scratch, base, ancestor) for each in named)
    news = [proposal for proposal in proposals if proposal.is_news()]
    if not news:
        raise UserError(
            f"There is nothing to send: {name or 'submissions/'} has no change that the board "
            "lacks. To take a method off the board, run `spatialboard send METHOD --withdraw`."
        )
    if len(news) > 1:
        listed = ", ".join(proposal.method for proposal in news)
        raise UserError(
            f"Several methods have changed: {listed}. Name one, as in `send {news[0].method}`."
        )
    if (owner := read_submission(news[0].path).owner) != sender.login:
        raise UserError(
            f"{news[0].folder} is packed for {owner}, but `gh` is logged in as {sender.login}. "
            f"Log in as {owner}, or pack it under another --method without --owner."
        )
    return news[0]


def _plan(proposal: Proposal, trial: Trial) -> Iterator[str]:
    sender, method = proposal.sender, proposal.method
    yield f"The change passes the checks of {sender.home}. As {sender.login}, `send` will:"
    if sender.needs_fork:
        yield f"  fork {sender.home}, unless you have a fork"
    for large in proposal.large:
        size = large.path.stat().st_size / limits.MIB
        yield f"  upload {large.path.name} ({size:,.0f} MiB) to a release, and list its address"
    yield f"  push a change to {proposal.folder}/ alone to the branch {proposal.branch}"
    yield f"  open the pull request {proposal.title!r}, or update the open one"
    for bundle in trial.bundles:
        task = trial.board.task(bundle.task)
        ahead = outlook(trial.board, task, bundle.track, method, sender.login)
        yield " ".join([f"{bundle.task} ({bundle.track}): a new bundle.", *ahead])


def _deliver(proposal: Proposal, trial: Trial, say: Callable[[str], None]) -> str:
    sender, branch = proposal.sender, proposal.branch
    fork = _fork(sender) if sender.needs_fork else sender.upstream
    commit = proposal.commit(fork["full_name"])
    for bundle in proposal.large:
        say(f"Uploading {bundle.path.name} ...")
        large_bundles.upload(bundle, fork["full_name"])
    proposal.settle(fork["full_name"])
    # A new commit would void an approval, and could miss a deadline that the old one met.
    earlier = sender.git.remote_commit(fork["clone_url"], f"refs/heads/{branch}")
    if earlier and proposal.is_as_in(commit, earlier, fork["clone_url"]):
        commit = earlier
    else:
        _push(proposal, fork["clone_url"], commit)
    # Only now, since an earlier one may have been merged during the upload.
    pulls, head = f"repos/{sender.home}/pulls", f"{fork['owner']['login']}:{branch}"
    request = next(iter(github.every(pulls, head=head, state="open")), None) or github.post(
        pulls,
        title=proposal.title,
        head=head,
        base=sender.upstream["default_branch"],
        body="".join(f"- `{bundle.task}` ({bundle.track})\n" for bundle in trial.bundles),
    )
    proposal.note_as_sent(commit)
    return str(request["html_url"])


def _fork(sender: Sender) -> Any:
    """GitHub answers with the existing one, if there is one. A new one fills up afterwards."""
    fork = github.post(f"repos/{sender.home}/forks")
    look = ("ls-remote", "--exit-code", fork["clone_url"], "HEAD")
    for pause in FORK_PAUSES:
        if sender.git.ask(*look):
            return fork
        time.sleep(pause)
    try:
        sender.git(*look)
    except GitError as error:
        raise UserError(f"Your fork is not ready. Run `send` again later. {error}") from None
    return fork


def _push(proposal: Proposal, url: str, commit: str) -> None:
    git, home = proposal.sender.git, proposal.sender.upstream["clone_url"]
    push = ("push", "--quiet", "--no-verify", url, f"+{commit}:refs/heads/{proposal.branch}")
    try:
        git(*push)
    except GitError as error:
        if "to create or update workflow" in str(error):
            raise UserError(
                "The board's workflows have changed since you forked it, and your login may not "
                f'push them. Press "Sync fork" at {url.removesuffix(".git")}, or run '
                "`gh auth refresh --scopes workflow`. Then run `send` again."
            ) from None
        if "shallow update not allowed" not in str(error):
            raise
        # The fork is older than all that this clone has. A whole clone cannot get this error.
        git("fetch", "--quiet", "--unshallow", "--no-tags", home, proposal.base)
        _push(proposal, url, commit)
