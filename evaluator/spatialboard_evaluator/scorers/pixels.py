"""Sums and medians over a depth map's measured pixels."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.metrics.dense import Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers.geometry import is_depth
from spatialboard_evaluator.scorers.streaming import Block, blocks


class Selection:
    """Some pixels of each frame, given as a (frames, rows, width) mask.

    NumPy gets one frame at a time, and takes the pixels out. On a GPU that would stall the queue,
    so torch computes on all pixels and discards the others when it sums.
    """

    def __init__(self, mask: Array) -> None:
        self.mask, self.xp, self.is_numpy = mask, namespace(mask), isinstance(mask, np.ndarray)

    def of(self, maps: Array) -> Array:
        """The values from which to compute the terms that `sums` takes."""
        return maps[self.mask] if self.is_numpy else maps

    def sums(self, terms: Iterable[Array]) -> Array:
        """(terms, frames), as float64. Each term is summed while it is still in the cache."""
        xp = self.xp
        if self.is_numpy:
            return np.array([_total(term) for term in terms], np.float64)[:, None]
        return xp.stack([t.masked_fill(~self.mask, 0).sum((1, 2), dtype=xp.float64) for t in terms])

    def median(self, maps: Array) -> Array:
        """One median per frame. It is infinite if no pixel is selected."""
        if self.is_numpy:
            if not len(values := self.of(maps)):
                return np.array([np.inf], np.float32)
            # Selecting one rank is several times faster than `np.median`, which selects three.
            values.partition(lower := (len(values) - 1) // 2)
            return (values[[lower]] + values[len(values) // 2 :].min()) / 2
        ordered = maps.masked_fill(~self.mask, np.inf).flatten(1).sort().values
        count = self.mask.sum((1, 2))
        return ordered.gather(1, self.xp.stack([(count - 1).clip(0), count], axis=1) // 2).mean(1)


def _total(term: Array) -> Array:
    """Avoids BLAS, whose threads would make a score depend on the number of cores."""
    if term.dtype == bool:
        return np.count_nonzero(term)
    # `einsum` is faster, but float32 stays precise only if it is added in pairs, as `sum` does.
    return np.einsum("i->", term) if term.dtype == np.float64 else term.sum()


def pixel_sums(
    metrics: Sequence[Metric],
    depth: Array,
    true: Array,
    depth_range: tuple[float, float],
    rays: list[Array] | None,
) -> Array:
    """Takes (frames, height, width) maps. Rays are x ÷ z and y ÷ z: predicted, and then true.

    The result has one column per frame. Its rows are the number of measured pixels, the number of
    those that have a usable prediction, and then the sum of each of the metrics' terms.
    """
    xp, (near, far) = namespace(true), depth_range

    def of_block(block: Block) -> Array:
        measured = Selection(is_depth(true[block]))
        given, actual = measured.of(depth[block]), measured.of(true[block])

        def point_error() -> Array:
            # A point with no ray counts as if it lay at the camera.
            if rays is None:
                return xp.ones_like(actual)
            ratio = _clamped(depth[block], near, far) / true[block]
            error = measured.of(_point_error(ratio, *(part[block] for part in rays)))
            error[~xp.isfinite(error)] = 1
            return error

        # Most predictions need no clamping. A GPU would stall to find that out.
        if measured.is_numpy and len(given) and near <= given.min() and given.max() <= far:
            predicted, usable = given, measured.mask
        else:
            predicted, usable = _clamped(given, near, far), is_depth(given)
        pixels = Pixels(xp, predicted, actual, point_error)
        terms = (term for metric in metrics for term in pixels.terms(metric))
        return measured.sums(chain([measured.mask, usable], terms))

    return xp.sum(xp.stack([of_block(block) for block in blocks(true)]), axis=0)


def _clamped(depth: Array, near: float, far: float) -> Array:
    inside = depth.clip(near, far)
    inside[namespace(depth).isnan(inside)] = near
    return inside


def _point_error(ratio: Array, own_x: Array, own_y: Array, x: Array, y: Array) -> Array:
    """‖P − G‖ ÷ ‖G‖, where both points are first divided by the true depth."""
    square = (ratio * own_x - x) ** 2 + (ratio * own_y - y) ** 2 + (ratio - 1) ** 2
    return namespace(ratio).sqrt(square / (x**2 + y**2 + 1))
