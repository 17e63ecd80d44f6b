"""What an unfinished run has reduced so far, so that it can go on after a crash.

    header JSON  "\\n"  (position: u32, length: u32, CRC-32: u32, the item's record) ...

It holds predictions in the clear, so it lies where git ignores it.
"""

import itertools
import json
import os
import struct
import threading
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from spatialboard.board.records import FORMAT
from spatialboard.errors import UserError
from spatialboard.text import count, say

_HEAD = struct.Struct("<III")


class Journal:
    def __init__(self, path: Path, about: Mapping[str, Any], *, resume: bool | None) -> None:
        """`about` is all that the records depend on. A journal about anything else is refused.

        So is any other that has records, unless `resume` says what to do with them.
        """
        self.path, self._lock = path, FileLock(f"{path}.lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UserError(
                f"{path}: another run of this method, task and track is under way. Wait for it."
            ) from None
        # By position: its record's offset and length.
        self.spans: dict[int, tuple[int, int]] = {}
        self._file, self._reading = _opened(path), threading.Lock()
        header = _header(about)
        # Release 0.1.0 did not record the items' wording.
        released = _header({name: about[name] for name in about if name != "wording"})
        same = self._file.readline(2**16) in (header, released)
        end = self._replay()
        done = count(len(self.spans), "item")
        if self.spans and resume is False:
            self._file.close()
            kept = next(p for n in itertools.count(1) if not (p := Path(f"{path}.{n}")).exists())
            path.rename(kept)
            say(f"Starting again. The unfinished run, with {done}, is kept as {kept}.")
            self._file, self.spans = _opened(path), {}
        elif self.spans and not (same and resume):
            self.close()
            raise UserError(
                f"{path}: an unfinished run has {done} done. "
                + (
                    "If your model and its settings are the same, pass resume=True to go on with it"
                    if same
                    else "It had another checkpoint, or other items or options. Use the same ones "
                    "to go on with it"
                )
                + ". Otherwise pass resume=False, which sets it aside and starts again."
            )
        if not self.spans:
            self._file.seek(0)
            end = self._file.write(header)
        self._file.truncate(end)
        self._file.flush()

    def _replay(self) -> int:
        """Notes the whole records, and tells where they end. A crash may have torn the last."""
        end, size = self._file.tell(), self.path.stat().st_size
        while len(head := self._file.read(_HEAD.size)) == _HEAD.size:
            position, length, crc = _HEAD.unpack(head)
            if length > size or _checksum(position, self._file.read(length)) != crc:
                break
            self.spans[position], end = (end + _HEAD.size, length), self._file.tell()
        return end

    def append(self, position: int, record: bytes) -> None:
        offset = self._file.seek(0, os.SEEK_END) + _HEAD.size
        self._file.write(_HEAD.pack(position, len(record), _checksum(position, record)))
        self._file.write(record)
        self._file.flush()
        self.spans[position] = offset, len(record)

    def read(self, position: int) -> bytes:
        """Empty for an item that failed or was left out. Several threads may read at once."""
        offset, length = self.spans.get(position, (0, 0))
        with self._reading:
            self._file.seek(offset)
            return self._file.read(length)

    def close(self, *, finished: bool = False) -> None:
        self._file.close()
        if finished:
            self.path.unlink()
        self._lock.release()


def _header(about: Mapping[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **about}, sort_keys=True).encode() + b"\n"


def _opened(path: Path) -> BinaryIO:
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
    return os.fdopen(os.open(path, flags, 0o600), "r+b")


def _checksum(position: int, record: bytes) -> int:
    # Never zero for an empty record, so that a run of zeros left by a power cut is no record.
    return zlib.crc32(record, position + 1)
