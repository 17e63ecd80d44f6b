"""The truth's fingerprint, which is public and so must not help to guess it."""

import contextlib
import hmac
import json
from pathlib import Path

from evaluator.truth import TRUTH_FILE, Truth
from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.bundles import keys
from spatialboard.results.fingerprints import digest, file_sha256, text_digest


def truth_digest(board: Board, truth: Truth) -> str:
    plain = digest(text_digest(truth.folder / TRUTH_FILE), _map_digests(board, truth))
    if not truth.task.hidden:
        return plain
    return hmac.new(_secret(board), plain.encode(), "sha256").hexdigest()[:32]


def _secret(board: Board) -> bytes:
    """From the oldest key at hand, so that rotating the key does not look like a new truth."""
    current = keys.key_id(keys.current_key(board))
    held = [name for name in keys.public_keys(board) if keys.private_key_file(board, name).exists()]
    key = keys.private_key(board, held[-1] if held else current)
    return hmac.digest(key.private_bytes_raw(), b"spatialboard truth fingerprint", "sha256")


def _map_digests(board: Board, truth: Truth) -> list[str]:
    """Maps run to gigabytes, so a file's digest is remembered until the file is touched."""
    files = list(truth.map_files())
    if not files:
        return []
    memo = board.private / "cache" / truth.task.id / "maps.json"
    known: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        known = json.loads(memo.read_bytes())
    stamps = {path: _stamp(path) for path in files}
    digests = {stamp: known.get(stamp) or file_sha256(path) for path, stamp in stamps.items()}
    atomic.write(memo, json.dumps(digests))
    return [digests[stamps[path]] for path in files]


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
