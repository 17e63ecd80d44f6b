"""PNG, decoded only as far as the marked pixels need."""

import io
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from spatialboard.arrays import Array
from spatialboard.compiled.loops import compiled_loop
from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.stored_arrays import (
    LONE,
    MOST_MAP_BYTES,
    Box,
    Container,
    Decoded,
    check_pixels,
)
from spatialboard.forms.containers.tiff_and_exr import with_pillow
from spatialboard.forms.faults import Fault, damaged, decoding

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_END = b"\0\0\0\0IEND\xaeB`\x82"
# Each row starts with its filter. None and Sub do not refer to the row above.
_SUB, _PAETH = 1, 4
# By colour type.
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# The passes of an interlaced image: the first column and row, and the steps to the next ones.
_PASSES = (
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
)


def open_png(path: str) -> Container:
    stream = FileStream(path)
    head = stream.read(0, min(stream.size, 29))
    if len(head) < 29 or not head.startswith(_SIGNATURE + b"\0\0\0\rIHDR"):
        raise damaged("a PNG image")
    width, height, bits, colour, interlaced = struct.unpack(">16xIIBB2xB", head)
    check_pixels(width, height)
    deep = (bits, colour) == (16, 0)
    usual = deep and not interlaced

    def data() -> bytes:
        return stream.read(0, min(stream.size, MOST_MAP_BYTES))

    # A folder is listed before it is read, and a file that was cut short should show at once.
    if stream.read(stream.size - len(_END), len(_END)) != _END:
        with decoding("a PNG image"):
            _deflated_rows(data())

    def filtered(rows: int) -> Array:
        row_bytes = 1 + 2 * width
        return np.frombuffer(_inflated(data(), rows * row_bytes), np.uint8).reshape(rows, row_bytes)

    def decode() -> Array:
        with decoding("a PNG image"):
            if not usual:
                # Pillow checks no checksum of the pixels, and gives zeros for missing rows.
                size = _filtered_bytes(width, height, bits * _CHANNELS[colour], interlaced)
                _inflated(whole := data(), size)
                return with_pillow(io.BytesIO(whole), mode=None if deep else "L")
            rows = filtered(height)
        return _unfiltered(rows)

    def windows(boxes: Sequence[Box]) -> list[Array]:
        with decoding("a PNG image"):
            rows = filtered(max(top + rows for top, _, rows, _ in boxes))
        return [_window(rows, box) for box in boxes]

    # Anything but 16-bit grey counts as 8-bit, which serves for a mask and never for depth.
    dtype = np.dtype("u2" if deep else "u1")
    stored = Decoded((height, width), dtype, decode, windows if usual else None)
    return {LONE: lambda: stored}


def _unfiltered(filtered: NDArray[np.uint8]) -> NDArray[Any]:
    """From rows of 16-bit grey. Pillow takes several times as long."""
    height, width = len(filtered), filtered.shape[1] // 2
    if filtered[:, 0].max() > _PAETH:
        raise damaged("a PNG image")
    # The first row's filter refers to a row of zeros above it.
    values = np.empty((1 + height, width), "<u2")
    values[0] = 0
    _undo_filters(np.ascontiguousarray(filtered), height, width, values.view(np.uint8))
    return values[1:]


@compiled_loop
def _undo_filters(filtered: Array, height: int, width: int, made: Array) -> None:
    """Each byte was stored less a guess from those to the left (a), above (b) and between (c)."""

    def guess(kind: int, a: int, b: int, c: int) -> int:
        if kind < 4:
            return 0 if kind == 0 else a if kind == 1 else b if kind == 2 else (a + b) >> 1
        # Paeth's: whichever of the three is nearest to a + b − c.
        low, high, mark = min(a, b), max(a, b), 3 * c - b - a
        chosen = c + ((low - c) & ((high - mark - 1) >> 63))
        return chosen + ((high - chosen) & ((mark - low - 1) >> 63))

    def undo(kind: int, row: int) -> None:
        source, above = row * (1 + 2 * width) + 1, row * 2 * width
        into = above + 2 * width
        high = low = high_corner = low_corner = 0
        for at in range(0, 2 * width, 2):
            # The file has each value's high byte first.
            low_above, high_above = made[above + at] + 0, made[above + at + 1] + 0
            high = (filtered[source + at] + guess(kind, high, high_above, high_corner)) & 255
            low = (filtered[source + at + 1] + guess(kind, low, low_above, low_corner)) & 255
            made[into + at], made[into + at + 1] = low, high
            low_corner, high_corner = low_above, high_above

    for row in range(height):
        kind = filtered[row * (1 + 2 * width)]
        # With a constant, each call becomes a loop that has no branch.
        if kind == 0:
            undo(0, row)
        elif kind == 1:
            undo(1, row)
        elif kind == 2:
            undo(2, row)
        elif kind == 3:
            undo(3, row)
        else:
            undo(4, row)


def _window(filtered: NDArray[np.uint8], box: Box) -> NDArray[Any]:
    # A pixel depends only on those above it and to its left. So just that corner is undone, from
    # the last row that stands on its own.
    top, left, rows, columns = box
    first = int(np.flatnonzero(filtered[: top + 1, 0] <= _SUB).max(initial=0))
    corner = filtered[first : top + rows, : 1 + 2 * (left + columns)]
    return _unfiltered(corner)[-rows:, -columns:, None]


def _filtered_bytes(width: int, height: int, pixel_bits: int, interlaced: int) -> int:
    total = 0
    for left, top, across, down in _PASSES if interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, width, across)):
            total += len(range(top, height, down)) * (1 + (columns * pixel_bits + 7) // 8)
    return total


def _inflated(data: bytes, size: int) -> bytes:
    """The first so many bytes of the filtered rows."""
    rows = isal_zlib.decompressobj().decompress(_deflated_rows(data), size)
    if len(rows) < size:
        raise damaged("a PNG image")
    return rows


def _deflated_rows(data: bytes) -> bytes:
    """The deflated rows, from chunks that are all present and pass their checksums."""
    view, at, kind = memoryview(data), len(_SIGNATURE), b""
    pixels, labels = [], set()
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, at)
        body, (crc,) = (
            view[at + 4 : at + 8 + length],
            struct.unpack_from(">I", data, at + 8 + length),
        )
        if isal_zlib.crc32(body) != crc:
            raise damaged("a PNG image")
        if kind == b"IDAT":
            pixels.append(body[4:])
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            labels.add(bytes(body[4:84]).partition(b"\0")[0])
        at += length + 12
    if {b"near", b"far"} <= labels:
        raise Fault(
            "has `near` and `far` text chunks, so it is in MoGe's logarithmic code and not linear "
            "depth. Export depth.exr, or the depth as .npy."
        )
    return b"".join(pixels)
