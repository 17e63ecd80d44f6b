"""How a metric's values for single items become one score.

A metric gives each item one or more numbers, its terms. These are summed up per scene, as
statistics. `finish` turns the sum of the statistics over all scenes into the score. A bootstrap
draw is the same with each scene weighted by how often it was drawn, so one matrix product gives
every draw of every method.

Arrays are float64: terms are (methods, terms, items), statistics are (methods, statistics, scenes),
and sums are (methods, statistics, draws).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scenes:
    """Runs of items that lie next to each other and share a scene."""

    starts: NDArray[np.intp]
    sizes: NDArray[np.intp]

    def sum(self, values: Floats) -> Floats:
        if len(self.starts) == values.shape[-1]:
            return values
        return np.add.reduceat(values, self.starts, axis=-1)

    def mean(self, values: Floats) -> Floats:
        return self.sum(values) / self.sizes


@dataclass(frozen=True)
class Pooling:
    """The first statistic is a scene's weight, which is zero where it has no part in the score."""

    summary: str
    per_scene: Callable[[Floats, Scenes], Floats]
    finish: Callable[[Floats], Floats]
    # "studentised" needs the statistics weight, value and value squared. "wilson" applies to
    # independent items, and gives way to "percentile" where they share scenes.
    interval: Literal["studentised", "percentile", "wilson"]
    # Which items count, as (methods, items). By default all do.
    counted: Callable[[Floats], NDArray[np.bool_]] | None = None
    # Whether it has no value for one item alone.
    needs_several: bool = False

    def of_each_item(self, terms: NDArray[Any]) -> Floats:
        """Each item's own score, from one method's terms (terms, items)."""
        alone = Scenes(np.arange(terms.shape[-1]), np.ones(terms.shape[-1], np.intp))
        scores: Floats = self.finish(self.per_scene(terms[None].astype(np.float64), alone))[0]
        return scores


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN, without a warning, where there is nothing to divide by."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _mean(sums: Floats) -> Floats:
    return ratio(sums[:, 1], sums[:, 0])


def _percent(sums: Floats) -> Floats:
    return 100 * _mean(sums)


def _moments(values: Floats, weights: Floats | None = None) -> Floats:
    weights = np.ones_like(values) if weights is None else weights
    return np.stack([weights, values, values * values], axis=1)


def _mean_where_counted(terms: Floats, scenes: Scenes) -> Floats:
    totals, counts = scenes.sum(terms[:, 0]), scenes.sum(terms[:, 1])
    return _moments(totals / np.maximum(counts, 1), np.sign(counts))


def _over_items(terms: Floats, scenes: Scenes) -> Floats:
    hits = scenes.sum(terms[:, 0])
    return np.stack([np.broadcast_to(scenes.sizes, hits.shape), hits], axis=1)


def _spread(terms: Floats, scenes: Scenes) -> Floats:
    values, valid = terms[:, 0], terms[:, 1]
    means = scenes.mean(values)
    deviations = values - np.repeat(means, scenes.sizes, axis=-1)
    variances = scenes.sum(deviations * deviations) / np.maximum(scenes.sizes - 1, 1)
    # Failing on every frame would otherwise look perfectly consistent.
    spread = np.where(scenes.sum(valid) > 0, np.sqrt(variances) / means, np.sqrt(scenes.sizes))
    weights = np.broadcast_to(scenes.sizes > 1, spread.shape).astype(np.float64)
    return _moments(spread * weights, weights)


def _confusion(terms: Floats, scenes: Scenes) -> Floats:
    first, second = terms[:, 0], terms[:, 1]
    rated = second >= 0
    # A label that the second rater never gives adds nothing to the agreement expected by chance.
    labels = np.unique(second[rated])
    marks = [rated, rated & (first == second)]
    marks += [rated & (first == label) for label in labels] + [second == label for label in labels]
    return np.stack([scenes.sum(mark.astype(np.float64)) for mark in marks], axis=1)


def cohens_kappa(sums: Floats) -> Floats:
    """From the sums of: items, agreements, each label's uses by one rater, then by the other."""
    items, agreed = sums[:, 0], sums[:, 1]
    first, second = np.split(sums[:, 2:], 2, axis=1)
    by_chance = np.einsum("mld,mld->md", first, second)
    return ratio(items * agreed - by_chance, items * items - by_chance)


MEAN = Pooling(
    "Mean within each scene, then over scenes.",
    lambda terms, scenes: _moments(scenes.mean(terms[:, 0])),
    _mean,
    "studentised",
)
MEAN_WHERE_COUNTED = Pooling(
    "Mean within each scene over the points that count, then over the scenes that have one.",
    _mean_where_counted,
    _mean,
    "studentised",
    counted=lambda terms: terms[:, 1] > 0,
)
SHARE = Pooling(
    "Share within each scene, then the mean over scenes.",
    lambda terms, scenes: _moments(scenes.mean(terms[:, 0]))[:, :2],
    _percent,
    "percentile",
)
SHARE_OF_ITEMS = Pooling("Share of all items.", _over_items, _percent, "wilson")
SPREAD = Pooling(
    "Taken within each scene of two or more items, then the mean over scenes.",
    _spread,
    _mean,
    "studentised",
    needs_several=True,
)
KAPPA = Pooling(
    "Taken over all the items that the humans answered.",
    _confusion,
    cohens_kappa,
    "percentile",
    counted=lambda terms: terms[:, 1] >= 0,
    needs_several=True,
)
