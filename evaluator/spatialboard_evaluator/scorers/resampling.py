"""Brings a map onto its image's pixels."""

from functools import lru_cache

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.forms.maps.predictions import Grid, on_map
from spatialboard_evaluator.scorers.devices import Device


def resample(values: Array, grid: Grid, size: tuple[int, int], device: Device) -> Array:
    """Bilinear, over the last two axes. NaN spreads, and fills what a crop left out."""
    width, height = size
    if grid == (width, height, 0, 0, width, height):
        return values
    across = _neighbours(width, int(grid.width), grid.left, grid.span_x, device)
    down = _neighbours(height, int(grid.height), grid.top, grid.span_y, device)
    wide = _blend(values, *across, axis=-1)
    return _blend(wide, down[0], down[1], down[2][:, None], axis=-2)


def _blend(values: Array, before: Array, after: Array, weight: Array, axis: int) -> Array:
    first, second = (namespace(values).take(values, at, axis=axis) for at in (before, after))
    first *= 1 - weight
    second *= weight
    first += second
    return first


@lru_cache(maxsize=64)
def _neighbours(
    image_length: int, map_length: int, start: float, span: float, device: Device
) -> tuple[Array, Array, Array]:
    """For each of the image's pixels along an axis: two of the map's, and the second's weight."""
    exact = on_map(np.arange(image_length), image_length, start, span)
    # Padding is not part of the picture, so it must not bleed into the edge.
    inside = exact.clip(np.floor(start), np.ceil(start + span) - 1).clip(0, map_length - 1)
    before, after = np.floor(inside), np.ceil(inside)
    # On a pixel's centre, halves of that pixel: a zero weight would turn its infinity into NaN.
    weight = np.where(before == after, 0.5, inside - before)
    weight[(exact < -0.5) | (exact >= map_length - 0.5)] = np.nan
    return (
        device.array(before, np.int64),
        device.array(after, np.int64),
        device.array(weight, np.float32),
    )
