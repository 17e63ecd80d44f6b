"""What a board's workflows install. A bare `spatialboard` would be a stranger's, from PyPI."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from spatialboard.board.git import Git
from spatialboard.errors import UserError

PIN_FILE = ".github/requirements.txt"
_PREAMBLE = """\
# What the workflows install. One line names a commit or a wheel of spatialboard:
#   spatialboard @ git+https://github.com/OWNER/spatialboard@COMMIT
# Each plug-in gets a line too: a git URL, NAME==VERSION, or a path such as ./plugins/NAME.
"""


def pin_files(source: str | None) -> dict[str, bytes]:
    """The requirements file, and the wheel that it names if that has no address.

    `source` is a pip URL or a wheel's path. Without it, the pin is whatever is running now.
    """
    if (source := source or installed_source()) is None:
        return {PIN_FILE: _PREAMBLE.encode()}
    if re.fullmatch(r"(git\+)?(https|ssh|file)://\S+", source):
        return {PIN_FILE: f"{_PREAMBLE}spatialboard @ {source}\n".encode()}
    if (wheel := Path(source)).suffix != ".whl" or not wheel.is_file():
        raise UserError(
            f"--install-from {source}: should be a wheel file, or a URL such as "
            "git+https://github.com/OWNER/spatialboard@COMMIT."
        )
    copy = f".github/{wheel.name}"
    return {PIN_FILE: f"{_PREAMBLE}./{copy}\n".encode(), copy: wheel.read_bytes()}


def is_pinned(root: Path) -> bool:
    here = r"|\./?" if (root / "spatialboard").is_dir() else ""
    line = rf"^ *(spatialboard(\[.*\])? *@ *\S+|(\S*/)?spatialboard-\d\S*\.whl{here})\s*(#.*)?$"
    return bool(re.search(line, (root / PIN_FILE).read_text("utf-8", "replace"), re.MULTILINE))


def installed_source() -> str | None:
    """Where another machine can get this very version, going by pip's record (PEP 610)."""
    try:
        origin = json.loads(
            metadata.distribution("spatialboard").read_text("direct_url.json") or ""
        )
    except (metadata.PackageNotFoundError, ValueError):
        return None
    url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        path = Path(url2pathname(urlsplit(url).path))
        if path.suffix == ".whl":
            return str(path) if path.is_file() else None
        if Git(path).ask("rev-parse", "--show-prefix") != "":
            return None
        url = Git(path).ask("remote", "get-url", "origin") or ""
        commit = commit or Git(path).ask("rev-parse", "HEAD")
    # Without the user name or token, which must not be published.
    if not (found := re.fullmatch(r"(?:https://|ssh://|git@)(?:[^@/]+@)?([\w.-]+)[:/](\S+)", url)):
        return None
    public = f"https://{found[1]}/{found[2]}"
    if commit:
        return f"git+{public}@{commit}"
    sha256 = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"{public}#sha256={sha256}" if sha256 else None
