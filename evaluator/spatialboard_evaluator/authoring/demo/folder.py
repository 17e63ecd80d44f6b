"""The demo's folder, which a later demo may empty only if nobody has worked in it."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.folder import CACHE_FOLDER, PRIVATE_FOLDER
from spatialboard.errors import UserError, examples

# Lists each file that a demo made, with its SHA-256. It is empty while the demo runs.
MANIFEST = ".spatialboard-demo"
# Scoring, building and file managers write these again.
MADE_AGAIN = (
    "site/",
    "results/",
    ".DS_Store",
    ".git/index",
    MANIFEST,
    *(f"{PRIVATE_FOLDER}/{name}/" for name in (CACHE_FOLDER, "downloads", "history", "published")),
)


@contextmanager
def demo_folder(folder: Path) -> Iterator[None]:
    """Gives the block an empty folder, and notes what the block leaves in it."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder}: is a file. Name a new or empty folder for the demo.")
    if folder.exists() and any(folder.iterdir()):
        _require_untouched(folder)
    atomic.write(folder / MANIFEST, "")
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != MANIFEST:
            path.unlink()
    try:
        yield
    finally:
        atomic.write(folder / MANIFEST, "".join(f"{line}\n" for line in _contents(folder)))


def _require_untouched(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        raise UserError(
            f"{folder}: is not empty, and is not an earlier demo. Name a new or empty folder."
        )
    made = set((folder / MANIFEST).read_text(encoding="utf-8").splitlines())
    # A demo that was killed listed nothing. With no site built, it was no board to work in.
    if not made and not (folder / "site").exists() and not (folder / ".git").exists():
        return
    if changed := [name for line, name in _contents(folder).items() if line not in made]:
        raise UserError(
            f"{folder}: has been worked in since the demo made it ({examples(changed)}), and a "
            "new demo would delete that. Name another folder, or delete this one yourself."
        )


def _contents(folder: Path) -> dict[str, str]:
    """Each file's name, by its line in the manifest."""
    lines = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if not name.startswith(MADE_AGAIN) and (path.is_symlink() or not path.is_dir()):
            content = path.read_bytes() if path.is_file() else b""
            lines[f"{hashlib.sha256(content).hexdigest()}  {name}"] = name
    return lines
