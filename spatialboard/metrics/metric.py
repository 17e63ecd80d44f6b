"""The declaration of a metric, which scoring, tables, plots and the metrics page all read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from spatialboard.arrays import Array
from spatialboard.errors import UserError
from spatialboard.metrics.pooling import MEAN, SHARE, Pooling

V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    label: str
    summary: str
    better: Literal["higher", "lower"] | None
    decimals: int
    unit: str = ""
    # From the kind's record of arrays to one term per item, or to a tuple of terms if the pooling
    # takes several, or to None where the metric does not apply.
    per_item: Callable[..., Array | tuple[Array, ...] | None] | None = None
    pooling: Pooling = MEAN
    # Dense metrics only: the same from `Pixels`, elementwise. Each term is averaged over a frame's
    # measured pixels. `per_item` is then optional, and receives those means as its arguments.
    per_pixel: Callable[[Any], Array | tuple[Array, ...] | None] | None = None
    # Whether it is also given for each slice.
    sliced: bool = True
    # Whether its places are among those that `mean_rank` averages.
    in_mean_rank: bool = False
    # Whether the definition is this project's and not a paper's.
    ours: bool = False
    # The least and the most that it can be, where `possible` would otherwise be wrong.
    bounds: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower", None):
            raise ValueError(f"`better` should be 'higher', 'lower' or None in {self.name!r}")

    @property
    def derived(self) -> bool:
        """Whether it has no formula, and is worked out from other metrics."""
        return not (self.per_item or self.per_pixel)

    @property
    def possible(self) -> tuple[float, float]:
        """The range of a cited figure. By default a share is at most 100, and no error negative."""
        if self.bounds:
            return self.bounds
        if self.unit == "%" and (self.better == "higher" or self.pooling is SHARE):
            return 0, 100
        return 0 if self.better == "lower" else -np.inf, np.inf

    def checked(self, found: Any, shape: tuple[int, ...], unit: str) -> tuple[Array, ...]:
        """A formula's result as a tuple of terms, each of which must have the shape."""
        terms = () if found is None else found if isinstance(found, tuple) else (found,)
        if any(getattr(term, "shape", None) != shape for term in terms):
            raise UserError(
                f"Metric {self.name!r}: per_{unit} must give an array with one value per {unit}. "
                f"Do not sum or average over {unit}s in it, because that is done afterwards."
            )
        return terms

    def rounded(self, value: V) -> V:
        """A number or an array, to the printed decimals. Adding zero turns −0 into 0."""
        return np.round(value, self.decimals) + 0.0  # type: ignore[call-overload,no-any-return]

    @property
    def sign(self) -> int:
        """Multiplies a value so that lower is better."""
        return -1 if self.better == "higher" else 1


def invalid_share(summary: str) -> Metric:
    return Metric(
        name="invalid",
        label="Invalid",
        summary=summary,
        better="lower",
        decimals=2,
        unit="%",
        per_item=lambda items: items.invalid,
        pooling=SHARE,
        sliced=False,
        ours=True,
    )


RANK = Metric(
    name="rank",
    label="Rank",
    summary="Place within a task, track and split. Equal scores share one. Its range runs from "
    "one plus the methods that clearly beat this one, to the last place that it cannot rule out.",
    better="lower",
    decimals=0,
    ours=True,
)
RELATIVE = Metric(
    name="relative",
    label="Relative",
    summary="The task's headline metric on a slice, divided by the method's own on the split.",
    better=None,
    decimals=3,
)
