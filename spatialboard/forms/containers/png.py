"""PNG, decoded only as far as the marked pixels need."""

import io
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
# Each row starts with its filter. None and Sub do not refer to the row above.
_SUB = 1


def open_png(path: str) -> Container:
    stream = FileStream(path)
    head = stream.read(0, min(stream.size, 29))
    if len(head) < 29 or not head.startswith(_SIGNATURE + b"\0\0\0\rIHDR"):
        raise damaged("a PNG image")
    width, height, bits, colour, interlaced = struct.unpack(">16xIIBB2xB", head)
    check_pixels(width, height)
    deep = (bits, colour) == (16, 0)
    usual = deep and not interlaced
    data = stream.read(0, min(stream.size, MOST_MAP_BYTES))
    with decoding("a PNG image"):
        deflated = _deflated_rows(data)

    def decode() -> NDArray[Any]:
        with decoding("a PNG image"):
            if usual:
                return _unfiltered(deflated, width, height)
            return with_pillow(io.BytesIO(data), mode=None if deep else "L")

    def windows(boxes: Sequence[Box]) -> list[NDArray[Any]]:
        needed, row_bytes = max(top + rows for top, _, rows, _ in boxes), 1 + 2 * width
        with decoding("a PNG image"):
            inflated = zlib.decompressobj().decompress(deflated, needed * row_bytes)
            filtered = np.frombuffer(inflated, np.uint8).reshape(needed, row_bytes)
            return [_window(filtered, box) for box in boxes]

    # Anything but 16-bit grey counts as 8-bit, which serves for a mask and never for depth.
    dtype = np.dtype("u2" if deep else "u1")
    stored = Decoded((height, width), dtype, decode, windows if usual else None)
    return {LONE: lambda: stored}


def _unfiltered(deflated: bytes, width: int, height: int) -> NDArray[Any]:
    from PIL import Image

    return np.asarray(Image.frombytes("I;16", (width, height), deflated, "zip", "I;16B"))


def _window(filtered: NDArray[np.uint8], box: Box) -> NDArray[Any]:
    # Undoing the filters costs more than inflating, and a pixel depends only on those above it and
    # to its left. So just that corner is undone, from the last row that stands on its own.
    top, left, rows, columns = box
    first = int(np.flatnonzero(filtered[: top + 1, 0] <= _SUB).max(initial=0))
    corner = filtered[first : top + rows, : 1 + 2 * (left + columns)]
    values = _unfiltered(zlib.compress(corner.tobytes(), 0), left + columns, len(corner))
    return values[-rows:, -columns:, None]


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
        if zlib.crc32(body) != crc:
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
