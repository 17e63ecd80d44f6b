"""Sums and medians over a depth map's scored pixels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.metrics.dense import Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers.streaming import Block, blocks


class Selection:
    """Some pixels of each frame, given as a (frames, rows, width) mask.

    NumPy gets one frame at a time, and takes the pixels out. On a GPU that would stall the queue,
    so torch computes on all pixels and discards the others when it sums.
    """

    def __init__(self, mask: Array) -> None:
        self.mask, self.xp, self.is_numpy = mask, namespace(mask), isinstance(mask, np.ndarray)
        self.share = np.count_nonzero(mask) / max(mask.size, 1) if self.is_numpy else None
        self.positions = np.flatnonzero(mask) if self.share and self.share < 0.5 else None

    def of(self, maps: Array) -> Array:
        """The values from which to compute the terms that `sums` takes."""
        if self.positions is not None:
            # For a sparse mask, as of LiDAR, this is several times faster than indexing by it.
            return maps.take(self.positions, mode="wrap")
        if self.is_numpy:
            return maps.ravel() if self.share == 1 else maps[self.mask]
        return maps

    def sums(self, terms: Iterable[Array]) -> Array:
        """(terms, frames), as float64. Each term is summed while it is still in the cache."""
        xp = self.xp
        if self.is_numpy:
            return np.array([_total(term) for term in terms], np.float64)[:, None]
        return xp.stack([t.masked_fill(~self.mask, 0).sum((1, 2), dtype=xp.float64) for t in terms])

    def median(self, maps: Array) -> Array:
        """One median per frame. It is infinite if no pixel is selected."""
        if self.is_numpy:
            if not len(values := maps[self.mask]):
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


def pixel_means(
    metrics: Sequence[Metric],
    depth: Array,
    true: Array,
    scored: Array,
    points: Callable[[Block, bool], Array] | None = None,
) -> Array:
    """(1 + terms, frames): the number of scored pixels, then the mean of each metric's terms.

    Takes (frames, height, width) maps, and `PointPairs.distance` if there are points.
    """
    xp = namespace(true)

    def of_block(block: Block) -> Array:
        chosen = Selection(scored[block])
        actual = chosen.of(true[block])

        def point_distance(from_truth: bool) -> Array:
            if points:
                return chosen.of(points(block, from_truth))
            # A frame with no points counts as if they lay at the camera.
            return xp.full_like(actual, float(from_truth))

        pixels = Pixels(xp, chosen.of(depth[block]), actual, point_distance)
        terms = (term for metric in metrics for term in pixels.terms(metric))
        return chosen.sums(chain([chosen.mask], terms))

    sums = xp.sum(xp.stack([of_block(block) for block in blocks(true)]), axis=0)
    return xp.concat([sums[:1], sums[1:] / sums[0]])
