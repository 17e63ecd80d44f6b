"""Fits a map's free scale, or scale and shift, to the truth."""

from math import nan

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.forms.maps.predictions import Depth
from spatialboard_evaluator.scorers.geometry import is_depth
from spatialboard_evaluator.scorers.pixels import Selection
from spatialboard_evaluator.scorers.streaming import blocks


def align(
    values: Array, true: Array, quantity: Depth, alignment: Alignment, farthest: float
) -> Array:
    """Depth (frames, height, width) in metres. A frame whose fit is singular is all NaN."""
    if alignment == "none":
        return values
    xp, inverse = namespace(values), alignment == "inverse-affine"
    x = 1 / values if inverse != (quantity == "relative-inverse-depth") else values
    used = xp.isfinite(x) & is_depth(true)
    if alignment == "scale":
        scale = Selection(used).median(true) / Selection(used).median(x)
        return x * xp.where(xp.isfinite(scale) & (scale > 0), scale, nan)[:, None, None]
    slope, shift = _least_squares(x, 1 / true if inverse else true, used)
    fitted = xp.empty_like(true)
    for block in blocks(true):
        part = xp.astype(x[block], xp.float64)
        part *= slope
        part += shift
        fitted[block] = part
    # At or below zero, inverse depth means farther than anything and not behind the camera.
    return 1 / fitted.clip(1 / farthest, None) if inverse else fitted


def _least_squares(x: Array, y: Array, used: Array) -> tuple[Array, Array]:
    """The slope and shift, each (frames, 1, 1) in float64, that take x closest to y."""
    xp, parts = namespace(x), []
    for block in blocks(x):
        pixels = Selection(used[block])
        a, b = (xp.astype(pixels.of(whole[block]), xp.float64) for whole in (x, y))
        parts.append(pixels.sums((pixels.mask, a, b, a * a, a * b)))
    sums = xp.sum(xp.stack(parts), axis=0)
    mean_x, mean_y, mean_square, mean_product = (sums[1:] / sums[0])[..., None, None]
    variance = mean_square - mean_x * mean_x
    # Below this the map is constant, to within float32's own precision.
    variance = xp.where(variance > 1e-13 * mean_square, variance, nan)
    slope = (mean_product - mean_x * mean_y) / variance
    return slope, mean_y - slope * mean_x
