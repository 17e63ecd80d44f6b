"""Tries a change to submissions/ on a scratch copy of the board, as data.

No file of the change is run, and the checkout that the commits come from is never touched.
"""

import os
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spatialboard import atomic, limits
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.board.submissions import Entry, read_methods
from spatialboard.check.faults import BoardFault
from spatialboard.check.run import check_board
from spatialboard.opening import open_board
from spatialboard.results.fingerprints import entry_sha256


class Bundle(NamedTuple):
    method: str
    task: str
    track: str
    sha256: str


@dataclass(frozen=True)
class Trial:
    # With the change. It can be read until the next trial.
    board: Board
    commit: str
    methods: list[str]
    # Those that stand in the change's way. They name files from the board's folder.
    faults: list[BoardFault]
    # The bundles that the change brings.
    bundles: list[Bundle]


class Scratch:
    """A repository that borrows another's objects, and writes new ones there too."""

    def __init__(self, source: Git, folder: Path) -> None:
        self.prefix = source("rev-parse", "--show-prefix")
        # Relative to the folder that git runs in.
        objects = (source.folder / source("rev-parse", "--git-path", "objects")).resolve()
        if any(folder.glob(".git/*.lock")):
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        Git(folder)("init", "--quiet", "--template=")
        atomic.write(folder / ".git/objects/info/alternates", os.fsencode(objects) + b"\n")
        shallow = (source.folder / source("rev-parse", "--git-path", "shallow")).resolve()
        if shallow.exists():
            shutil.copy(shallow, folder / ".git/shallow")
        else:
            (folder / ".git/shallow").unlink(missing_ok=True)
        self.git = Git(folder, {"GIT_OBJECT_DIRECTORY": os.fspath(objects)})
        self.root = folder / self.prefix

    def files(self, commit: str, *paths: str) -> dict[str, str]:
        """The mode and id of each file at or below these paths of the board, by its name there."""
        within = (self.prefix + path for path in paths)
        listed = (
            line.partition("\t") for line in self.git.paths("ls-tree", "-r", commit, "--", *within)
        )
        return {
            name.removeprefix(self.prefix): f"{about.split()[0]},{about.split()[2]}"
            for about, _, name in listed
        }

    def tree_with(self, base: str, files: Mapping[str, str | None]) -> str:
        """The base's tree with these files, each as `files` gives it. None deletes one."""
        index = self.git.folder.resolve() / ".git/trial-index"
        git = Git(self.git.folder, {**self.git.environment, "GIT_INDEX_FILE": os.fspath(index)})
        git("read-tree", base)
        for name, file in sorted(files.items(), key=lambda each: each[1] is not None):
            path = self.prefix + name
            how = (
                ("--add", "--cacheinfo", f"{file},{path}")
                if file
                else ("--force-remove", "--", path)
            )
            git("update-index", *how)
        return git("write-tree")

    def open(self, commit: str) -> Board:
        self.git("read-tree", "--reset", "-u", commit)
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.git("clean", "-ffdxq")
        return open_board(self.root)

    def trial(self, base: str, commit: str, author: str, methods: Collection[str]) -> Trial:
        before = _bundles(self.open(base), methods)
        board, folder = self.open(commit), f"{self.root}{os.sep}"
        faults = [
            BoardFault(fault.path, fault.message.replace(folder, ""))
            for fault in check_board(self.root, base, author)
            if fault.blocks
        ]
        brought = [bundle for bundle in _bundles(board, methods) if bundle not in before]
        return Trial(board, commit, sorted(methods), faults, brought)


def _bundles(board: Board, methods: Collection[str]) -> list[Bundle]:
    entries: list[Entry] = [e for m in read_methods(board, methods).values() for e in m.entries]
    found = ((e, entry_sha256(e, limits.BUNDLE_IN_GIT_BYTES)) for e in entries)
    return [Bundle(e.method, e.task, e.track, sha256) for e, sha256 in found if sha256]
