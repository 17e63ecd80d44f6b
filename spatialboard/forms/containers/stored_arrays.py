"""Arrays that are known by their headers, and read only where they are needed."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.forms.containers.byte_streams import Stream
from spatialboard.forms.faults import Fault

Shape = tuple[int, ...]
# Top, left, rows, columns.
Box = tuple[int, int, int, int]

# What the largest point map takes in float64.
MOST_MAP_BYTES = 3 * 8 * limits.MAP_PIXELS
NOT_NUMBERS = "does not hold an array of real numbers. Save the map as float32."


class Axes(NamedTuple):
    """Which of an array's axes are which. All others have length one."""

    frame: int | None
    row: int
    column: int
    channel: int | None


def check_pixels(width: int, height: int) -> None:
    if width * height > limits.MAP_PIXELS:
        raise Fault(
            f"holds a map of {width}×{height}, over the limit of {limits.MAP_PIXELS // 10**6} "
            "megapixels. Save it at the image's size."
        )


def check_bytes(count: int) -> None:
    """For values that a library can only decode all at once."""
    if count > MOST_MAP_BYTES:
        raise Fault(
            f"stores over {MOST_MAP_BYTES // 10**6:,} MB in one piece, more than any map needs. "
            "Save one map per file."
        )


def check_last_axes(shape: Shape) -> None:
    """For an array that will be refused anyway: its size may be the better reason."""
    height, width = [1, 1, *(length for length in shape if length > 4)][-2:]
    check_pixels(width, height)


@lru_cache(maxsize=1024)
def axes_of(shape: Shape, channels: int, frames: int) -> Axes:
    """Reads a shape as so many maps, with their channels first or last."""
    long = [axis for axis, length in enumerate(shape) if length != 1 or len(shape) == 2]
    rank = 2 if channels == 1 else 3
    frame = long.pop(0) if len(long) == rank + 1 and shape[long[0]] == frames else None
    channel = None
    if len(long) == rank == 3 and channels in (shape[long[0]], shape[long[-1]]):
        channel = long.pop(-1 if shape[long[-1]] == channels else 0)
    if len(long) != 2 or 0 in shape or (frame is None, channel is None) != (frames == 1, rank == 2):
        check_last_axes(shape)
        raise Fault(_misshapen(shape, channels, frames))
    check_pixels(shape[long[1]], shape[long[0]])
    return Axes(frame, long[0], long[1], channel)


def _misshapen(shape: Shape, channels: int, frames: int) -> str:
    long = [length for length in shape if length != 1]
    has = f"has the shape {shape}"
    if frames > 1 and len(long) >= 2 and (long[0] != frames or len(long) == 2):
        held = "one map" if len(long) == 2 else f"{long[0]} maps"
        return (
            f"{has}, so {held}, but its scene or group has {frames} items. Stack one map an item, "
            "in the order that `spatialboard items` lists them."
        )
    if channels == 1 and len(long) > 2 and 3 in (long[-3], long[-1]):
        return f"{has}, with three channels. If they are x, y, z, pass --quantity points."
    if channels == 1 and len(long) == 3:
        return (
            f"{has}, so {long[0]} maps where one belongs. Save one map a file, or name a stack "
            "after its scene or group."
        )
    wanted = "(height, width)" if channels == 1 else "(height, width, 3), for x, y and z"
    return f"{has}, where a map has {wanted}. Check what was saved, and --quantity."


class Raster(Protocol):
    """One map. What it gives has the axes (rows, columns, channels), and may be read-only."""

    height: int
    width: int
    dtype: np.dtype[Any]

    def windows(self, boxes: Sequence[Box]) -> list[NDArray[Any]]:
        """The boxes are in order from the top."""

    def whole(self) -> NDArray[Any]: ...


class Stored(Protocol):
    """An array of any shape in a container."""

    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def raster(self, axes: Axes, frame: int) -> Raster: ...

    def array(self) -> NDArray[Any]:
        """All of it. The caller has checked that its shape is small enough."""


# By name; a file that holds a single array calls it LONE. Nothing is read until it is called for.
Container = Mapping[str, Callable[[], Stored]]
LONE = ""


