"""The folder that a build works in. Git ignores it, and a later build deletes an abandoned one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock

_SUFFIX = ".building"
# Also tells a build's folder from one that a user has given a similar name.
_GITIGNORE = (
    b"# `spatialboard build` works here. If it is killed, the next build deletes this.\n*\n"
)


@contextmanager
def draft_folder(parent: Path, name: str) -> Iterator[Path]:
    """An empty folder under `parent`, which is deleted when the block ends."""
    _sweep(parent)
    folder = Path(mkdtemp(_SUFFIX, f".{name}.", parent))
    # The lock comes before the mark, so no sweep takes a running build for a dead one.
    with _held_then_deleted(folder):
        (folder / ".gitignore").write_bytes(_GITIGNORE)
        (folder / "work").mkdir()
        yield folder / "work"


def _sweep(parent: Path) -> None:
    for folder in parent.glob(f".*{_SUFFIX}"):
        # A running build holds its lock, and a user's folder has no mark.
        with suppress(OSError):
            if not folder.is_symlink() and (folder / ".gitignore").read_bytes() == _GITIGNORE:
                with _held_then_deleted(folder):
                    pass


@contextmanager
def _held_then_deleted(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", timeout=0)
    lock.acquire()
    try:
        yield
    finally:
        # The mark goes last, in case this too is killed.
        shutil.rmtree(folder / "work", ignore_errors=True)
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)
