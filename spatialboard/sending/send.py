"""Checks a method, pushes it to a branch of its own, and opens or updates the pull request.

Each step first looks at what is already there, so the command can be run again after any failure.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from spatialboard import github, limits
from spatialboard.board.folder import Board
from spatialboard.board.git import Git, GitError
from spatialboard.board.submissions import Method, read_methods, read_submission
from spatialboard.check.trials import Scratch, Trial
from spatialboard.errors import UserError, suggestion
from spatialboard.packing.outlook import outlook
from spatialboard.packing.submitting import local_folder, manual_steps
from spatialboard.sending import large_bundles
from spatialboard.sending.proposal import Proposal

# A new fork takes a while to appear. Seconds to wait before each further push.
FORK_PAUSES = (2.0, 5.0, 15.0, 40.0)
_ADMISSION = {
    "approved": "Once a maintainer approves it, a comment there gives its scores.",
    "all": "After the board's next run, a comment there gives its scores.",
    "manual": "It is scored after a maintainer merges it.",
}


@dataclass(frozen=True)
class Sender:
    board: Board
    git: Git
    user: dict[str, Any]
    # The board's repository, as GitHub describes it.
    upstream: dict[str, Any]

    @property
    def login(self) -> str:
        return str(self.user["login"]).lower()

    @property
    def identity(self) -> dict[str, str]:
        """GitHub's address for the account, which gives no private one away."""
        login = self.user["login"]
        fields = {"NAME": login, "EMAIL": f"{self.user['id']}+{login}@users.noreply.github.com"}
        return {f"GIT_{r}_{f}": v for r in ("AUTHOR", "COMMITTER") for f, v in fields.items()}

    @property
    def needs_fork(self) -> bool:
        return not self.upstream.get("permissions", {}).get("push")

    @property
    def likely_fork(self) -> str:
        own = f"{self.user['login']}/{self.upstream['name']}"
        return own if self.needs_fork else self.upstream["full_name"]


def send(
    board: Board, name: str | None, review: Callable[[str], bool], say: Callable[[str], None]
) -> str | None:
    """Returns the pull request's address. `review` is given the plan, and says whether to go on."""
    methods = read_methods(board)
    if name is not None and name not in methods:
        raise UserError(f"submissions/ has no method {name!r}. {suggestion(name, methods)}")
    sender = _sender(board, name, methods)
    proposal = _proposal(sender, name, methods)
    method, home = proposal.method.id, sender.upstream["full_name"]
    title, branch = f"Submit {method}", f"spatialboard/{method}"
    trying = proposal.commit(sender.likely_fork, title, sender.identity)
    trial = proposal.scratch.trial(proposal.base, trying, sender.login, [method])
    if trial.faults:
        raise UserError(f"The board would refuse {method}:", *(f.text for f in trial.faults))
    for bundle in proposal.large:
        large_bundles.require_fit(bundle, trial.board)
    if not review("".join(f"{line}\n" for line in _plan(sender, proposal, trial, branch))):
        return None

    fork = github.post(f"repos/{home}/forks") if sender.needs_fork else sender.upstream
    head = f"{fork['owner']['login']}:{branch}"
    earlier = github.every(f"repos/{home}/pulls", head=head, state="open")
    commit = proposal.commit(fork["full_name"], title, sender.identity)
    if proposal.large:
        # GitHub makes a release only once the fork has its commits.
        _patiently(lambda: sender.git("ls-remote", "--exit-code", fork["clone_url"], "HEAD"))
    for bundle in proposal.large:
        say(f"Uploading {bundle.path.name} ...")
        large_bundles.upload(bundle, fork["full_name"])
    proposal.settle(fork["full_name"])
    # A new commit would void an approval.
    if not (earlier and proposal.is_as_in(commit, earlier[0]["head"]["sha"])):
        target = f"+{commit}:refs/heads/{branch}"
        _patiently(lambda: sender.git("push", "--quiet", "--no-verify", fork["clone_url"], target))
    tracks = "".join(f"- `{bundle.task}` ({bundle.track})\n" for bundle in trial.bundles)
    request = (
        earlier[0]
        if earlier
        else github.post(
            f"repos/{home}/pulls",
            title=title,
            head=head,
            base=sender.upstream["default_branch"],
            body=tracks,
        )
    )
    # Files that git does not know would be in the way of `git pull`, once they are merged.
    sender.git.ask("add", "--all", "--", proposal.folder)
    say(_ADMISSION[trial.board.config.admission])
    return str(request["html_url"])


