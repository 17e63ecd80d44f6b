"""MoGe's fits: the least absolute error over the true range, on a sample of 64×64 pixels."""

import math

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard_evaluator.scorers.devices import Device

SIDE = 64
# Enough to find a slope to float32's precision.
HALVINGS = 28


def sample(used: Array, device: Device) -> tuple[tuple[Array, Array, Array], Array]:
    """In each cell, the used pixel nearest to its centre, from a (frames, h, w) mask.

    Gives an index that takes (frames, cells) values from maps, and which cells have such a pixel.
    """
    xp, (frames, height, width) = device.xp, used.shape
    (rows, down), (columns, across) = _cells(height), _cells(width)
    in_rows, in_columns = np.s_[:, None, :, None], np.s_[None, :, None, :]
    distance = device.array((down[in_rows] + across[in_columns]).reshape(SIDE**2, -1), np.float32)
    flat = rows[in_rows] * width + columns[in_columns]
    pixels = device.array(flat.reshape(SIDE**2, -1), np.int64)
    distance = xp.where(used[:, pixels // width, pixels % width], distance, np.inf)
    chosen = pixels[xp.arange(SIDE**2, device=device.place), xp.argmin(distance, axis=-1)]
    frame = xp.arange(frames, device=device.place)[:, None]
    return (frame, chosen // width, chosen % width), (distance < np.inf).any(-1)


def _cells(length: int) -> tuple[Array, Array]:
    """Along an axis: each cell's pixels, and their squared distances from its centre."""
    extent = max(1, length / SIDE)
    centres = (np.arange(SIDE)[:, None] + 0.5) * length / SIDE
    pixels = np.round(centres - extent / 2) + np.arange(math.ceil(extent))
    squares = np.where((pixels >= 0) & (pixels < length), (pixels + 0.5 - centres) ** 2, np.inf)
    return pixels.clip(0, length - 1), squares


def robust_fit(
    given: list[Array], true: list[Array], used: Array, *, scales: bool, shifts: bool
) -> tuple[Array, Array]:
    """One factor (frames, 1, 1) and a shift (frames, axes, 1), from (frames, cells) per axis."""
    xp = namespace(used)
    x, y = (xp.astype(xp.stack(axes, axis=1), xp.float64) for axes in (given, true))
    x, y = xp.where(used[:, None], x, 0), xp.where(used[:, None], y, 0)
    weights = xp.where(used[:, None], (y * y).sum(1)[:, None] ** -0.5, 0)
    factor = xp.ones_like(x[:, :1, :1])
    if scales and shifts:
        factor = _slope(x, y, weights)
    elif scales:
        ratios, pull = (xp.reshape(a, (len(x), 1, -1)) for a in (y / x, abs(x) * weights))
        factor = xp.take_along_axis(ratios, _middle(ratios, pull), axis=-1)
    factor = xp.where(used.any(-1)[:, None, None], factor, math.nan)
    rest = y - factor * x
    return factor, shifts * xp.take_along_axis(rest, _middle(rest, weights), axis=-1)


def _middle(values: Array, weights: Array) -> Array:
    """The position of the weighted median along the last axis."""
    xp = namespace(values)
    order = xp.argsort(values, axis=-1, stable=False)
    sums = xp.take_along_axis(xp.broadcast_to(weights, order.shape), order, axis=-1).cumsum(-1)
    return xp.take_along_axis(order, (2 * sums < sums[..., -1:]).sum(-1)[..., None], axis=-1)


def _slope(x: Array, y: Array, weights: Array) -> Array:
    """With the best shift for each slope the error is convex, so bisect on its derivative."""
    xp = namespace(x)

    def total(values: Array) -> Array:
        return (weights * values).sum((1, 2))[:, None, None]

    def spread(values: Array) -> Array:
        return total(abs(values - xp.take_along_axis(values, _middle(values, weights), axis=-1)))

    # As an angle, any slope lies between two bounds. A constant map has no slope.
    unit = spread(y) / xp.where(spread(x) > 0, spread(x), math.nan)
    angle = xp.zeros_like(unit)
    for halving in range(HALVINGS):
        rest = y - unit * xp.tan(angle) * x
        anchor = _middle(rest, weights)
        side, lever = (a - xp.take_along_axis(a, anchor, axis=-1) for a in (rest, x))
        angle = angle + xp.sign(total(xp.sign(side) * lever)) * (math.pi / 4 / 2**halving)
    return unit * xp.tan(angle)
