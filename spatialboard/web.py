"""One GET request, whose every redirect the caller may refuse."""

import urllib.request
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from urllib.parse import urljoin

from spatialboard import limits

MOST_REDIRECTS = 5
# What a request or its body raises when another attempt may succeed.
PASSING_FAILURES = (OSError, HTTPException, UnicodeError)
_REDIRECTS = (301, 302, 303, 307, 308)


class NotAllowed(Exception):
    """The address, or one that it redirects to, is not one that the caller allows."""


def get(
    url: str,
    allows: Callable[[str], bool],
    silence_seconds: Callable[[], float],
    headers: Mapping[str, str] | None = None,
) -> HTTPResponse:
    """The first reply that is no redirect, or else the last redirect. A busy server raises."""
    # With only these handlers urllib opens no file or FTP address, and follows no redirect.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.addheaders = [("User-Agent", "spatialboard"), *(headers or {}).items()]
    for _ in range(MOST_REDIRECTS + 1):
        if not allows(url):
            raise NotAllowed(url)
        response: HTTPResponse = opener.open(url, timeout=silence_seconds())
        status = response.status
        if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            response.close()
            raise ConnectionError(f"the server is busy, with status {status}")
        if status not in _REDIRECTS:
            break
        response.close()
        location = response.headers.get("Location", "")
        try:
            url = urljoin(url, location)
        except ValueError:
            raise NotAllowed(location) from None
    return response


def blocks(response: HTTPResponse) -> Iterator[bytes]:
    """The body as it comes, so that a server that trickles cannot outlast a caller's deadline."""
    while block := response.read1(limits.MIB):
        yield block
    if response.length:
        raise ConnectionError("the body was cut short")
