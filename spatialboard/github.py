"""GitHub's REST API, through its own `gh`, which holds the login."""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from spatialboard.errors import UserError
from spatialboard.text import one_line

HOST = "github.com"
# Seconds to wait before each further attempt, unless GitHub names a time.
PAUSES = (2.0, 10.0)
SECONDARY_PAUSE, LONGEST_PAUSE = 60, 120
_SILENCE_SECONDS = 120
# Lets git use gh's login, whatever credentials it would otherwise try.
GIT_LOGIN = {
    "GIT_CONFIG_COUNT": "2",
    **{f"GIT_CONFIG_KEY_{at}": f"credential.https://{HOST}.helper" for at in (0, 1)},
    "GIT_CONFIG_VALUE_0": "",
    "GIT_CONFIG_VALUE_1": "!gh auth git-credential",
}


class GitHubError(UserError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        # 0 if there was no reply.
        self.status = status


class Unavailable(GitHubError):
    """Any other request would fail too."""


class NoLogin(Unavailable):
    """gh is not installed, or nobody is logged in to it."""


class _Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def repository_name(address: str | None) -> str | None:
    """OWNER/NAME, if the address is that of a repository on GitHub."""
    pattern = r"(?:\w+://)?(?:[^@/]+@)?(?:ssh\.|www\.)?github\.com(?::\d+/|[:/])([\w-]+/[\w.-]+?)(?:\.git)?/?"
    return found[1] if (found := re.fullmatch(pattern, address or "", re.ASCII | re.I)) else None


def login() -> str:
    return str(get("user")["login"]).lower()


def get(path: str, **query: object) -> Any:
    return _json(_call("GET", _with_query(path, query)))


def find(path: str) -> Any:
    """None if there is no such thing."""
    try:
        return get(path)
    except GitHubError as error:
        if error.status == 404:
            return None
        raise


def every(path: str, within: str | None = None, **query: object) -> list[Any]:
    """All pages of a list. `within` names the reply's field that holds it, if one does."""
    found = []
    for page in count(1):
        reply = _call("GET", _with_query(path, {**query, "per_page": 100, "page": page}))
        found += _json(reply)[within] if within else _json(reply)
        if 'rel="next"' not in reply.headers.get("link", ""):
            break
    return found


def post(path: str, **fields: object) -> Any:
    return _json(_call("POST", path, json.dumps(fields).encode()))


def upload(address: str, file: Path, **query: object) -> Any:
    return _json(_call("POST", _with_query(address, query), file))


def delete(path: str) -> None:
    _call("DELETE", path)


def _with_query(path: str, query: Mapping[str, object]) -> str:
    return f"{path}?{urlencode(query)}" if query else path


def _json(reply: _Reply) -> Any:
    try:
        return json.loads(reply.body)
    except ValueError:
        raise GitHubError("GitHub's reply was cut short.") from None


def _call(method: str, path: str, content: bytes | Path | None = None) -> _Reply:
    """A write that failed may still have happened, so it is repeated only after a rate limit."""
    for usual in (*PAUSES, None):
        status, _, body = reply = _gh(method, path, content)
        if 200 <= status < 300:
            return reply
        asked = _pause_asked_for(reply)
        is_limited, pause = asked is not None, (usual or 0.0) if asked is None else asked
        may_repeat = is_limited or (method == "GET" and (status >= 500 or not status))
        if usual is None or not may_repeat or pause > LONGEST_PAUSE:
            break
        time.sleep(pause)
    if is_limited:
        raise Unavailable(f"GitHub's rate limit is reached for {pause:.0f} seconds.", status)
    if status == 401:
        raise NoLogin("GitHub refuses the login of `gh`. Run `gh auth login`.", status)
    what = f"{method} {path.partition('?')[0]}"
    kind = GitHubError if status else Unavailable
    raise kind(f"GitHub: {what} failed ({status or 'no reply'}): {_complaint(body)}", status)


def _pause_asked_for(reply: _Reply) -> float | None:
    """In seconds, if a rate limit is reached. The order is that of GitHub's documentation."""
    status, headers, body = reply
    if status not in (403, 429):
        return None
    if "retry-after" in headers:
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(0, float(headers.get("x-ratelimit-reset", 0)) - time.time())
    return SECONDARY_PAUSE if status == 429 or b"secondary rate limit" in body else None


def _complaint(body: bytes) -> str:
    try:
        told = json.loads(body)
        details = (each.get("message") or each.get("code") for each in told.get("errors", ()))
        return one_line("; ".join([told["message"], *filter(None, details)]))[:300]
    except (ValueError, KeyError, AttributeError, TypeError):
        return one_line(body.decode(errors="replace"))[:300]


def _gh(method: str, path: str, content: bytes | Path | None) -> _Reply:
    words = ["gh", "api", "--hostname", HOST, "--include", "--method", method, path]
    words += ["--header", "Accept: application/vnd.github+json"]
    if isinstance(content, Path):
        words += [
            "--input",
            os.fspath(content),
            "--header",
            "Content-Type: application/octet-stream",
        ]
    elif content:
        words += ["--input", "-"]
    quiet = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1", "GH_TELEMETRY": "false"}
    plain = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
    try:
        done = subprocess.run(
            words,
            input=content if isinstance(content, bytes) else b"",
            env={**os.environ, **quiet, **plain},
            capture_output=True,
            timeout=None if isinstance(content, Path) else _SILENCE_SECONDS,
        )
    except FileNotFoundError:
        raise NoLogin("GitHub's `gh` is not installed: see https://cli.github.com.") from None
    except subprocess.TimeoutExpired:
        return _Reply(0, {}, b"it took too long")
    if done.returncode == 4:
        raise NoLogin("`gh` is not logged in. Run `gh auth login`, or set GH_TOKEN.")
    head, _, body = done.stdout.replace(b"\r\n", b"\n").partition(b"\n\n")
    if not (found := re.match(rb"HTTP/\S+ (\d{3})", head)):
        return _Reply(0, {}, done.stderr)
    fields = (line.partition(":") for line in head.decode(errors="replace").splitlines()[1:])
    return _Reply(int(found[1]), {name.lower(): text.strip() for name, _, text in fields}, body)
