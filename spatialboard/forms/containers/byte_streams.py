"""Bytes by position, from a file or from a deflated part of one."""

import mmap
import os
import threading
import zlib
from bisect import bisect_right
from typing import Any, Protocol

from spatialboard import limits
from spatialboard.forms.containers.zip_folders import unpack
from spatialboard.forms.faults import damaged

_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
# Windows cannot delete a file that is still mapped.
_DELETED_ON_CLOSE = getattr(os, "O_TEMPORARY", 0)
_PIECE = 32 * limits.KIB
_MOST_CHECKPOINTS = 256
_seeking = threading.Lock()


def _seek_and_read(descriptor: int, length: int, offset: int) -> bytes:
    with _seeking:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)


# Windows has no positioned read.
_pread = getattr(os, "pread", _seek_and_read)


class Stream(Protocol):
    size: int

    def read(self, offset: int, length: int) -> bytes:
        """Exactly these bytes."""

    def view(self, offset: int, length: int) -> Any:
        """A read-only buffer of these bytes, without a copy where that is possible."""


class FileStream:
    """Stays open for as long as an array refers to it. Any thread may read.

    A file in a zip is unpacked for that long. `path` is where a library finds the bytes.
    """

    descriptor, unpacked = -1, False

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            self.descriptor = os.open(path, _BINARY)
        except (NotADirectoryError, FileNotFoundError):
            self.path, self.unpacked = unpack(path), True
            self.descriptor = os.open(self.path, _BINARY | _DELETED_ON_CLOSE)
        self.size = os.lseek(self.descriptor, 0, os.SEEK_END)

    def __del__(self, close: Any = os.close, unlink: Any = os.unlink) -> None:
        if self.descriptor >= 0:
            close(self.descriptor)
        if self.unpacked and not _DELETED_ON_CLOSE:
            unlink(self.path)

    def read(self, offset: int, length: int) -> bytes:
        data = _pread(self.descriptor, length, offset) if offset + length <= self.size else b""
        if len(data) != length:
            raise damaged("what its name says")
        return data

    def view(self, offset: int, length: int) -> Any:
        start = offset - offset % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(
            self.descriptor, offset + length - start, access=mmap.ACCESS_READ, offset=start
        )
        return memoryview(mapped)[offset - start :]


class InflatedStream:
    """A zip member, inflated only as far as it is read and never held whole.

    Going back restarts from a checkpoint, so a long stack of maps can be read in any order.
    """

    def __init__(self, file: FileStream, start: int, packed: int, size: int, crc: int) -> None:
        self.size, self._crc = size, crc
        self._file, self._start, self._end = file, start, start + packed
        self._lock = threading.Lock()
        self._spacing = max(8 * limits.MIB, size // _MOST_CHECKPOINTS)
        self._checkpoints = [(0, start, zlib.decompressobj(-zlib.MAX_WBITS))]
        self._resume(0)

    def _resume(self, offset: int) -> None:
        at = bisect_right(self._checkpoints, offset, key=lambda checkpoint: checkpoint[0]) - 1
        self._made, self._taken, inflater = self._checkpoints[at]
        self._inflater = inflater.copy()
        # The bytes just before `_made`, from the start of the last read on.
        self._kept = b""

    def _more(self, most: int) -> bytes:
        if self._made >= self._checkpoints[-1][0] + self._spacing:
            self._checkpoints.append((self._made, self._taken, self._inflater.copy()))
        packed = self._inflater.unconsumed_tail
        if not packed:
            packed = self._file.read(self._taken, min(4 * _PIECE, most, self._end - self._taken))
            self._taken += len(packed)
        try:
            data = self._inflater.decompress(packed, most)
        except zlib.error:
            raise damaged("an npz archive") from None
        if not data and (self._inflater.eof or not packed):
            raise damaged("an npz archive")
        self._made += len(data)
        return data

    def read(self, offset: int, length: int) -> bytes:
        with self._lock:
            ahead = (made for made, _, _ in self._checkpoints if self._made < made <= offset)
            if offset < self._made - len(self._kept) or any(ahead):
                self._resume(offset)
            kept, self._kept = self._kept, b""
            while self._made < offset:
                kept = self._more(min(offset - self._made, limits.MIB))
            pieces = [kept[len(kept) - (self._made - offset) :]]
            while self._made < offset + length:
                pieces.append(self._more(max(offset + length - self._made, 256)))
            self._kept = b"".join(pieces)
            return self._kept[:length]

    def view(self, offset: int, length: int) -> Any:
        if offset > _PIECE or offset + length < self.size:
            return self.read(offset, length)
        # Only a member that is read to its end can be held to its checksum.
        data = self.read(0, self.size)
        if zlib.crc32(data) != self._crc:
            raise damaged("an npz archive")
        return memoryview(data)[offset:]
