"""Brings a map onto its image's pixels."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from spatialboard.predictions import Grid, on_map


def resample(values: Tensor, grid: Grid, size: tuple[int, int]) -> Tensor:
    """Bilinear, over the last two axes. NaN spreads, and fills what a crop left out."""
    width, height = size
    if grid == (width, height, 0, 0, width, height):
        return values
    across = _neighbours(width, int(grid.width), grid.left, grid.span_x, values.device)
    down = _neighbours(height, int(grid.height), grid.top, grid.span_y, values.device)
    left, right = (values.gather(-1, at.expand(*values.shape[:-1], -1)) for at in across[:2])
    wide = _blend(left, right, across[2])
    above, below = (wide.index_select(-2, at) for at in down[:2])
    return _blend(above, below, down[2][:, None])


def _blend(first: Tensor, second: Tensor, weight: Tensor) -> Tensor:
    return first.mul_(1 - weight).addcmul_(second, weight)


@lru_cache(maxsize=64)
def _neighbours(
    image_length: int, map_length: int, start: float, span: float, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """For each of the image's pixels along an axis: two of the map's, and the second's weight."""
    exact = on_map(np.arange(image_length), image_length, start, span)
    # Padding is not part of the picture, so it must not bleed into the edge.
    inside = exact.clip(np.floor(start), np.ceil(start + span) - 1).clip(0, map_length - 1)
    before, after = np.floor(inside), np.ceil(inside)
    # On a pixel's centre, halves of that pixel: a zero weight would turn its infinity into NaN.
    weight = np.where(before == after, 0.5, inside - before)
    weight[(exact < -0.5) | (exact >= map_length - 0.5)] = np.nan
    return (
        torch.as_tensor(before, dtype=torch.int64, device=device),
        torch.as_tensor(after, dtype=torch.int64, device=device),
        torch.as_tensor(weight, dtype=torch.float32, device=device),
    )
