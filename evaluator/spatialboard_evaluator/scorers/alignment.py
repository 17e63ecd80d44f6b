"""Fits a map's free scale, or scale and shift, to the truth."""

from collections.abc import Iterator
from math import inf, nan
from typing import NamedTuple

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.compiled.fusing import summed
from spatialboard.forms.maps.protocols import NO_PROTOCOL, DepthProtocol
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.pixels import median
from spatialboard_evaluator.scorers.robust_fits import robust_fit, sample


class Fitted(NamedTuple):
    """Arrays are (frames, 1, 1). The slope is NaN for a frame whose fit has no solution."""

    slope: Array
    shift: Array | None = None
    # Of a fit in inverse depth: the least value, which also stands for those at or below zero.
    floor: Array | None = None

    def depth(self, x: Array) -> Array:
        """In metres, from (frames, height, width) values like those that were fitted."""
        xp = namespace(x)
        if self.shift is None:
            return x * xp.astype(self.slope, xp.float32)
        depth = xp.astype(xp.astype(x, xp.float64) * self.slope + self.shift, xp.float32)
        return depth if self.floor is None else 1 / xp.maximum(depth, self.floor)


def fit(
    x: Array, true: Array, used: Array, alignment: Alignment, rules: DepthProtocol, device: Device
) -> Fitted:
    """Takes (frames, height, width) maps. `x` is inverse depth if the alignment is in that.

    It must be finite on the pixels that are used.
    """
    xp = device.xp
    if alignment == "inverse-affine":
        far = NO_PROTOCOL.depth_range[1] if rules.depth_range[1] == inf else rules.depth_range[1]
        farthest = xp.full_like(true[:, :1, :1], far)
        if rules.robust_fits:
            farthest = xp.max(xp.where(used, true, 0), axis=(1, 2), keepdims=True)
        return Fitted(*_least_squares(x, true, used, inverse=True), floor=1 / farthest)
    if rules.robust_fits:
        at, found = sample(used, device)
        slope, shift = robust_fit(
            [x[at]], [true[at]], found, scales=True, shifts=alignment != "scale"
        )
    elif alignment == "affine":
        slope, shift = _least_squares(x, true, used)
    else:
        slope = (median(true, used) / median(x, used))[:, None, None]
    if alignment == "affine":
        return Fitted(slope, shift)
    return Fitted(xp.where(xp.isfinite(slope) & (slope > 0), slope, nan))


def _moments(x: Array, true: Array, used: Array, inverse: bool) -> Iterator[Array]:
    xp = namespace(x)
    a, b = xp.astype(x, xp.float64), xp.astype(1 / true if inverse else true, xp.float64)
    yield from (used, a, b, a * a, a * b)


def _least_squares(
    x: Array, true: Array, used: Array, *, inverse: bool = False
) -> tuple[Array, Array]:
    """The slope and shift, in float64, that take x closest to the true depth or to its inverse."""
    xp, sums = namespace(x), summed(_moments, x, true, used, inverse)
    mean_x, mean_y, mean_square, mean_product = (sums[1:] / sums[0])[..., None, None]
    variance = mean_square - mean_x * mean_x
    # Below this the map is constant, to within float32's own precision.
    variance = xp.where(variance > 1e-13 * mean_square, variance, nan)
    slope = (mean_product - mean_x * mean_y) / variance
    return slope, mean_y - slope * mean_x
