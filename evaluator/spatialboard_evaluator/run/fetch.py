"""Bundles named by URL: downloaded once, from hosts that board.yml lists, and then kept.

They lie in the private folder but outside the cache, because re-scoring must not depend on a
stranger's link staying alive.
"""

import hashlib
import time
import urllib.request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.parse import urljoin

from spatialboard import atomic, limits
from spatialboard.board.config import Config
from spatialboard.board.folder import Board
from spatialboard.board.submissions import RemoteBundle
from spatialboard.bundles.refusals import Refusal
from spatialboard.results.fingerprints import file_sha256
from spatialboard_evaluator.run.kept_bundles import kept_file

# Seconds to wait before each further attempt.
PAUSES = (1.0, 4.0)
SILENCE_SECONDS = 30.0
MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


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
        except (OSError, HTTPException, UnicodeError):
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
            # read1 returns what has come, so a server that trickles cannot outlast the deadline.
            while block := response.read1(limits.MIB):
                size += len(block)
                if size > most:
                    raise Refusal("too-large")
                _seconds_left(deadline)
                checksum.update(block)
                file.write(block)
            if response.length:
                raise ConnectionError("the body was cut short")
            if checksum.hexdigest() != bundle.sha256:
                raise Refusal("checksum")


def _respond(config: Config, url: str, deadline: float) -> HTTPResponse:
    # With only these handlers urllib speaks nothing but https, and follows no redirect by itself.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.addheaders = [("User-Agent", "spatialboard")]
    for _ in range(MOST_REDIRECTS + 1):
        if not config.may_download(url):
            raise Refusal("host")
        timeout = min(SILENCE_SECONDS, _seconds_left(deadline))
        response: HTTPResponse = opener.open(url, timeout=timeout)
        if response.status == HTTPStatus.OK:
            return response
        response.close()
        if response.status >= 500 or response.status in (408, 429):
            raise ConnectionError("the server is busy")
        if response.status not in _REDIRECTS:
            break
        try:
            url = urljoin(url, response.headers.get("Location", ""))
        except ValueError:
            raise Refusal("host") from None
    raise Refusal("download")


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left
