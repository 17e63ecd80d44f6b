"""Writes that either happen whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".draft"


@contextmanager
def replacing(path: Path, *, mode: int = 0o666, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place when the block ends cleanly, and leaves no trace otherwise.

    Only what can be made again, such as a cache, should give up `durable`.
    """
    new_folders = [folder for folder in path.parents if not folder.exists()]
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        for folder in new_folders:
            if not any(folder.iterdir()):
                folder.rmdir()
        raise


def write(path: Path, content: bytes | str, *, mode: int = 0o666) -> bool:
    """Gives `path` this content, and tells whether that changed it."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return False
    with replacing(path, mode=mode) as file:
        file.write(data)
    return True


def sweep(folder: Path) -> None:
    """Removes the drafts of a killed process. No other writer may be at work in the folder."""
    for draft in folder.rglob(f".*{DRAFT_SUFFIX}"):
        draft.unlink()