class Strided(NamedTuple):
    """Values that lie in a stream as they would in memory."""

    stream: Stream
    # Of the first value, which is not the first in the stream if a stride is negative.
    offset: int
    shape: Shape
    dtype: np.dtype[Any]
    strides: Shape
    # Turns what was read into `dtype`, for a type that NumPy lacks; with that type's stand-in.
    widen: tuple[str, Callable[[NDArray[Any]], NDArray[Any]]] | None = None

    def raster(self, axes: Axes, frame: int) -> Raster:
        return _StridedRaster(self, axes, frame)

    def array(self) -> NDArray[Any]:
        return self.part(self.stream.view, self.offset, self.shape, self.strides)

    def part(
        self, read: Callable[[int, int], Any], offset: int, shape: Shape, strides: Shape
    ) -> NDArray[Any]:
        dtype = np.dtype(self.widen[0]) if self.widen else self.dtype
        before, after = _reach(shape, strides)
        if before + after > MOST_MAP_BYTES:
            raise Fault("spreads each map over the whole stack. Save it in C order.")
        data = read(offset - before, before + after + dtype.itemsize) if 0 not in shape else None
        values: NDArray[Any] = np.ndarray(shape, dtype, data, before, strides)
        return self.widen[1](values) if self.widen else values


@lru_cache(maxsize=1024)
def _reach(shape: Shape, strides: Shape) -> tuple[int, int]:
    """How many bytes before and after its first value an array's values start."""
    steps = [max(length - 1, 0) * stride for length, stride in zip(shape, strides, strict=True)]
    return -sum(step for step in steps if step < 0), sum(step for step in steps if step > 0)


def c_strides(shape: Shape, itemsize: int) -> Shape:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _StridedRaster:
    __slots__ = ("channels", "dtype", "height", "offset", "stored", "strides", "width")

    def __init__(self, stored: Strided, axes: Axes, frame: int) -> None:
        stack, row, column, channel = axes
        shape, strides = stored.shape, stored.strides
        self.stored, self.dtype = stored, stored.dtype
        self.height, self.width = shape[row], shape[column]
        self.channels = 1 if channel is None else shape[channel]
        self.strides = strides[row], strides[column], 0 if channel is None else strides[channel]
        self.offset = stored.offset + (0 if stack is None else frame * strides[stack])

    def windows(self, boxes: Sequence[Box]) -> list[NDArray[Any]]:
        down, across, plane = self.strides
        if plane <= max(abs(down), across):
            return self._windows(boxes, self.offset, self.channels)
        planes = [self._windows(boxes, self.offset + at * plane, 1) for at in range(self.channels)]
        return [np.concatenate(parts, axis=-1) for parts in zip(*planes, strict=True)]

    def _windows(self, boxes: Sequence[Box], offset: int, channels: int) -> list[NDArray[Any]]:
        part, read, strides = self.stored.part, self.stored.stream.read, self.strides
        return [
            part(read, offset + top * strides[0] + left * strides[1], (h, w, channels), strides)
            for top, left, h, w in boxes
        ]

    def whole(self) -> NDArray[Any]:
        shape = self.height, self.width, self.channels
        return self.stored.part(self.stored.stream.view, self.offset, shape, self.strides)


class Decoded(NamedTuple):
    """Values that a library decodes, or that are in memory already."""

    shape: Shape
    dtype: np.dtype[Any]
    decode: Callable[[], NDArray[Any]]
    # As `Raster.windows`, for a single map whose parts are cheaper than its whole.
    windows: Callable[[Sequence[Box]], list[NDArray[Any]]] | None = None
    # Decodes just one entry along the first axis.
    page: Callable[[int], NDArray[Any]] | None = None

    def raster(self, axes: Axes, frame: int) -> Raster:
        return _DecodedRaster(self, axes, frame)

    def array(self) -> NDArray[Any]:
        return self.decode()


def in_memory(values: NDArray[Any]) -> Stored:
    return Decoded(values.shape, values.dtype, lambda: values)


class _DecodedRaster:
    def __init__(self, stored: Decoded, axes: Axes, frame: int) -> None:
        self.stored, self.axes, self.frame, self.dtype = stored, axes, frame, stored.dtype
        self.height, self.width = stored.shape[axes.row], stored.shape[axes.column]

    def _arranged(self, values: NDArray[Any], frame: int) -> NDArray[Any]:
        stack, row, column, channel = self.axes
        order = [axis for axis in (row, column, channel) if axis is not None]
        rest = [axis for axis in range(values.ndim) if axis not in order]
        values = values.transpose(*rest, *order)[tuple(frame if a == stack else 0 for a in rest)]
        return np.atleast_3d(values)

    def windows(self, boxes: Sequence[Box]) -> list[NDArray[Any]]:
        if self.stored.windows:
            return self.stored.windows(boxes)
        values = self.whole()
        return [values[top : top + h, left : left + w] for top, left, h, w in boxes]

    def whole(self) -> NDArray[Any]:
        if self.stored.page and self.axes.frame == 0:
            return self._arranged(self.stored.page(self.frame)[None], 0)
        return self._arranged(self.stored.decode(), self.frame)
