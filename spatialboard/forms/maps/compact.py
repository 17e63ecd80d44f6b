"""A map in few bytes: each channel as integers, differenced, and packed in few bits.

The integers are numbers of steps, numbers of levels, or the bits of the floats. Only the first
of these loses anything. Holes, and whatever else the integers do not suit, are kept beside them.
"""

import math
import struct
import sys
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.bundles.refusals import Refusal
from spatialboard.forms.maps import compact_loops as loops
from spatialboard.forms.maps.compact_loops import Bytes, Codes, Floats
from spatialboard.forms.maps.rounding import Steps, Tolerance, flat_values

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A map with so few values, such as one from a 16-bit file, is never rounded. Many of its pixels
# can lie exactly on a metric's threshold, and it takes less room as it is.
MOST_LEVELS = 1 << 16

_HEAD = struct.Struct("<BB2xIIII3d")
_ORDERS = (1, 2)
# Added before rounding down, and taken off afterwards. These triangular numbers are a shuffle of
# 0 to 65,535, so the errors average to zero even where a map barely changes.
_DITHER = ((40503 * np.arange(65536).cumsum() % 65536 + 0.5) / 65536).astype(np.float32)
# A search for short repeats would only cost time.
_COMPRESSING: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.min_match: 7,
    zstd.CompressionParameter.hash_log: 8,
    zstd.CompressionParameter.window_log: 19,
}
_DECOMPRESSING: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 19}


class Coding(IntEnum):
    BITS = 0
    LEVELS = 1
    STEPS = 2


class Head(NamedTuple):
    coding: int
    # How often the integers were differenced.
    order: int
    # The numbers of levels, of kept values, of packed bytes and of compressed ones.
    levels: int
    kept: int
    packed: int
    compressed: int
    low: float = 0
    first: float = 0
    growth: float = 0


def encode_channels(values: Floats, tolerance: Tolerance | None) -> list[bytes]:
    """An (h, w, channels) map, which without a tolerance comes back bit for bit."""
    *sideways, z = np.moveaxis(values, 2, 0)
    steps = tolerance.steps(values) if tolerance else [None] * values.shape[2]
    # A point's ray is x ÷ z and y ÷ z, which a tiny z would make far too coarse.
    exact = (z < steps[-1].low).ravel() if sideways and steps[-1] else None
    return [_channel(*pair, exact) for pair in zip([*sideways, z], steps, strict=True)]


def _channel(channel: Floats, steps: Steps | None, exact: NDArray[np.bool_] | None) -> bytes:
    values = np.require(channel, np.float32, ["C", "A"]).ravel()
    height, width = channel.shape
    codes = np.empty(values.shape, np.int32)
    kept = (~np.isfinite(values) | (values == 0)).view(np.uint8)
    levels, numbers = _levels(values, kept, codes), (0.0, 0.0, 0.0)
    if levels is not None and 0 < 4 * len(levels) <= len(values):
        coding = Coding.LEVELS
    elif levels is None and steps:
        coding, numbers = Coding.STEPS, (steps.low, steps.first, steps.growth)
        loops.to_steps(values, len(values), np.array(steps), _DITHER, len(_DITHER), codes, kept)
        for value in flat_values(channel):
            kept |= values == value
        if exact is not None:
            kept |= exact
    else:
        coding, levels = Coding.BITS, None
        codes[:] = values.view(np.int32)
    beside: list[NDArray[Any]] = [] if levels is None else [levels]
    if count := np.count_nonzero(kept):
        loops.smooth_over(codes, kept, height, width)
        beside += [values[kept.view(np.bool_)], np.packbits(kept)]
    order, blocks = _best_order(codes.reshape(height, width)), math.ceil(width / 8)
    sizes, words = np.empty(height * blocks, np.uint8), np.empty(8 * height * blocks + 1, np.int32)
    rows = np.zeros((order + 2, blocks, 8), np.int32)
    loops.to_bits(codes, height, width, order, rows, sizes, words)
    packed = words.view(np.uint8)[: sizes.sum()]
    rest = zstd.compress(b"".join(each.data for each in (*beside, sizes)), options=_COMPRESSING)
    counts = 0 if levels is None else len(levels), count, len(packed), len(rest)
    return b"".join((_HEAD.pack(coding, order, *counts, *numbers), packed.data, rest))


