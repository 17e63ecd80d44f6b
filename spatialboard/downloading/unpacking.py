"""Puts an archive's files in their places, and replaces only what an earlier one wrote."""

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from spatialboard import atomic, limits
from spatialboard.board.git import Git, add_ignore_patterns, literal_pattern
from spatialboard.downloading.archives import Member
from spatialboard.downloading.progress import Progress
from spatialboard.downloading.transfer import require_room
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import file_sha256

# git tries every pattern on every file, so more files than this are ignored by their suffix.
MOST_PATTERNS = 100


@dataclass
class Unpacked:
    # The SHA-256 that each file has in the archive.
    files: dict[str, str] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    # Those that differ from the archive's, and stay.
    kept: list[str] = field(default_factory=list)


def unpack(members: list[Member], folder: Path, earlier: Mapping[str, str], name: str) -> Unpacked:
    """`earlier` has the SHA-256 of each file as an earlier download left it."""
    folder.mkdir(parents=True, exist_ok=True)
    tracked = set((Git(folder).ask("ls-files", "-z") or "").split("\0"))
    _check_folders(members, folder, name)
    new = [m for m in members if m.name not in tracked and not os.path.lexists(folder / m.name)]
    require_room(folder, sum(member.size for member in new), name)
    # Beforehand, so that git offers nothing after an interruption either.
    _hide_from_git(folder, [member.name for member in new])
    done = Unpacked()
    with Progress(f"Unpacking {name}", sum(member.size for member in members)) as progress:
        for member in members:
            path = folder / member.name
            present = file_sha256(path) if path.is_file() else None
            is_ours = present is not None and present == earlier.get(member.name)
            may_write = member.name not in tracked and not path.is_symlink()
            may_write &= is_ours or not path.exists()
            checksum = _copy(member, None) if present or not may_write else None
            if may_write and (checksum is None or checksum != present):
                with atomic.replacing(path, durable=False) as file:
                    checksum = _copy(member, file)
                done.written.append(member.name)
            elif checksum != present:
                done.kept.append(member.name)
            done.files[member.name] = checksum or ""
            progress.advance(member.size)
    return done


def _copy(member: Member, target: IO[bytes] | None) -> str:
    """Gives the content's SHA-256."""
    checksum = hashlib.sha256()
    source = member.open() if member.open else None
    assert source is not None
    with source:
        while block := source.read(limits.MIB):
            checksum.update(block)
            if target:
                target.write(block)
    return checksum.hexdigest()


def _check_folders(members: list[Member], folder: Path, archive: str) -> None:
    names = {member.name for member in members}
    for parent in sorted({str(p) for name in names for p in PurePosixPath(name).parents} - {"."}):
        path = folder / parent
        if parent in names:
            raise UserError(f"{archive}: holds {parent} both as a file and as a folder.")
        if path.is_symlink() or path.is_file():
            raise UserError(
                f"{path}: is a link or a file, where {archive} has a folder. Nothing was unpacked. "
                "Move it away, or pass --inputs DIR to unpack in another place."
            )


def _hide_from_git(folder: Path, names: Collection[str]) -> None:
    """In the clone's own list, because a change to .gitignore would be offered for commit too."""
    git = Git(folder)
    if names and (prefix := git.ask("rev-parse", "--show-prefix")) is not None:
        listing = folder / git("rev-parse", "--git-path", "info/exclude")
        add_ignore_patterns(listing, ignore_patterns(prefix, names))


def ignore_patterns(prefix: str, names: Iterable[str]) -> list[str]:
    """For files below the folder `prefix`, which ends in '/': their top folders, or themselves."""
    tops = sorted({name.partition("/")[0] for name in names})
    by_suffix = len(tops) > MOST_PATTERNS
    patterns = (
        f"{literal_pattern(prefix)}*{literal_pattern(suffix)[1:]}"
        if by_suffix and (suffix := PurePosixPath(top).suffix) not in ("", ".jsonl")
        else literal_pattern(prefix + top)
        for top in tops
    )
    return list(dict.fromkeys(patterns))
