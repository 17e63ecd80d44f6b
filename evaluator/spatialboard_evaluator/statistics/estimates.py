"""A metric's value and interval on a group of items, for many methods at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from spatialboard.metrics.metric import Metric
from spatialboard.metrics.pooling import Floats
from spatialboard.results.schema import Source
from spatialboard_evaluator.parts import FEWEST_UNITS
from spatialboard_evaluator.statistics import bootstrap
from spatialboard_evaluator.statistics.subsets import Subset


@dataclass(frozen=True)
class Estimates:
    """Unrounded, one entry a method. NaN stands for none."""

    value: Floats
    low: Floats
    high: Floats
    n: NDArray[np.int64]
    # The independent units behind each value, by which the disclosure gate decides.
    units: NDArray[np.int64]
    # (methods, draws), for comparisons.
    draws: Floats | None = None

    @classmethod
    def of(cls, value: Floats, n: Any, units: Any, draws: Floats | None = None) -> "Estimates":
        """With the percentile interval of the draws, if there are any."""
        none = np.full(len(value), np.nan)
        low, high = (none, none) if draws is None else bootstrap.percentile(draws)
        counts = (np.broadcast_to(count, value.shape) for count in (n, units))
        return cls(value, low, high, *counts, draws)  # type: ignore[call-arg]

    def paired(self, other: "Estimates", combine: Callable[[Any, Any], Floats]) -> "Estimates":
        """A function of two estimates, such as their difference, taken draw by draw."""
        both = self.draws is not None and other.draws is not None
        draws = combine(self.draws, other.draws) if both else None
        units = np.minimum(self.units, other.units)
        return Estimates.of(combine(self.value, other.value), self.n, units, draws)


@dataclass(frozen=True)
class Estimated:
    """Estimates with where they belong: cells if `analysis` is empty, else findings."""

    subset: Subset
    source: Source
    methods: list[str]
    metric: Metric
    estimates: Estimates
    analysis: str = ""
    against: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimates", replace(self.estimates, draws=None))


def estimate(
    metric: Metric,
    terms: NDArray[Any],
    subset: Subset,
    want: Literal["value", "interval", "draws"] = "interval",
) -> Estimates:
    """From terms (methods, terms, items) over all of the task's items."""
    pooling = metric.pooling
    statistics = pooling.per_scene(
        np.take(terms, subset.positions, axis=-1).astype(np.float64, copy=False), subset.scenes
    )
    totals = statistics.sum(axis=-1, keepdims=True)
    n = pooling.counted(terms[..., subset.items]).sum(-1) if pooling.counted else len(subset.items)
    found = Estimates.of(pooling.finish(totals)[:, 0], n, (statistics[:, 0] > 0).sum(-1))
    enough = found.units >= FEWEST_UNITS
    if want == "value" or not enough.any():
        return found
    by_wilson = pooling.interval == "wilson" and subset.independent
    draws = None
    if want == "draws" or not by_wilson:
        sums = bootstrap.resample(statistics, subset.seed)
        draws = pooling.finish(sums)
    if by_wilson:
        low, high = bootstrap.wilson(totals[:, 1, 0], totals[:, 0, 0])
    elif pooling.interval == "studentised":
        low, high = bootstrap.studentised(totals, sums)
        # The mean of errors cannot be negative, but that of a signed value, such as a bias, can.
        low = np.where((statistics[:, 1] >= 0).all(-1), low.clip(min=0), low)
    else:
        assert draws is not None
        low, high = bootstrap.percentile(draws)
        if pooling.interval == "wilson":
            # All right or all wrong gives equal draws, yet a few scenes cannot prove either.
            unanimous = np.isin(found.value, (0, 100))
            scenes = found.units.astype(np.float64)
            by_scene = bootstrap.wilson(scenes * found.value / 100, scenes)
            low, high = np.where(unanimous, by_scene, (low, high))
    low, high = np.where(enough, low, np.nan), np.where(enough, high, np.nan)
    return replace(found, low=low, high=high, draws=draws)
