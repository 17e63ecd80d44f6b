"""Who sends, from which clone, and to which repository."""

from dataclasses import dataclass
from typing import Any

from spatialboard import github
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.errors import UserError


@dataclass(frozen=True)
class Sender:
    git: Git
    user: dict[str, Any]
    # The board's repository, as GitHub describes it.
    upstream: dict[str, Any]

    @property
    def login(self) -> str:
        return str(self.user["login"]).lower()

    @property
    def home(self) -> str:
        return str(self.upstream["full_name"])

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
        return f"{self.user['login']}/{self.upstream['name']}" if self.needs_fork else self.home

    def fetch(self) -> tuple[str, str]:
        """The branch's commit, and the last one that this clone has in common with it."""
        git, url = self.git, self.upstream["clone_url"]
        if not (base := git.remote_commit(url, f"refs/heads/{self.upstream['default_branch']}")):
            raise UserError(f"{url}: is empty. Its maintainer has not pushed the board yet.")
        git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", url, base)
        if not (ancestor := git.ask("merge-base", "HEAD", base)):
            raise UserError(f"{git.folder}: is not a clone of {url}. Clone that, and pack there.")
        return base, ancestor


def logged_in(board: Board) -> Sender:
    git = Git(board.root.resolve(), github.GIT_LOGIN)
    remotes = (git.ask("config", f"remote.{each}.url") for each in ("upstream", "origin"))
    address = board.config.repository or next(filter(None, remotes), None)
    if not (home := github.repository_name(address)):
        raise github.NoLogin("This board is not on GitHub.")
    return Sender(git, github.get("user"), github.get(f"repos/{home}"))
