"""Containers whose values lie in the file as they do in memory, such as npy and PFM."""

import io
import json
import math
import re
import struct
import warnings
import zipfile
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.forms.containers.byte_streams import FileStream, InflatedStream, Stream
from spatialboard.forms.containers.stored_arrays import (
    LONE,
    NOT_NUMBERS,
    Container,
    Shape,
    Strided,
    c_strides,
    check_last_axes,
    check_pixels,
)
from spatialboard.forms.faults import Fault, damaged

# NumPy pads the header of any array of numbers with few axes to this length.
_USUAL_HEADER = 128
_LONGEST_HEADER = 10_000
_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,12})\s+(\d{1,12})\s+(-?)[\d.]+(?:[eE][-+]?\d+)?\r?\s")
_PGM_HEADER = re.compile(rb"P5" + 3 * rb"(?:\s|#[^\r\n]*+)++(\d{1,12})" + rb"\s")
_ETH3D_SHAPE = (4032, 6048)
_TENSOR_TYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "BOOL": "?",
    "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1",
}  # fmt: skip


def open_npy(path: str) -> Container:
    stream = FileStream(path)
    return {LONE: lambda: _npy(stream, 0, stream.size)}


def _npy(stream: Stream, start: int, size: int) -> Strided:
    head = stream.read(start, min(size, _USUAL_HEADER))
    if not head.startswith(npy.MAGIC_PREFIX) or len(head) < 12:
        raise _pickled() if head.startswith(b"\x80") else damaged("a NumPy array")
    length = 10 + head[8] + (head[9] << 8) if head[6] == 1 else 12 + head[8] + (head[9] << 8)
    if length != len(head):
        head = stream.read(start, min(length, _LONGEST_HEADER))
    shape, dtype, strides, needed = _npy_header(head)
    if length + needed > size:
        check_last_axes(shape)
        raise Fault(
            f"is cut short: its header promises {needed:,} bytes for the shape {shape}, and it has "
            f"{max(size - length, 0):,}. Write or copy it again."
        )
    return Strided(stream, start + length, shape, dtype, strides)


def _pickled() -> Fault:
    return Fault(
        "holds pickled Python objects, which are never loaded, since they can run code. "
        "Save plain arrays, as in np.savez(path, depth=depth, intrinsics=K)."
    )


@lru_cache(maxsize=256)
def _npy_header(head: bytes) -> tuple[Shape, np.dtype[Any], Shape, int]:
    """Shape, type, strides and bytes. A folder's maps mostly share one header."""
    file = io.BytesIO(head)
    try:
        first = npy.read_magic(file) == (1, 0)
        with warnings.catch_warnings(action="ignore"):
            read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, fortran, dtype = read(file)
    except Exception:  # The header is a Python literal, and its parser fails in many ways.
        raise damaged("a NumPy array") from None
    if dtype.hasobject:
        raise _pickled()
    if dtype.kind not in "fiub" or min(shape, default=0) < 0 or len(shape) > 8:
        raise Fault(NOT_NUMBERS)
    strides = c_strides(shape[::-1] if fortran else shape, dtype.itemsize)
    return shape, dtype, strides[::-1] if fortran else strides, dtype.itemsize * math.prod(shape)


def open_npz(path: str) -> Container:
    stream = FileStream(path)
    try:
        with open(stream.descriptor, "rb", closefd=False) as file, zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, OverflowError):
        raise damaged("an npz archive") from None
    return {m.filename.removesuffix(".npy"): partial(_member, stream, m) for m in members}


def _member(file: FileStream, member: zipfile.ZipInfo) -> Strided:
    mark, name, extra = struct.unpack("<4s22xHH", file.read(max(member.header_offset, 0), 30))
    start = member.header_offset + 30 + name + extra
    if mark != b"PK\3\4" or member.header_offset < 0 or start + member.compress_size > file.size:
        raise damaged("an npz archive")
    if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise Fault("is encrypted, or not compressed as np.savez_compressed does. Save it so.")
    if member.compress_type == zipfile.ZIP_STORED:
        return _npy(file, start, member.compress_size)
    stream = InflatedStream(file, start, member.compress_size, member.file_size, member.CRC)
    stored = _npy(stream, 0, stream.size)
    if stored.offset + stored.dtype.itemsize * math.prod(stored.shape) != stream.size:
        raise Fault(
            f"unpacks to {stream.size:,} bytes, more than its array of shape {stored.shape} can "
            "need. Save it again with np.savez_compressed."
        )
    return stored


