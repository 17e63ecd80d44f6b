"""MoGe's fits: the least absolute error over the true range, on a sample of 64×64 pixels."""

import math
from functools import lru_cache

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard_evaluator.scorers.devices import Device

SIDE = 64
# Enough to find a slope to float32's precision.
HALVINGS = 28
ANCHORS = 32


def sample(used: Array, device: Device) -> tuple[tuple[Array, Array, Array], Array]:
    """In each cell, the used pixel nearest to its centre, from a (frames, h, w) mask.

    Gives an index that takes (frames, cells) values from maps, and which cells have such a pixel.
    """
    xp, (frames, height, width) = device.xp, used.shape
    pixels, inside = _cell_pixels(height, width, device)
    usable = xp.take(used.reshape(frames, -1), pixels.reshape(-1), axis=1)
    usable = usable.reshape(frames, *pixels.shape) & inside
    first = xp.argmax(xp.astype(usable, xp.uint8), axis=-1)
    chosen = pixels[xp.arange(SIDE**2, device=device.place), first]
    frame = xp.arange(frames, device=device.place)[:, None]
    return (frame, chosen // width, chosen % width), usable.any(-1)


@lru_cache(maxsize=2)
def _cell_pixels(height: int, width: int, device: Device) -> tuple[Array, Array]:
    """(cells, pixels): their flat positions, nearest first, and whether they lie in the frame."""
    (rows, down), (columns, across) = _cells(height), _cells(width)
    in_rows, in_columns = np.s_[:, None, :, None], np.s_[None, :, None, :]
    distance = (down[in_rows] + across[in_columns]).reshape(SIDE**2, -1).astype(np.float32)
    flat = (rows[in_rows] * width + columns[in_columns]).reshape(SIDE**2, -1)
    order = distance.argsort(kind="stable")
    flat, distance = (np.take_along_axis(each, order, axis=-1) for each in (flat, distance))
    return device.array(flat, np.int64), device.array(distance < np.inf, np.bool_)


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
    if scales and shifts:
        factor, shift = _through_a_point(x, y, weights)
    elif scales:
        factor, shift = _factor(x, y, weights), xp.zeros_like(x[..., :1])
    else:
        factor, shift = xp.ones_like(x[:, :1, :1]), _median(y - x, weights)
    return xp.where(used.any(-1)[:, None, None], factor, math.nan), shift


def _factor(x: Array, y: Array, weights: Array) -> Array:
    ratios, pull = (a.reshape(len(x), 1, -1) for a in (y / x, abs(x) * weights))
    return _median(ratios, pull)


def _through_a_point(x: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """MoGe's fit matches one point exactly. It tries all, but the best lies near the free fit."""
    xp = namespace(x)
    slope = _slope(x, y, weights)
    rest = y - slope * x
    off = xp.where(weights > 0, abs(rest - _median(rest, weights)).sum(1)[:, None], math.inf)
    nearest, fits = xp.argsort(off, axis=-1), []
    for at in range(1 if x.shape[1] == 1 else ANCHORS):
        own, true = (xp.take_along_axis(a, nearest[..., at, None], axis=-1) for a in (x, y))
        factor = _factor(x - own, y - true, weights)
        shift = true - factor * own
        error = _total(abs(factor * x + shift - y), weights)
        fits.append(xp.concat([error, factor, shift], axis=1))
    tried = xp.concat(fits, axis=-1)
    best = xp.take_along_axis(tried, xp.argmin(tried[:, :1], axis=-1, keepdims=True), axis=-1)
    return xp.where(xp.isnan(slope), math.nan, best[:, 1:2]), best[:, 2:]


def _total(values: Array, weights: Array) -> Array:
    return (weights * values).sum((1, 2))[:, None, None]


def _median(values: Array, weights: Array) -> Array:
    return namespace(values).take_along_axis(values, _middle(values, weights), axis=-1)


def _middle(values: Array, weights: Array) -> Array:
    """The position of the weighted median along the last axis."""
    xp = namespace(values)
    order = xp.argsort(values, axis=-1, stable=False)
    sums = xp.take_along_axis(xp.broadcast_to(weights, order.shape), order, axis=-1).cumsum(-1)
    return xp.take_along_axis(order, (2 * sums < sums[..., -1:]).sum(-1)[..., None], axis=-1)


def _slope(x: Array, y: Array, weights: Array) -> Array:
    """With the best shift for each slope the error is convex, so bisect on its derivative."""
    xp = namespace(x)
    own, true = (_total(abs(a - _median(a, weights)), weights) for a in (x, y))
    # As an angle, any slope lies between two bounds. A constant map has no slope.
    unit = true / xp.where(own > 0, own, math.nan)
    angle = xp.zeros_like(unit)
    for halving in range(HALVINGS):
        rest = y - unit * xp.tan(angle) * x
        anchor = _middle(rest, weights)
        side, lever = (a - xp.take_along_axis(a, anchor, axis=-1) for a in (rest, x))
        angle = angle + xp.sign(_total(xp.sign(side) * lever, weights)) * (math.pi / 4 / 2**halving)
    return unit * xp.tan(angle)
