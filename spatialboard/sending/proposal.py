"""One method's folder, as it would stand on top of the board's branch."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.board.records import parse_yaml
from spatialboard.board.submissions import (
    DESCRIPTION,
    Method,
    Submission,
    bundle_name,
    read_submission,
)
from spatialboard.check.trials import Scratch
from spatialboard.packing.submitting import local_folder
from spatialboard.sending.large_bundles import LargeBundle, waiting_bundles, with_bundles
from spatialboard.text import open_text


@dataclass(frozen=True)
class Proposal:
    board: Board
    method: Method
    scratch: Scratch
    # The branch's commit, and the last one that this clone has in common with it.
    base: str
    ancestor: str

    @property
    def folder(self) -> str:
        return f"submissions/{self.method.id}"

    @cached_property
    def large(self) -> list[LargeBundle]:
        return waiting_bundles(self.board, self.method)

    @cached_property
    def _files(self) -> dict[str, Path]:
        """By name, the bundles here that no large one replaces."""
        replaced = {bundle_name(bundle.task, bundle.track) for bundle in self.large}
        found = (path for path in self.method.folder.glob("*.sealed") if path.name not in replaced)
        return {path.name: path for path in found}

    def description(self, repository: str) -> str:
        """submission.yml, with the addresses that the large bundles have in a repository."""
        path = self.method.folder / DESCRIPTION
        new = {(bundle.task, bundle.track): bundle.at(repository) for bundle in self.large}
        old = {(b.task, b.track): b for b in read_submission(self.method.folder).bundles}
        # A file is newer than an address, because `pack` wrote it while the address was listed.
        listed = [b for key, b in (old | new).items() if bundle_name(*key) not in self._files]
        with open_text(path) as file:
            return with_bundles(file.read(), str(path), listed)

    def tree(self, repository: str) -> str:
        """A file that has not changed in this clone stays as the branch has it by now."""
        atomic.write(draft := local_folder(self.board) / DESCRIPTION, self.description(repository))
        stored = ("hash-object", "-w", "--no-filters", "--")
        here = {
            f"{self.folder}/{name}": f"100644,{self.scratch.git(*stored, str(path.resolve()))}"
            for name, path in {**self._files, DESCRIPTION: draft}.items()
        }
        before = self.scratch.files(self.ancestor, self.folder)
        changed = {
            name: here.get(name) for name in here | before if here.get(name) != before.get(name)
        }
        listed = self._listed(repository)
        return self.scratch.tree_with(self.base, changed | dict.fromkeys(listed))

    def _listed(self, repository: str) -> list[str]:
        """The files that an address replaces, though only the branch may have them."""
        described = parse_yaml(self.description(repository), DESCRIPTION, Submission)
        return [f"{self.folder}/{bundle_name(b.task, b.track)}" for b in described.bundles]

    def commit(self, repository: str, title: str, identity: Mapping[str, str]) -> str:
        git = Git(self.scratch.git.folder, {**self.scratch.git.environment, **identity})
        return git(
            "commit-tree", "--no-gpg-sign", self.tree(repository), "-p", self.base, "-m", title
        )

    def is_news(self, repository: str) -> bool:
        return self.tree(repository) != self.scratch.git("rev-parse", f"{self.base}^{{tree}}")

    def is_as_in(self, commit: str, other: str) -> bool:
        """Whether two commits make the same change to the method's folder."""
        if self.scratch.git.ask("cat-file", "-e", f"{other}^") is None:
            return False
        return all(
            self.scratch.files(commit + end, self.folder)
            == self.scratch.files(other + end, self.folder)
            for end in ("", "^")
        )

    def settle(self, repository: str) -> None:
        """Brings the folder here into line with what was sent."""
        path = self.method.folder / DESCRIPTION
        text = self.description(repository)
        if parse_yaml(text, str(path), Submission) != read_submission(self.method.folder):
            atomic.write(path, text)
        for bundle in self.large:
            (self.method.folder / bundle_name(bundle.task, bundle.track)).unlink(missing_ok=True)
        for bundle in self.large:
            bundle.path.unlink()
