"""Patches and whole maps as the chunks of a bundle, and back."""

import math
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.tasks import Task
from spatialboard.bundles.refusals import Refusal
from spatialboard.forms.array_form import inflated
from spatialboard.forms.maps.predictions import PATCH, Depth, Grid, Patches, WholeMap

# Bytes per value, channels, the Grid, the intrinsics; padded so that the values are aligned.
_FRAME_HEAD = struct.Struct("<II6d4d40x")
MOST_FRAME_BYTES = _FRAME_HEAD.size + 3 * 4 * limits.MAP_PIXELS


def encode_patches(task: Task, patches: Patches) -> bytes:
    """Each field of all the items in turn."""
    fields = (
        getattr(patches, name)[task.by_id].astype(PATCH[name].base) for name in PATCH.names or ()
    )
    return zlib.compress(b"".join(field.tobytes() for field in fields), 1)


def decode_patches(task: Task, quantity: Depth, chunk: bytes) -> Patches:
    items, stored_at = len(task.items), np.argsort(task.by_id)
    data = inflated(chunk, items * PATCH.itemsize)
    fields = (PATCH.fields or {}).values()
    arrays = (np.frombuffer(data, field[0], items, items * field[1]) for field in fields)
    patches = Patches(quantity, *(array[stored_at] for array in arrays))
    if not _plausible(patches.grids[~np.isnan(patches.grids).all(axis=1)]):
        raise Refusal("bad-content")
    return patches


def _plausible(grids: NDArray[np.float64]) -> bool:
    sizes, spans = grids[:, :2], grids[:, 4:]
    return bool(
        (np.abs(grids) <= limits.MAP_PIXELS).all()
        and (sizes >= 1).all()
        and (sizes % 1 == 0).all()
        and (sizes.prod(axis=1) <= limits.MAP_PIXELS).all()
        and (spans > 0).all()
    )


def encode_frame(frame: WholeMap | None) -> bytes:
    if frame is None:
        return b""
    values = np.ascontiguousarray(frame.values, "<f2" if frame.values.itemsize == 2 else "<f4")
    channels = 3 if values.ndim == 3 else 1
    intrinsics = frame.intrinsics or (math.nan,) * 4
    head = _FRAME_HEAD.pack(values.itemsize, channels, *frame.grid, *intrinsics)
    return b"".join((head, values.data))


def decode_frame(chunk: bytes) -> WholeMap | None:
    if not chunk:
        return None
    if len(chunk) < _FRAME_HEAD.size:
        raise Refusal("bad-content")
    value_bytes, channels, *numbers = _FRAME_HEAD.unpack_from(chunk)
    grid, (fx, fy, cx, cy) = Grid(*numbers[:6]), numbers[6:]
    if value_bytes not in (2, 4) or channels not in (1, 3) or not _plausible(np.array([grid])):
        raise Refusal("bad-content")
    shape = (int(grid.height), int(grid.width), channels)
    if len(chunk) != _FRAME_HEAD.size + value_bytes * math.prod(shape):
        raise Refusal("bad-content")
    values = np.frombuffer(chunk, f"<f{value_bytes}", offset=_FRAME_HEAD.size).reshape(shape)
    intrinsics = None if math.isnan(fx) else (fx, fy, cx, cy)
    return WholeMap(values if channels == 3 else values[..., 0], grid, intrinsics)