def _levels(values: Floats, kept: Bytes, codes: Codes) -> Floats | None:
    """The distinct values in order, with each pixel's number in `codes`. None if they are many."""
    table, room = np.zeros(4 * MOST_LEVELS, np.int32), np.array([MOST_LEVELS], np.int32)
    loops.to_slots(values.view(np.int32), kept, len(values), table, len(table), room, codes)
    if room[0] < 0:
        return None
    slots = np.flatnonzero(table)
    levels, table[slots] = np.unique(table[slots].view(np.float32), return_inverse=True)
    loops.look_up(codes, len(codes), table)
    return levels


def _best_order(codes: Codes) -> int:
    """Differencing twice suits a map that was enlarged, and once a map with noise."""
    bands = codes[: len(codes) // 64 * 64].reshape(-1, 64, codes.shape[1])[:, 30:34]
    once = np.diff(np.diff(bands, axis=1), axis=2)
    twice = np.diff(np.diff(once, axis=1), axis=2)
    if not twice.size:
        return 1
    bits = [np.log2(abs(each.astype(np.float32)) + 1).mean() for each in (once, twice)]
    return _ORDERS[int(np.argmin(bits))]


def decode_channels(data: memoryview, shape: tuple[int, int, int]) -> Floats:
    """An (h, w, channels) map from a stranger's bytes, which may end in zeros."""
    channels = []
    for _ in range(shape[2]):
        channel, data = _first_channel(data, shape[:2])
        channels.append(channel)
    if np.frombuffer(data, np.uint8).any():
        raise Refusal("bad-content")
    return np.stack(channels, axis=2) if len(channels) > 1 else channels[0][..., None]


def _first_channel(data: memoryview, shape: tuple[int, int]) -> tuple[Floats, memoryview]:
    """Also gives the bytes that follow it."""
    if len(data) < _HEAD.size:
        raise Refusal("bad-content")
    head, data, pixels = Head(*_HEAD.unpack_from(data)), data[_HEAD.size :], math.prod(shape)
    if not (
        head.coding <= max(Coding)
        and head.order in _ORDERS
        and (0 < head.levels <= MOST_LEVELS if head.coding == Coding.LEVELS else not head.levels)
        and head.kept <= pixels
        and (end := head.packed + head.compressed) <= len(data)
        and all(map(math.isfinite, (head.low, head.first, head.growth)))
    ):
        raise Refusal("bad-content")
    blocks, flag_bytes = math.ceil(shape[1] / 8), math.ceil(pixels / 8) if head.kept else 0
    ends = np.cumsum([4 * head.levels, 4 * head.kept, flag_bytes, shape[0] * blocks])
    content = _decompressed(data[head.packed : end], int(ends[-1]))
    levels, kept_values, flags, sizes = np.split(content, ends[:-1])
    # Unpacking reads up to eight bytes too far, and so into the zstd frame.
    if sizes.max() > 32 or sizes.sum() != head.packed or head.compressed < 8:
        raise Refusal("bad-content")
    codes, rows = np.empty(pixels, np.int32), np.zeros((head.order + 1, blocks, 8), np.int32)
    loops.from_bits(np.frombuffer(data, np.uint8), sizes, *shape, head.order, rows, codes)
    kept = np.flatnonzero(np.unpackbits(flags)[:pixels].view(np.bool_))
    if len(kept) != head.kept:
        raise Refusal("bad-content")
    values = codes.view(np.float32)
    if head.coding == Coding.LEVELS:
        codes[kept] = 0
        if codes.view(np.uint32).max() >= head.levels:
            raise Refusal("bad-content")
        loops.look_up(codes, pixels, levels.view(np.int32).copy())
    elif head.coding == Coding.STEPS:
        values, steps = np.empty_like(values), np.array([head.low, head.first, head.growth])
        loops.from_steps(codes, pixels, steps, _DITHER, len(_DITHER), values)
    values[kept] = kept_values.view(np.float32)
    return values.reshape(shape), data[end:]


def _decompressed(data: memoryview, expected: int) -> NDArray[np.uint8]:
    """Refuses any other number of bytes, before they can take memory."""
    decompressor = zstd.ZstdDecompressor(options=_DECOMPRESSING)
    try:
        content = decompressor.decompress(data, expected + 1)
    except zstd.ZstdError:
        raise Refusal("bad-content") from None
    if len(content) != expected or not decompressor.eof or decompressor.unused_data:
        raise Refusal("bad-content")
    return np.frombuffer(content, np.uint8)
