"""One method's folder, as it would stand on top of the board's branch."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.board.submissions import (
    DESCRIPTION,
    RemoteBundle,
    bundle_name,
    read_submission,
)
from spatialboard.check.trials import Scratch
from spatialboard.packing.submitting import local_folder
from spatialboard.sending.large_bundles import LargeBundle, waiting_bundles, with_bundles
from spatialboard.sending.sender import Sender
from spatialboard.text import open_text


@dataclass(frozen=True)
class Proposal:
    board: Board
    sender: Sender
    method: str
    scratch: Scratch
    # The branch's commit, and the last one that this clone has in common with it.
    base: str
    ancestor: str

    @property
    def title(self) -> str:
        return f"Submit {self.method}"

    @property
    def branch(self) -> str:
        """Git allows no '..' in its name, and no '.lock' at the end."""
        return "spatialboard/" + re.sub(r"\.(?=\.|lock$)", "+", self.method)

    @property
    def folder(self) -> str:
        return f"submissions/{self.method}"

    @property
    def path(self) -> Path:
        return self.board.root / self.folder

    @cached_property
    def large(self) -> list[LargeBundle]:
        return waiting_bundles(self.board, self.method)

    @cached_property
    def _files(self) -> dict[str, Path]:
        """By name, the bundles here that no large one replaces."""
        replaced = {bundle_name(bundle.task, bundle.track) for bundle in self.large}
        return {path.name: path for path in self.path.glob("*.sealed") if path.name not in replaced}

    def _listed(self, repository: str) -> list[RemoteBundle]:
        """With the addresses that the large bundles have in a repository."""
        new = {(bundle.task, bundle.track): bundle.at(repository) for bundle in self.large}
        old = {(b.task, b.track): b for b in read_submission(self.path).bundles}
        # A file is newer than an address, because `pack` wrote it while the address was listed.
        return [b for key, b in (old | new).items() if bundle_name(*key) not in self._files]

    def _description(self, repository: str) -> str:
        with open_text(path := self.path / DESCRIPTION) as file:
            return with_bundles(file.read(), str(path), self._listed(repository))

    @cached_property
    def _staged(self) -> dict[str, str]:
        """The folder as it was last sent or pulled, unless its owner has staged it since."""
        listed = self.sender.git.paths("ls-files", "--stage", "--", self.folder)
        fields = (line.partition("\t") for line in listed)
        return {name: ",".join(about.split()[:2]) for about, _, name in fields}

    @cached_property
    def _past(self) -> list[dict[str, str]]:
        """Each state of the folder on the board, from the ancestor on."""
        span = f"{self.ancestor}..{self.base}"
        since = self.sender.git("rev-list", "--first-parent", span, "--", self.folder).split()
        return [self.scratch.files(commit, self.folder) for commit in (self.ancestor, *since)]

    @cached_property
    def _unmerged(self) -> list[str]:
        """The files that were last sent, if they still wait."""
        git, sent = self.sender.git, f"refs/{self.branch}"
        if not git.ask("rev-list", sent, f"^{self.base}", "--"):
            return []
        return git.paths("diff-tree", "-r", "--name-only", "--relative", f"{sent}^", sent, "--")

    def _changes(self, repository: str) -> dict[str, str | None]:
        """A file that the board has had, and that is untouched since, stays as the board has it."""
        atomic.write(draft := local_folder(self.board) / DESCRIPTION, self._description(repository))
        here: dict[str, str] = {}
        for name, path in {**self._files, DESCRIPTION: draft}.items():
            # The description's line ends are as `git add` would leave them.
            how = f"--path={self.folder}/{name}" if path is draft else "--no-filters"
            blob = self.sender.git("hash-object", "-w", how, "--", str(path.resolve()))
            here[f"{self.folder}/{name}"] = f"100644,{blob}"
        changed = {
            name: here.get(name)
            for name in {*here, *self._staged, *self._past[0], *self._unmerged}
            # Any file may be staged, but only these are sent.
            if name in here or name.endswith(".sealed")
            if name in self._unmerged
            or here.get(name) != self._staged.get(name)
            or all(here.get(name) != state.get(name) for state in self._past)
        }
        # An address replaces a file, though only the branch may have that.
        listed = (f"{self.folder}/{bundle_name(b.task, b.track)}" for b in self._listed(repository))
        return changed | dict.fromkeys(listed if f"{self.folder}/{DESCRIPTION}" in changed else ())

    def _tree(self, repository: str) -> str:
        return self.scratch.tree_with(self.base, self._changes(repository))

    def commit(self, repository: str) -> str:
        git = Git(self.sender.git.folder, self.sender.identity)
        tree = self._tree(repository)
        return git("commit-tree", "--no-gpg-sign", tree, "-p", self.base, "-m", self.title)

    def is_news(self) -> bool:
        now = self.scratch.git("rev-parse", f"{self.base}^{{tree}}")
        return self._tree(self.sender.likely_fork) != now

    def is_as_in(self, commit: str, other: str, url: str) -> bool:
        """Whether another commit, at this address, waits to make the very same change."""
        git = self.sender.git
        git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", url, other)
        if git("rev-list", "--count", other, f"^{self.base}") != "1":
            return False
        return git("diff-tree", "-r", "--no-commit-id", commit) == git(
            "diff-tree", "-r", "--no-commit-id", other
        )

    def settle(self, repository: str) -> None:
        """Brings the folder here into line with what was uploaded."""
        if tuple(self._listed(repository)) != read_submission(self.path).bundles:
            atomic.write(self.path / DESCRIPTION, self._description(repository))
        for bundle in self.large:
            (self.path / bundle_name(bundle.task, bundle.track)).unlink(missing_ok=True)
            bundle.path.unlink()

    def note_as_sent(self, commit: str) -> None:
        self.sender.git.ask("update-ref", f"refs/{self.branch}", commit)
        # Files that git does not know would be in the way of `git pull`, once they are merged.
        self.sender.git.ask("add", "--all", "--", self.folder)


class Withdrawal(Proposal):
    """Deletes the folder on the board, and leaves this clone as it is."""

    @property
    def title(self) -> str:
        return f"Withdraw {self.method}"

    @cached_property
    def large(self) -> list[LargeBundle]:
        return []

    def _changes(self, repository: str) -> dict[str, str | None]:
        return dict.fromkeys(self.scratch.files(self.base, self.folder))

    def settle(self, repository: str) -> None:
        pass

    def note_as_sent(self, commit: str) -> None:
        pass
