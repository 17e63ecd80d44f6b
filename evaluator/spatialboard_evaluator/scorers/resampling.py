"""Brings a map onto a part of its image's pixels."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.forms.maps.predictions import Grid, on_map
from spatialboard.forms.maps.protocols import Size, Window
from spatialboard_evaluator.scorers.devices import Device


class Neighbours(NamedTuple):
    """Along one axis, where each of the image's pixels lies among the map's."""

    before: Array
    after: Array
    # Of `after`.
    weight: Array
    nearest: Array
    # Whether the map reaches the pixel, or None if it reaches all.
    reached: Array | None
    # The map's pixels that are not padding.
    picture: slice


class Resampler:
    def __init__(self, grid: Grid, size: Size, part: Window, device: Device) -> None:
        self.part, self.resizes = part, grid != (*size, 0, 0, *size)
        rows, columns = (range(each.start, each.stop) for each in part.slices)
        self.down = _neighbours(rows, size[1], int(grid.height), grid.top, grid.span_y, device)
        self.across = _neighbours(columns, size[0], int(grid.width), grid.left, grid.span_x, device)

    def bilinear(self, channels: Array) -> Array:
        """Over the last two axes. A margin that was cropped away repeats the map's edge."""
        if not self.resizes:
            return channels[:, *self.part.slices]
        wide = _blend(channels, self.across, self.across.weight, axis=-1)
        return _blend(wide, self.down, self.down.weight[:, None], axis=-2)

    def without_padding(self, valid: Array) -> Array:
        kept, picture = namespace(valid).zeros_like(valid), (self.down.picture, self.across.picture)
        kept[picture] = valid[picture]
        return kept

    def covered(self, valid: Array | None) -> Array | None:
        """The image's pixels that lie on a valid pixel of the map. None stands for all, in both."""
        down, across = self.down, self.across
        if valid is not None and not self.resizes:
            return valid[self.part.slices]
        if valid is None and down.reached is None and across.reached is None:
            return None
        rows, columns = (a.nearest >= 0 if a.reached is None else a.reached for a in (down, across))
        reached = rows[:, None] & columns
        return reached if valid is None else reached & valid[down.nearest][:, across.nearest]


def _blend(values: Array, at: Neighbours, weight: Array, axis: int) -> Array:
    first, second = (namespace(values).take(values, each, axis=axis) for each in at[:2])
    first *= 1 - weight
    second *= weight
    first += second
    return first


@lru_cache(maxsize=64)
def _neighbours(
    pixels: range, image_length: int, map_length: int, start: float, span: float, device: Device
) -> Neighbours:
    exact = on_map(np.asarray(pixels), image_length, start, span)
    # Padding is not part of the picture, so it must not bleed into the edge.
    first, last = np.clip([math.floor(start), math.ceil(start + span) - 1], 0, map_length - 1)
    inside = exact.clip(first, last)
    reached = (exact >= -0.5) & (exact < map_length - 0.5)
    return Neighbours(
        device.array(np.floor(inside), np.int64),
        device.array(np.ceil(inside), np.int64),
        device.array(inside % 1, np.float32),
        device.array(np.floor(inside + 0.5), np.int64),
        None if reached.all() else device.array(reached, np.bool_),
        slice(first, last + 1),
    )
