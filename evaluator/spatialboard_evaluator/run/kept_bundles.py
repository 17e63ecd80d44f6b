"""Private copies of bundles, for when submissions/ holds a later one that does not count yet."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path

from spatialboard import atomic, limits
from spatialboard.board.folder import Board
from spatialboard.board.submissions import BUNDLE_SUFFIX, Entry, RemoteBundle, bundle_name
from spatialboard.results.fingerprints import file_sha256
from spatialboard_evaluator.run.arrivals import FindHistory


def kept_folder(board: Board, task: str, track: str) -> Path:
    return board.private / "downloads" / task / track


def kept_file(board: Board, task: str, track: str, sha256: str) -> Path:
    return kept_folder(board, task, track) / (sha256 + BUNDLE_SUFFIX)


def keep(board: Board, entry: Entry, sha256: str) -> None:
    """A bundle at a URL is kept when it is downloaded."""
    copy = kept_file(board, entry.task, entry.track, sha256)
    if isinstance(entry.source, Path) and not copy.exists():
        with contextlib.suppress(FileNotFoundError):
            _keep_first([entry.source.read_bytes()], copy, sha256)


def _keep_first(contents: Iterable[bytes], copy: Path, sha256: str) -> None:
    if found := next((c for c in contents if hashlib.sha256(c).hexdigest() == sha256), None):
        with atomic.replacing(copy, durable=False) as file:
            file.write(found)


def kept_entry(board: Board, like: Entry, sha256: str, history: FindHistory) -> Entry | None:
    """The same method's entry with an earlier bundle as its source, if that is here or in git."""
    copy = kept_file(board, like.task, like.track, sha256)
    # Another machine may have scored it, or the private folder is from a backup.
    if not copy.exists() and (past := history()):
        name = f"submissions/{like.method}/{bundle_name(like.task, like.track)}"
        _keep_first(past.versions(name), copy, sha256)
    if not copy.is_file():
        return None
    if copy.stat().st_size > limits.BUNDLE_IN_GIT_BYTES:
        remote = RemoteBundle(task=like.task, track=like.track, url="", sha256=sha256)
        return Entry(like.method, like.task, like.track, remote)
    return Entry(like.method, like.task, like.track, copy) if file_sha256(copy) == sha256 else None
