"""The truth's fingerprint, which is public and so must not help to guess it."""

import contextlib
import hmac
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE
from spatialboard.board.tasks import Task
from spatialboard.bundles import keys
from spatialboard.results.fingerprints import digest, file_sha256, text_digest
from spatialboard_evaluator.truth import Truth, read_truth


def fingerprinted_truth(board: Board, task: Task, key_ids: Sequence[str]) -> tuple[Truth, str]:
    # Digested before it is read: an edit in between then makes the next run score again, where
    # the other order would pass off the old truth's scores as the new one's.
    file = board.truth_folder(task) / TRUTH_FILE
    text = text_digest(file) if file.is_file() else None
    truth = read_truth(board, task)
    plain = digest(text, _map_digests(board, truth))
    if not task.hidden:
        return truth, plain
    # From the oldest key, so that rotating the key does not look like a new truth.
    key = keys.private_key(board, key_ids[-1]).private_bytes_raw()
    secret = hmac.digest(key, b"spatialboard truth fingerprint", "sha256")
    return truth, hmac.new(secret, plain.encode(), "sha256").hexdigest()[:32]


def _map_digests(board: Board, truth: Truth) -> list[str]:
    """Maps run to gigabytes, so a file's digest is remembered until the file is touched."""
    files = truth.files()
    if not files:
        return []
    memo = board.cache / truth.task.id / "maps.json"
    known: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        known = json.loads(memo.read_bytes())
    stamps = {path: _stamp(path) for path in files}
    unknown = {stamp: path for path, stamp in stamps.items() if stamp not in known}
    with ThreadPoolExecutor() as threads:
        known.update(zip(unknown, threads.map(file_sha256, unknown.values()), strict=True))
    digests = {stamp: known[stamp] for stamp in stamps.values()}
    with contextlib.suppress(FileNotFoundError):
        atomic.write(memo, json.dumps(digests))
    return [digests[stamps[path]] for path in files]


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