def open_safetensors(path: str) -> Container:
    """The library's NumPy interface lacks bfloat16, and would map the file for two pixels."""
    stream = FileStream(path)
    length = int.from_bytes(stream.read(0, 8), "little")
    try:
        if length > 16 * limits.MIB:
            raise ValueError
        header = json.loads(stream.read(8, length))
        return {
            name: partial(_tensor, stream, 8 + length, entry)
            for name, entry in header.items()
            if name != "__metadata__"
        }
    except (ValueError, AttributeError, RecursionError):
        raise damaged("a safetensors file") from None


def _tensor(stream: FileStream, start: int, entry: Any) -> Strided:
    try:
        kind, shape, (first, end) = entry["dtype"], tuple(entry["shape"]), entry["data_offsets"]
        if len(shape) > 8 or not all(type(n) is int and n >= 0 for n in (*shape, first, end)):
            raise ValueError
        if kind not in _TENSOR_TYPES:
            raise Fault("holds a type that is too coarse for depth, or unknown. Save float32.")
    except (KeyError, TypeError, ValueError):
        raise damaged("a safetensors file") from None
    dtype = np.dtype(_TENSOR_TYPES[kind])
    check_last_axes(shape)
    if end - first != dtype.itemsize * math.prod(shape) or start + end > stream.size:
        raise damaged("a safetensors file")
    stored = Strided(stream, start + first, shape, dtype, c_strides(shape, dtype.itemsize))
    if kind == "BF16":
        return stored._replace(dtype=np.dtype(np.float32), widen=("<u2", _from_bfloat16))
    return stored


def _from_bfloat16(halves: NDArray[Any]) -> NDArray[Any]:
    return (halves.astype(np.uint32) << 16).view(np.float32)


def open_pfm(path: str) -> Container:
    stream = FileStream(path)
    if not (header := _PFM_HEADER.match(stream.read(0, min(stream.size, _USUAL_HEADER)))):
        raise damaged("a PFM image")
    width, height = int(header[2]), int(header[3])
    check_pixels(width, height)
    shape = (height, width, 3) if header[1] == b"F" else (height, width)
    row, *rest = c_strides(shape, 4)
    if header.end() + height * row > stream.size:
        raise damaged("a PFM image")
    # The bottom row comes first, and the sign of the scale gives the byte order.
    dtype = np.dtype("<f4" if header[4] else ">f4")
    stored = Strided(stream, header.end() + (height - 1) * row, shape, dtype, (-row, *rest))
    return {LONE: lambda: stored}


def open_pgm(path: str) -> Container:
    """Pillow would stretch the values if the header's maximum is not 65535."""
    stream, kind = FileStream(path), "a binary (P5) PGM image"
    if not (header := _PGM_HEADER.match(stream.read(0, min(stream.size, _LONGEST_HEADER)))):
        raise damaged(kind)
    width, height, most = map(int, header.groups())
    return _rows(stream, header.end(), (height, width), ">u2" if most > 255 else "u1", kind)


def open_dpt(path: str) -> Container:
    stream, kind = FileStream(path), "one of Sintel's depth maps"
    mark, width, height = struct.unpack("<4sII", stream.read(0, 12))
    if mark != b"PIEH":
        raise damaged(kind)
    return _rows(stream, 12, (height, width), "<f4", kind)


def open_eth3d(path: str) -> Container:
    return _rows(FileStream(path), 0, _ETH3D_SHAPE, "<f4", "one of ETH3D's 6048×4032 depth maps")


def _rows(stream: FileStream, start: int, shape: Shape, code: str, kind: str) -> Container:
    """One map that fills the rest of its file."""
    dtype = np.dtype(code)
    check_pixels(shape[1], shape[0])
    if start + math.prod(shape) * dtype.itemsize != stream.size:
        raise damaged(kind)
    stored = Strided(stream, start, shape, dtype, c_strides(shape, dtype.itemsize))
    return {LONE: lambda: stored}
