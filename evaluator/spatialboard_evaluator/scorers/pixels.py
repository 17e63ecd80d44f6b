"""The metrics' per-pixel formulas, and medians, over a depth map's scored pixels."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from spatialboard.arrays import Array, namespace, quietly
from spatialboard.compiled.fusing import mapped, summed
from spatialboard.compiled.tracing import FLOAT32, FUNCTIONS, Traced, masked, steps_of
from spatialboard.errors import UserError
from spatialboard.metrics.dense import Pixels
from spatialboard.metrics.metric import Metric

# About this many pixels are sampled, to find the narrow range in which a median must lie.
_SAMPLED = 10_000


def can_be_fused(metric: Metric) -> bool:
    value = Traced("input", FLOAT32)
    try:
        terms = Pixels(FUNCTIONS, value, value, lambda _: value).terms(metric)
        steps_of([masked(term, value > 0) for term in terms])
    except Exception:  # NumPy runs it then, and a real mistake shows there.
        return False
    return True


@quietly
def term_count(metric: Metric, *, with_points: bool) -> int:
    """How many terms its formula gives. Refuses one in which a pixel depends on other pixels."""
    values = np.array([[1.1, 2.3, 0.7, 9], [1.2, 1.9, 3.1, 8.5], [0.1, 0.2, 2.5, 1.05]], "f4")

    def terms(some: slice) -> Array:
        predicted, true, distance = values[:, None, None, some].copy()
        pixels = Pixels(
            namespace(true), predicted, true, lambda _: distance if with_points else None
        )
        return np.reshape(pixels.terms(metric), (-1, true.size)).astype(float)

    together, apart = terms(np.s_[:]), np.hstack([terms(np.s_[at : at + 1]) for at in range(4)])
    if not np.allclose(together, apart, equal_nan=True):
        raise UserError(
            f"Metric {metric.name!r}: per_pixel must work out each pixel's value from that pixel "
            "alone. Return the terms whose means you need, and combine those in per_item."
        )
    return len(together)


@quietly
def without_points(metric: Metric) -> Metric | None:
    """Its formula with no points to see, if it looks for them and can also do without."""
    asked: list[bool] = []
    predicted, true = np.ones((2, 1, 1, 1), np.float32)
    try:
        terms = Pixels(namespace(true), predicted, true, asked.append).terms(metric)
    except Exception:  # That shows when a method without points is scored.
        return None
    if not (asked and terms):
        return None
    return replace(
        metric, per_pixel=lambda px: replace(px, point_distance=lambda _: None).terms(metric)
    )


def median(maps: Array, mask: Array) -> Array:
    """One per frame, of the (frames, height, width) mask's pixels. Infinite if there are none."""
    if isinstance(maps, np.ndarray):
        return _median_in_numpy(maps, mask)
    ordered = maps.masked_fill(~mask, np.inf).flatten(1).sort().values
    count = mask.sum((1, 2))
    return ordered.gather(1, namespace(maps).stack([(count - 1).clip(0), count], axis=1) // 2).mean(
        1
    )


def _median_in_numpy(maps: Array, mask: Array) -> Array:
    """Exact. Only the values near a sample's median are taken out, unless the sample misleads."""
    step = int(math.sqrt(maps.size / _SAMPLED)) | 1
    sample = maps[:, ::step, ::step][mask[:, ::step, ::step]]
    guess = [-np.inf, np.inf]
    if (margin := 2 * int(math.sqrt(len(sample)))) < (middle := len(sample) // 2) - 1:
        guess = np.sort(sample)[[middle - margin, middle + margin]].tolist()
    for ends in guess, [-np.inf, np.inf]:
        low, high = np.array(ends, maps.dtype).reshape(2, 1, 1, 1)
        count, below = map(int, summed(_below, maps, mask, low)[:, 0])
        near = np.flatnonzero(mapped(_between, maps, mask, low, high))
        lower, upper = (count - 1) // 2 - below, count // 2 - below
        if lower >= 0 and upper < len(near):
            values = maps.take(near)
            # Selecting one rank is several times faster than selecting two.
            values.partition(lower)
            return (values[[lower]] + values[upper:].min()) / 2
    return np.array([np.inf], maps.dtype)


def _below(values: Array, mask: Array, low: Array) -> Iterator[Array]:
    yield from (mask, values < low)


def _between(values: Array, mask: Array, low: Array, high: Array) -> Array:
    return mask & (values >= low) & (values <= high)
