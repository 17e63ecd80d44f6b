"""Pins the spatialboard that a board's workflows install."""

import re
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.pinned import PIN_FILE, names_spatialboard, pin_lines, requirement
from spatialboard.errors import UserError
from spatialboard.new_board.own_wheel import own_wheel

_PREAMBLE = """\
# What the workflows and researchers install. `spatialboard pin` writes the line of spatialboard.
# Each plug-in gets a line too: a git URL, NAME==VERSION, or a path such as ./plugins/NAME.
"""
_COPY = re.compile(r"\./\.github/spatialboard-[^/\\]+\.whl")


def pin_files(root: Path, source: str | None) -> dict[str, bytes]:
    """A wheel, unless `source` is an address, and the requirements file with its other lines.

    `source` is a pip URL or a wheel's path. Without it, the pin is whatever is running now.
    """
    files = {}
    if source and re.fullmatch(r"(git\+)?https://[^\s@/]+/\S+", source):
        line = f"spatialboard @ {source}"
    else:
        name, content = _given_wheel(source) if source else own_wheel()
        files[f".github/{name}"], line = content, f"./.github/{name}"
    lines = pin_lines(root) or _PREAMBLE.splitlines()
    others = [each for each in lines if not names_spatialboard(each, root)]
    return files | {PIN_FILE: "".join(f"{each}\n" for each in (*others, line)).encode()}


def pin_notes(source: str | None) -> list[str]:
    if source is None or "://" not in source:
        return []
    return [
        f"{source} was pinned as you gave it. See that it is pushed and public, and that it is "
        "the version that scores. Without --install-from, the pin is a copy of this very version."
    ]


def repin(root: Path, source: str | None) -> list[str]:
    """Returns the files that it wrote or deleted. Plug-ins' lines stay."""
    former = [requirement(line) for line in pin_lines(root)]
    if source is None and {".", "./"} & set(former) and (root / "spatialboard").is_dir():
        return []
    files = pin_files(root, source)
    changed = [name for name, content in files.items() if atomic.write(root / name, content)]
    for name in (line[2:] for line in former if _COPY.fullmatch(line) and line[2:] not in files):
        (root / name).unlink(missing_ok=True)
        changed.append(name)
    return changed


def _given_wheel(source: str) -> tuple[str, bytes]:
    wheel = Path(source)
    if not re.fullmatch(r"spatialboard-\d\S*\.whl", wheel.name) or not wheel.is_file():
        raise UserError(
            "--install-from: should be a wheel of spatialboard, or a public https address with no "
            "login in it, such as git+https://github.com/OWNER/spatialboard@COMMIT. Leave it out "
            "to pin the version that is running."
        )
    return wheel.name, wheel.read_bytes()
