"""MATLAB's files: SciPy reads version 5, and version 7.3 is HDF5."""

import math
import struct
import warnings
import zlib
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.hdf5 import matlab_axes, open_entry
from spatialboard.forms.containers.stored_arrays import (
    NOT_NUMBERS,
    Container,
    Decoded,
    Shape,
    check_bytes,
)
from spatialboard.forms.faults import Fault, damaged, decoding

_A_MAT = "a MATLAB file of version 5 or later"
_HEADER = 128
_TYPES = {"double": "f8", "single": "f4", "logical": "?"} | {
    name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")
}
# The format's codes: for a compressed variable, for a complex one, and for each type's bytes.
_COMPRESSED, _COMPLEX = 15, 0x800
_VALUE_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8}


def open_mat(path: str) -> Container:
    from scipy.io.matlab import matfile_version, whosmat

    stream = FileStream(path)
    with decoding(_A_MAT):
        major, _ = matfile_version(stream.path, appendmat=False)
        if major == 0:
            raise damaged(_A_MAT)
        if major == 2:
            return open_entry(stream, "", matlab=True)
        listed = whosmat(stream.path, appendmat=False)
    if len({name for name, _, _ in listed}) < len(listed):
        raise damaged(_A_MAT)
    return {each[0]: partial(_variable, stream, at, *each) for at, each in enumerate(listed)}


def _variable(stream: FileStream, number: int, name: str, shape: Shape, kind: str) -> Decoded:
    from scipy.io import loadmat

    if kind not in _TYPES or min(shape, default=0) < 0:
        raise Fault(NOT_NUMBERS)
    dtype, axes = np.dtype(_TYPES[kind]), matlab_axes(shape[::-1])

    @cache
    def decode() -> NDArray[Any]:
        check_bytes(math.prod(shape) * dtype.itemsize)
        with decoding(_A_MAT), warnings.catch_warnings(action="ignore"):
            _check_tags(stream, number, math.prod(shape))
            values = loadmat(stream.path, appendmat=False, variable_names=[name])[name]
            return np.asarray(values, dtype).T.transpose(axes)

    return Decoded(tuple(shape[::-1][axis] for axis in axes), dtype, decode)


def _check_tags(stream: FileStream, number: int, count: int) -> None:
    """SciPy trusts the type and the length that precede the values, and a wrong type crashes it."""
    pair = struct.Struct("<II" if stream.read(_HEADER - 2, 2) == b"IM" else ">II")
    at = _HEADER
    for _ in range(number):
        at += 8 + pair.unpack(stream.read(at, 8))[1]
    head = stream.read(at, min(stream.size - at, 4 * limits.KIB))
    if pair.unpack_from(head)[0] == _COMPRESSED:
        head = zlib.decompressobj().decompress(head[8:], limits.KIB)
    if pair.unpack_from(head, 16)[0] & _COMPLEX:
        raise Fault(NOT_NUMBERS)
    at = 24
    for _part in ("dimensions", "name", "values"):
        kind, length = pair.unpack_from(head, at)
        # Up to four bytes lie within their tag.
        small = kind >> 16
        kind, length = kind & 0xFFFF, small or length
        at += 8 if small else 8 + length + -length % 8
    if length != count * _VALUE_BYTES[kind]:
        raise damaged(_A_MAT)
