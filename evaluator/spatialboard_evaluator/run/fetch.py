"""Bundles named by URL: downloaded once, from hosts that board.yml lists, and then kept.

They lie in the private folder but outside the cache, because re-scoring must not depend on a
stranger's link staying alive.
"""

import hashlib
import time
from http import HTTPStatus
from http.client import HTTPResponse
from pathlib import Path

from spatialboard import atomic, limits, web
from spatialboard.board.config import Config
from spatialboard.board.folder import Board
from spatialboard.board.submissions import RemoteBundle
from spatialboard.bundles.refusals import Refusal
from spatialboard.results.fingerprints import file_sha256
from spatialboard_evaluator.run.kept_bundles import kept_file

# Seconds to wait before each further attempt.
PAUSES = (1.0, 4.0)
SILENCE_SECONDS = 30.0


def fetch(board: Board, bundle: RemoteBundle) -> Path:
    """The bundle as a file, which had the stated checksum when it came. Raises a Refusal."""
    path = kept_file(board, bundle.task, bundle.track, bundle.sha256)
    if path.is_file():
        return path
    deadline = time.monotonic() + board.config.downloads.seconds
    for pause in (0.0, *PAUSES):
        if time.monotonic() + pause >= deadline:
            break
        time.sleep(pause)
        try:
            _download(board.config, bundle, path, deadline)
        except web.PASSING_FAILURES:
            # A full disk too: a stranger's large file must not keep small ones from being scored.
            continue
        return path
    raise Refusal("download")


def discard_if_damaged(board: Board, bundle: RemoteBundle) -> bool:
    """Damage makes a bundle fail to open, so only then is a kept file worth hashing again."""
    path = kept_file(board, bundle.task, bundle.track, bundle.sha256)
    if is_damaged := path.is_file() and file_sha256(path) != bundle.sha256:
        path.unlink()
    return is_damaged


def _download(config: Config, bundle: RemoteBundle, path: Path, deadline: float) -> None:
    most, size, checksum = config.downloads.mib * limits.MIB, 0, hashlib.sha256()
    with _respond(config, bundle.url, deadline) as response:
        if (response.length or 0) > most:
            raise Refusal("too-large")
        with atomic.replacing(path) as file:
            for block in web.blocks(response):
                size += len(block)
                if size > most:
                    raise Refusal("too-large")
                _seconds_left(deadline)
                checksum.update(block)
                file.write(block)
            if checksum.hexdigest() != bundle.sha256:
                raise Refusal("checksum")


def _respond(config: Config, url: str, deadline: float) -> HTTPResponse:
    try:
        response = web.get(
            url, config.may_download, lambda: min(SILENCE_SECONDS, _seconds_left(deadline))
        )
    except web.NotAllowed:
        raise Refusal("host") from None
    if response.status != HTTPStatus.OK:
        response.close()
        raise Refusal("download")
    return response


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left
