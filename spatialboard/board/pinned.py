"""The file that says what a board's workflows and researchers install."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from spatialboard.board.git import Git

PIN_FILE = ".github/requirements.txt"
_FIX = "Run `spatialboard pin`, and commit what it writes."


def requirement(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def names_spatialboard(line: str, root: Path) -> bool:
    """By its address or wheel, as .github/install.py asks. On PyPI, the name is a stranger's."""
    here = r"|\./?" if (root / "spatialboard").is_dir() else ""
    pattern = rf"spatialboard(\[.*\])? *@ *\S+|(\S*/)?spatialboard-\d\S*\.whl{here}"
    return bool(re.fullmatch(pattern, requirement(line)))


def pin_lines(root: Path) -> list[str]:
    path = root / PIN_FILE
    return path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []


def is_pinned(root: Path) -> bool:
    return any(names_spatialboard(line, root) for line in pin_lines(root))


def pin_faults(root: Path) -> Iterator[str]:
    """Why another machine could not install it, as far as that shows without a network."""
    lines = pin_lines(root)
    # A board that is not on GitHub may have no use for one.
    if not (root / PIN_FILE).exists() and not (root / ".github/install.py").exists():
        return
    if (pins := sum(names_spatialboard(line, root) for line in lines)) != 1:
        yield (
            f"names {'more than one' if pins else 'no'} spatialboard to install, so the workflows "
            f"and researchers' `pip install` would fail. {_FIX}"
        )
    for line in filter(None, map(requirement, lines)):
        if fault := _unreachable(line, root):
            fix = _FIX if names_spatialboard(line, root) else "Correct that line."
            yield f"{line} {fault} {fix}"
        elif _is_ignored(line, root):
            yield f"{line} is ignored by git, so no clone has it. Add it with `git add --force`."


def _unreachable(line: str, root: Path) -> str | None:
    if re.search(r"(^|[\s@+])(file|ssh)://", line):
        return "is an address that only this machine, or your own login, can reach."
    if not re.fullmatch(r"[./~]\S*|[^\s:@]+\.whl", line):
        return None
    path = root / re.sub(r"\[.*\]$", "", line)
    if line.startswith(("/", "~")) or not path.resolve().is_relative_to(root.resolve()):
        return "lies outside the board, so no other machine has it."
    if not path.exists():
        return "is not there."
    if path.suffix == ".whl" and not zipfile.is_zipfile(path):
        return "is not a wheel."
    return None


def _is_ignored(line: str, root: Path) -> bool:
    """Not if the whole board is, as it is then in no repository of its own yet."""
    # check-ignore refuses any setting for patterns.
    git = Git(root, {"GIT_LITERAL_PATHSPECS": "0"})
    is_ignored = line.startswith("./") and git.ask("check-ignore", "--", line)
    return bool(is_ignored) and not git.ask("check-ignore", "--", PIN_FILE)
