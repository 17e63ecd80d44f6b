"""The seeded bootstrap of scenes, and the 95 % intervals that come from it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from spatialboard.metrics.pooling import Floats, ratio

DRAWS = 2000
# The draws that fall outside each end of an interval: 2.5 %.
TAIL = DRAWS // 40
# How far from the mean, in standard errors, a studentised interval may reach.
MOST_ERRORS = 12
Z_95 = 1.959963984540054
# Each block of about this many counts has its own seed, so another size would move the intervals.
_BLOCK = 1 << 22
# Counts are kept as bytes, and only about this many at a time are held in a wider type.
_PIECE = 1 << 18


@lru_cache(maxsize=64)
def _counts(seed: int, scenes: int, block: int, draws: int) -> NDArray[np.uint8]:
    """How often each scene (columns) is picked in each draw (rows)."""
    random, counts = np.random.default_rng([seed, block]), np.empty((draws, scenes), np.uint8)
    for piece in _pieces(counts):
        picks = random.integers(scenes, size=piece.shape)
        picks += np.arange(len(piece))[:, None] * scenes
        piece[:] = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    return counts


def _pieces(counts: NDArray[np.uint8], least_rows: int = 1) -> list[NDArray[np.uint8]]:
    rows = max(least_rows, _PIECE // counts.shape[1])
    return [counts[start : start + rows] for start in range(0, len(counts), rows)]


def resample(statistics: Floats, seed: int) -> Floats:
    """Sums (methods, statistics, draws) of statistics per scene. All methods get the same draws."""
    # Frames of a scene share one tape measurement, so resample scenes.
    sums = np.empty((*statistics.shape[:2], DRAWS))
    # Such as a scene's weight, or what the humans answered.
    is_shared = (statistics == statistics[:1]).all(axis=(0, 2))
    sums[:, is_shared] = _weighted_sums(statistics[:1, is_shared], seed)
    sums[:, ~is_shared] = _weighted_sums(statistics[:, ~is_shared], seed)
    return sums


def _weighted_sums(statistics: Floats, seed: int) -> NDArray[np.floating]:
    *shape, scenes = statistics.shape
    flat = statistics.reshape(-1, scenes)
    # float32 is twice as fast, and exact for whole numbers whose sums stay below 2²⁴.
    are_counts = scenes * abs(flat).max(initial=0) < 1 << 24 and (flat == flat.round()).all()
    flat = flat.astype(np.float32 if are_counts else np.float64, copy=False)
    sums = np.empty((len(flat), DRAWS), flat.dtype)
    step = max(1, _BLOCK // scenes)
    for block, start in enumerate(range(0, DRAWS if len(flat) else 0, step)):
        counts = _counts(seed, scenes, block, min(step, DRAWS - start))
        # A piece as large as the statistics keeps the product fast when there are many methods.
        products = [flat @ piece.astype(flat.dtype).T for piece in _pieces(counts, len(flat))]
        np.concatenate(products, axis=1, out=sums[:, start : start + step])
    return sums.reshape(*shape, DRAWS)


def percentile(draws: Floats) -> tuple[Floats, Floats]:
    """The ends of the middle 95 % of each row's draws, leaving out those that are undefined."""
    ordered = np.sort(draws, axis=-1)
    defined = DRAWS - np.isnan(ordered).sum(axis=-1)
    tail, rows = defined * TAIL // DRAWS, np.arange(len(draws))
    return ordered[rows, tail], ordered[rows, np.maximum(defined - 1 - tail, 0)]


def studentised(totals: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """For the mean of errors that have no upper bound, from sums of 1, x and x².

    On heavy-tailed errors and few scenes, the percentile interval is too short.
    """
    mean, error = _mean_and_error(totals)
    means, errors = _mean_and_error(sums)
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = percentile((means - mean) / errors)
    # A draw that misses a lone bad scene has next to no spread, which would send the upper end to
    # absurd heights. Where all scenes are equal there is no spread at all, and no width.
    t_low, t_high = np.nan_to_num(ends).clip(-MOST_ERRORS, MOST_ERRORS)
    return mean[:, 0] - t_high * error[:, 0], mean[:, 0] - t_low * error[:, 0]


def _mean_and_error(sums: Floats) -> tuple[Floats, Floats]:
    count = sums[:, 0]
    mean, mean_square = ratio(sums[:, 1], count), ratio(sums[:, 2], count)
    variance = mean_square - mean * mean
    variance[variance <= 1e-12 * mean_square] = 0
    return mean, np.sqrt(ratio(variance, count - 1))


def wilson(hits: Floats, items: Floats) -> tuple[Floats, Floats]:
    """In percent."""
    centre = hits + Z_95**2 / 2
    reach = Z_95 * np.sqrt(hits * (items - hits) / items + Z_95**2 / 4)
    return 100 * (centre - reach) / (items + Z_95**2), 100 * (centre + reach) / (items + Z_95**2)
