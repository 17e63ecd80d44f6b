"""The ordinary files of a zip or tar archive. All are listed and checked before any is read."""

import errno
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from spatialboard import limits
from spatialboard.board.benchmarks import ARCHIVE_SUFFIXES
from spatialboard.errors import UserError, examples
from spatialboard.forms.containers.zip_folders import is_hidden
from spatialboard.text import byte_size, composed, count, say

# Arrays and weights that are zips inside, and are meant to stay whole.
_NOT_ARCHIVES = (".npz", ".pt", ".pth")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, NotImplementedError, UnicodeDecodeError, OSError),
)
_BY_HAND = "If you trust it, unpack it with another program, and pass its folder as --inputs DIR."


@dataclass(frozen=True)
class Member:
    # With '/' between its parts, none of which is empty or starts with a dot.
    name: str
    size: int
    # None for a link or a device.
    open: Callable[[], IO[bytes] | None] | None


class _TarEntry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a header of any length into memory."""
        if self.size < 0 or (not self.isreg() and self.size > limits.MIB):
            raise tarfile.ReadError("a header has an impossible length")
        return super()._proc_member(archive)  # type: ignore[misc]


@contextmanager
def opened(path: Path, name: str) -> Iterator[list[Member]]:
    """In the archive's order. A file that is no archive is its own only member, called `name`."""
    try:
        with ExitStack() as stack:
            yield _checked(_entries(path, name, stack), name, path.stat().st_size)
    except _DAMAGE as error:
        # Any other number is the disk's complaint, and not a decoder's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        reason = str(error).partition("\n")[0].rstrip(":")
        raise UserError(f"{name}: is damaged, or is not a zip or tar archive ({reason}).") from None


def _entries(path: Path, name: str, stack: ExitStack) -> Iterator[Member]:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip and not name.lower().endswith(_NOT_ARCHIVES):
        archive = stack.enter_context(zipfile.ZipFile(path))
        for info in archive.infolist():
            # zipfile puts no bound on the memory that the other methods take.
            if info.flag_bits & 1 or info.compress_type not in (0, zipfile.ZIP_DEFLATED):
                raise UserError(f"{name}: is encrypted, or has an unusual compression. {_BY_HAND}")
            is_plain = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
            if not info.filename.endswith(("/", "\\")):
                read = partial(archive.open, info) if is_plain else None
                yield Member(info.filename, info.file_size, read)
        return
    try:
        tar = stack.enter_context(tarfile.open(path, tarinfo=_TarEntry))  # noqa: SIM115
    except tarfile.ReadError:
        if name.lower().endswith(ARCHIVE_SUFFIXES):
            raise
        yield Member(name, path.stat().st_size, lambda: path.open("rb"))
        return
    for entry in tar:
        extract = partial(tar.extractfile, entry) if entry.isreg() else None
        yield Member("" if entry.isdir() else entry.name, entry.size, extract)
    # tarfile stops in silence at a bad header, and never reaches the checksum of the compression.
    if tar.fileobj and any(tar.fileobj.read(limits.MIB)):
        raise tarfile.ReadError("it goes on after its end")


def _checked(entries: Iterator[Member], archive: str, packed_size: int) -> list[Member]:
    most = max(limits.ARCHIVE_GROWTH * packed_size, limits.ARCHIVE_ANY_GROWTH_BYTES)
    members: dict[str, Member] = {}
    left_out, size = [], 0
    for number, entry in enumerate(entries):
        if number == limits.ARCHIVE_FILES:
            raise UserError(f"{archive}: holds over {limits.ARCHIVE_FILES:,} files. {_BY_HAND}")
        if (size := size + entry.size) > most:
            raise UserError(
                f"{archive}: would unpack to over {byte_size(most)}, which is too much for an "
                f"archive of {byte_size(packed_size)}. {_BY_HAND}"
            )
        path = entry.name.replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if path.startswith("/") or ".." in parts or path[1:2] == ":" or not is_one_line(path):
            raise UserError(
                f"{archive}: holds the path {entry.name[:200]!r}, which is not a plain path inside "
                "its folder. Nothing was unpacked. Tell the board's maintainers."
            )
        # A name with a dot could be .git or .gitattributes, which steer git.
        if parts and not any(map(is_hidden, parts)):
            if entry.open is None:
                left_out.append(path)
            else:
                # Of two entries with one name, tar keeps the later.
                members.pop(name := "/".join(parts), None)
                members[name] = replace(entry, name=name)
    if left_out:
        links = count(len(left_out), "link or device", "links or devices")
        say(f"{archive}: left out {links}: {examples(left_out)}.")
    return list(members.values())


def is_one_line(name: str) -> bool:
    return not any(ord(letter) < 32 for letter in name)


def below(
    members: list[Member], wanted: Collection[str], folder: str | None, task: str, archive: str
) -> list[Member]:
    """The members in the folder where the items' paths start, named as the items name them."""
    spelled = {composed(name): name for name in wanted}
    if folder is None:
        start = _start(members, spelled, task, archive)
    else:
        start = composed("".join(f"{part}/" for part in folder.split("/") if part not in ("", ".")))
    names = ((composed(member.name), member) for member in members)
    inside = ((name[len(start) :], member) for name, member in names if name.startswith(start))
    return [replace(member, name=spelled.get(name, name)) for name, member in inside]


def _start(members: list[Member], wanted: Collection[str], task: str, archive: str) -> str:
    """The folder that holds most of the items' files. Among equals, the one named for the task."""
    fits: Counter[str] = Counter()
    for member in members:
        start, rest = "", composed(member.name)
        while rest:
            if rest in wanted:
                fits[start] += 1
            first, _, rest = rest.partition("/")
            start += f"{first}/"
    most = max(fits.values(), default=0)
    best = sorted(start for start, number in fits.items() if number == most) or [""]
    best = [start for start in best if task in start.split("/")] or best
    if len(best) > 1:
        raise UserError(
            f"{archive}: has files with the items' names in several folders: "
            f"{examples(start or '.' for start in best)}. Name the right one as `folder`, in its "
            "entry under `inputs` in benchmark.yml."
        )
    return best[0]