def _sender(board: Board, name: str | None, methods: dict[str, Method]) -> Sender:
    git = Git(board.root.resolve(), github.GIT_LOGIN)
    remotes = (git.ask("config", f"remote.{each}.url") for each in ("upstream", "origin"))
    address = board.config.repository or next(filter(None, remotes), None)
    try:
        if not (home := github.repository_name(address)):
            raise github.NoLogin("This board is not on GitHub.")
        user, upstream = github.get("user"), github.get(f"repos/{home}")
    except github.NoLogin as error:
        chosen = methods.get(name or "") or (
            next(iter(methods.values())) if len(methods) == 1 else None
        )
        owner = chosen.submission.owner if chosen and chosen.submission else "its owner"
        uploads = large_bundles.waiting_bundles(board, chosen) if chosen else []
        places = [(bundle.task, bundle.track, bundle.path) for bundle in uploads]
        steps = manual_steps(board, chosen.id if chosen else "METHOD", owner, places)
        raise UserError(f"{error} Nothing was sent. {steps}") from None
    if git.ask("rev-parse", "--verify", "HEAD") is None:
        raise UserError(f"{git.folder}: is not a clone. Run `git clone {upstream['clone_url']}`.")
    return Sender(board, git, user, upstream)


def _proposal(sender: Sender, name: str | None, methods: dict[str, Method]) -> Proposal:
    git, url = sender.git, sender.upstream["clone_url"]
    if not (base := git.remote_commit(url, f"refs/heads/{sender.upstream['default_branch']}")):
        raise UserError(f"{url}: is empty. Its maintainer has not pushed the board yet.")
    git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", url, base)
    if not (ancestor := git.ask("merge-base", "HEAD", base)):
        raise UserError(f"{git.folder}: is not a clone of {url}. Clone that, and pack there.")
    scratch = Scratch(git, local_folder(sender.board) / "trial")
    touched = git.paths("diff", "--name-only", "--relative", ancestor, "--", "submissions")
    touched += git.paths("ls-files", "--others", "--", "submissions")
    edited = {path.split("/")[1] for path in touched}
    packed = {path.stem.rsplit(".", 3)[0] for path in local_folder(sender.board).glob("*.sealed")}
    news = []
    for method in (
        methods[each] for each in methods if each in ({name} if name else edited | packed)
    ):
        if (proposal := Proposal(sender.board, method, scratch, base, ancestor)).is_news(
            sender.likely_fork
        ):
            news.append(proposal)
    if not news:
        raise UserError(
            f"There is nothing to send: the board has {name or 'all that is packed here'} as it is."
        )
    if len(news) > 1:
        listed = ", ".join(proposal.method.id for proposal in news)
        raise UserError(
            f"Several methods have changed: {listed}. Name one, as in `send {news[0].method.id}`."
        )
    if (owner := read_submission(news[0].method.folder).owner) != sender.login:
        raise UserError(
            f"{news[0].folder} is packed for {owner}, but `gh` is logged in as {sender.login}. "
            f"Log in as {owner}, or pack it under another --method without --owner."
        )
    return news[0]


def _plan(sender: Sender, proposal: Proposal, trial: Trial, branch: str) -> Iterator[str]:
    method, home = proposal.method.id, sender.upstream["full_name"]
    yield f"{method} passes the checks of {home}. As {sender.login}, `send` will:"
    if sender.needs_fork:
        yield f"  fork {home}, unless you have a fork"
    for large in proposal.large:
        size = large.path.stat().st_size / limits.MIB
        yield f"  upload {large.path.name} ({size:,.0f} MiB) to a release, and list its address"
    yield f"  push {proposal.folder}/ alone to the branch {branch}"
    yield "  open a pull request, or update the open one"
    for bundle in trial.bundles:
        ahead = outlook(
            trial.board, trial.board.task(bundle.task), bundle.track, method, sender.login
        )
        yield " ".join([f"{bundle.task} ({bundle.track}): a new bundle.", *ahead])


def _patiently(call: Callable[[], object]) -> None:
    for pause in FORK_PAUSES:
        try:
            call()
            return
        except GitError as error:
            # Only a fork that is still being made is worth waiting for.
            if "rejected" in str(error):
                raise
            time.sleep(pause)
    call()
