"""What may not be in a board's repository: links, huge files, clashing names, truth and keys."""

import os
import re
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from spatialboard import limits
from spatialboard.board.config import CONFIG_FILE
from spatialboard.board.folder import Board
from spatialboard.board.git import Git, GitError
from spatialboard.board.records import reserved_fault
from spatialboard.board.submissions import BUNDLE_SUFFIX
from spatialboard.check.faults import BoardFaults

_PUBLISHED = ("benchmarks", "submissions", "results", "site_src", "board.yml", "board.pub")
# GitHub refuses a larger file.
_FILE_BYTES = 100 * limits.MIB
_KEY_FILE_BYTES = 64 * limits.KIB
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{60}")
_TRUTH_NAME = re.compile(r"truth\b.*\.jsonl\b.*", re.IGNORECASE)
_IF_PUSHED = "Deleting it does not take it out of git's history, so if it was pushed,"


def check_tree(board: Board, open_truth: Collection[str] | None, faults: BoardFaults) -> None:
    """`open_truth` has open benchmarks' folders and open splits' files, or is None if unknown."""
    tracked, untracked = _listing(board)
    # A researcher's checkout also holds predictions and notes, which will not be committed.
    public = {*tracked, *(name for name in untracked if name.split("/")[0] in _PUBLISHED)}
    private = Path(os.path.relpath(board.private, board.root)).as_posix()
    for name in sorted({*tracked, *untracked}):
        path = board.root / name
        try:
            status = path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            public.discard(name)
            continue
        parts = name.split("/")
        if name in public and stat.S_ISLNK(status.st_mode):
            faults.add(name, "is a symbolic link. Commit the file itself.")
        elif name in public and stat.S_ISDIR(status.st_mode):
            faults.add(name, "is a git repository of its own. Commit the files themselves.")
        elif name in public and status.st_size > _FILE_BYTES and parts[0] != "submissions":
            faults.add(name, "is over GitHub's limit of 100 MiB. Publish it elsewhere.")
        elif ".private" in parts or name.startswith(f"{private}/"):
            faults.add(
                name,
                f"belongs to the private folder. Take it out with `git rm --cached`. {_IF_PUSHED} "
                "treat the key and the truth as public.",
            )
        elif parts[0] == "tests" or not stat.S_ISREG(status.st_mode):
            # The project's own tests keep a key and truth of no worth, for their golden files.
            continue
        elif _TRUTH_NAME.fullmatch(parts[-1]):
            if open_truth is not None and {name, "/".join(parts[:2])}.isdisjoint(open_truth):
                faults.add(
                    name,
                    "is truth outside a benchmark with `truth: open` or a task with `open_splits`. "
                    f"Move it to the private folder. {_IF_PUSHED} the truth is public.",
                )
        elif status.st_size <= _KEY_FILE_BYTES and _holds_key(path):
            faults.add(
                name,
                f"holds a private key. Move it out of the board. {_IF_PUSHED} replace the key "
                "(the board's own with `spatialboard rotate-key`).",
            )
    _check_names(public, faults)


def _holds_key(path: Path) -> bool:
    return path.suffix != BUNDLE_SUFFIX and bool(_PRIVATE_KEY.search(path.read_bytes()))


def _listing(board: Board) -> tuple[list[str], list[str]]:
    """The files that git tracks, and those that `git add .` would add."""
    git = Git(board.root)
    try:
        tracked = git.paths("ls-files", "--cached")
        untracked = git.paths("ls-files", "--others", "--exclude-standard")
    except GitError:
        tracked, untracked = [], []
    # Otherwise there is no repository, or the board lies in a folder that one ignores.
    if CONFIG_FILE in tracked or CONFIG_FILE in untracked:
        return tracked, [name.rstrip("/") for name in untracked]
    skipped = {board.private.resolve(), *(board.root.resolve() / n for n in (".private", "site"))}
    return [], list(_walk(board.root.resolve(), "", skipped))


def _walk(folder: Path, prefix: str, skipped: Collection[Path]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name
            elif entry.name not in (".git", ".venv") and folder / entry.name not in skipped:
                yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", skipped)


def _check_names(names: Iterable[str], faults: BoardFaults) -> None:
    """Names that macOS or Windows would check out as one file or folder, or not at all."""
    spellings: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in names:
        while name:
            parent, _, last = name.rpartition("/")
            spellings[parent, unicodedata.normalize("NFC", last).casefold()].add(name)
            name = parent
    for (_, last), group in sorted(spellings.items()):
        if fault := reserved_fault(last):
            faults.add(min(group), fault)
    for clashing in sorted(sorted(group) for group in spellings.values() if len(group) > 1):
        for at, name in enumerate(clashing):
            faults.add(name, f"differs only by case from {clashing[at - 1]}. Choose another name.")
