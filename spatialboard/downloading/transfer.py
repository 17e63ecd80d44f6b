"""Fetches one file, and goes on from what an earlier attempt left."""

import re
import shutil
import string
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import quote

from spatialboard import atomic, web
from spatialboard.board.benchmarks import Download
from spatialboard.downloading.progress import Progress
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import file_sha256
from spatialboard.text import byte_size, say

# Seconds to wait before each further attempt. One that gets farther than any before starts anew.
PAUSES = (1.0, 4.0, 10.0)
SILENCE_SECONDS = 30.0
BY_HAND = "Download it in a browser, and pass the file as --from FILE."


def fetch(entry: Download, path: Path) -> None:
    """`path` comes to exist only once the file is whole, and has the entry's checksum."""
    part = path.with_suffix(".part")
    was_resumed = _complete(entry, part)
    # The server's file may have changed between two attempts, with nothing to tell by.
    if not (is_right := _is_right(entry, part)) and was_resumed:
        say("The parts do not give the right checksum, so the download starts again.")
        part.unlink()
        _complete(entry, part)
        is_right = _is_right(entry, part)
    _version_file(part).unlink(missing_ok=True)
    if not is_right:
        part.unlink()
        raise _another_file(entry)
    part.replace(path)


def _is_right(entry: Download, part: Path) -> bool:
    return entry.size in (None, _size(part)) and (
        not entry.sha256 or file_sha256(part) == entry.sha256
    )


def _another_file(entry: Download) -> UserError:
    return UserError(
        f"{entry.url}: does not have the size and SHA-256 that benchmark.yml gives, so it was not "
        "unpacked. Update your copy of the board. If that does not help, the file has changed on "
        "the server: tell the board's maintainers."
    )


def _complete(entry: Download, part: Path) -> bool:
    """Tells whether the file was put together from several replies."""
    farthest, pauses = _size(part), list(PAUSES)
    while True:
        try:
            return _attempt(entry, part)
        except web.NotAllowed as error:
            raise UserError(
                f"{entry.url}: leads to {str(error)[:200]!r}, which is not an https address. "
                f"Plain http is followed only for a file whose SHA-256 is listed. {BY_HAND}"
            ) from None
        except web.PASSING_FAILURES as error:
            reason = getattr(error, "reason", None) or error
            if _size(part) > farthest:
                farthest, pauses = _size(part), list(PAUSES)
            if not pauses:
                raise UserError(
                    f"{entry.url}: could not be downloaded ({reason}). Run the command again"
                    + (f" to go on from {byte_size(_size(part))}." if _size(part) else ".")
                ) from None
            say(f"The download stopped ({reason}). Trying again.")
            time.sleep(pauses.pop(0))


def _attempt(entry: Download, part: Path) -> bool:
    version = _version_file(part).read_text("utf-8") if _version_file(part).exists() else ""
    # With neither, nothing could show that two parts are of one file.
    have = _size(part) if version or entry.sha256 else 0
    headers = {"Range": f"bytes={have}-"} if have else {}
    if have and version:
        headers["If-Range"] = version
    schemes = "https?" if entry.sha256 else "https"
    reply = web.get(
        quote(entry.url, string.punctuation),
        lambda url: bool(re.fullmatch(rf"{schemes}://[\w.-]+(:\d+)?([/?#].*)?", url, re.I)),
        lambda: SILENCE_SECONDS,
        headers,
    )
    with closing(reply) as response:
        span = response.headers.get("Content-Range", "")
        if have and response.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            if entry.sha256:
                return True
        elif have and response.status == HTTPStatus.PARTIAL_CONTENT:
            rest = re.fullmatch(rf"bytes {have}-\d+/(\d+)", span)
            if rest and version in ("", _version(response)):
                _receive(entry, response, part, have, int(rest[1]))
                return True
        else:
            _require_file(entry, response)
            # Emptied first, so that old bytes never lie beside the new file's version.
            part.write_bytes(b"")
            atomic.write(_version_file(part), _version(response))
            _receive(entry, response, part, 0, response.length)
            return False
    part.unlink()
    return _attempt(entry, part)


def _require_file(entry: Download, response: HTTPResponse) -> None:
    if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise UserError(
            f"{entry.url}: needs a login, or consent to a licence (status {response.status}). "
            + BY_HAND
        )
    if response.status != HTTPStatus.OK:
        raise UserError(
            f"{entry.url}: the server does not give this file (status {response.status}). Update "
            "your copy of the board. If that does not help, tell its maintainers."
        )
    if response.headers.get_content_type() == "text/html":
        raise UserError(
            f"{entry.url}: gives a web page, such as a login or a licence form, and not the file. "
            + BY_HAND
        )


def _receive(
    entry: Download, response: HTTPResponse, part: Path, have: int, total: int | None
) -> None:
    if total and entry.size not in (None, total):
        raise _another_file(entry)
    total = total or entry.size
    require_room(part.parent, (total or have) - have, entry.url)
    with part.open("ab") as file, Progress(f"Downloading {entry.file_name}", total, have) as shown:
        for block in web.blocks(response):
            if total and (have := have + len(block)) > total:
                file.truncate(0)
                raise _another_file(entry)
            file.write(block)
            shown.advance(len(block))
    if total and have < total:
        raise ConnectionError("the body was cut short")


def require_room(folder: Path, size: int, what: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise UserError(
            f"{what}: needs {byte_size(size)}, but {folder} has only {byte_size(free)} free. Make "
            "room, or pass --inputs DIR with a folder on another disk."
        )


def _version(response: HTTPResponse) -> str:
    """What If-Range may quote (RFC 9110, 13.1.5): a strong tag, or else the date."""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _version_file(part: Path) -> Path:
    return part.with_suffix(".version")


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0
