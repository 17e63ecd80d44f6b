"""A zip as a folder: `maps.zip/a/b.npy` is the path of a file in it."""

import errno
import os
import tempfile
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from spatialboard import limits
from spatialboard.forms.faults import Fault, decoding

_A_ZIP = "a zip archive"


class _Archive(NamedTuple):
    file: zipfile.ZipFile
    members: dict[str, zipfile.ZipInfo]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def enclosing_file(path: str) -> tuple[Path, str] | None:
    """For a path that leads through a file: that file, and the rest of the path."""
    outer = next(filter(os.path.isfile, Path(path).parents), None)
    return (outer, Path(path).relative_to(outer).as_posix()) if outer else None


def members_of(path: Path) -> dict[str, zipfile.ZipInfo]:
    return _archive(path).members


def _archive(path: Path) -> _Archive:
    status = path.stat()
    return _listed(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=4)
def _listed(path: Path, version: object) -> _Archive:
    with decoding(_A_ZIP):
        file = zipfile.ZipFile(path)
    named = []
    for member in file.infolist():
        parts = [part for part in member.filename.replace("\\", "/").split("/") if part != "."]
        if parts and parts[-1] and not any(map(is_hidden, parts)):
            named.append(([part for part in parts if part], member))
    # The zip of a folder is that folder.
    tops = {parts[0] if len(parts) > 1 else "" for parts, _ in named}
    start = 1 if len(tops) == 1 and all(tops) else 0
    members = {"/".join(parts[start:]): member for parts, member in named}
    if len(members) < len(named):
        raise Fault("holds two files with the same name. Make the zip again, from a new file.")
    return _Archive(file, members)


def open_file(path: str) -> IO[bytes]:
    """Opens an ordinary file, or one in a zip."""
    inside = None if Path(path).exists() else enclosing_file(path)
    if not (inside and is_zip(inside[0])):
        return Path(path).open("rb")
    archive = _archive(inside[0])
    if (member := archive.members.get(inside[1])) is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    if member.file_size > limits.ZIPPED_FILE_BYTES:
        raise Fault(
            f"unpacks to more than {limits.ZIPPED_FILE_BYTES // limits.MIB:,} MiB, the limit for "
            "one file in a zip. Unpack the zip, and pass its folder."
        )
    try:
        return archive.file.open(member)
    except Exception:  # zipfile has an error of another type for each of these.
        raise Fault(
            "is encrypted or damaged, or is compressed in an unusual way. Unpack the zip, and "
            "pass its folder."
        ) from None


def unpack(path: str) -> str:
    """Copies one file of a zip to a temporary file, which the caller deletes."""
    with open_file(path) as packed:
        descriptor, name = tempfile.mkstemp(prefix="spatialboard-")
        try:
            with os.fdopen(descriptor, "wb") as copy:
                while piece := _next_piece(packed):
                    copy.write(piece)
        except BaseException:
            Path(name).unlink()
            raise
    return name


def _next_piece(packed: IO[bytes]) -> bytes:
    # Apart from the writing, so that a full disk is not reported as a damaged zip.
    with decoding(_A_ZIP):
        return packed.read(limits.MIB)
