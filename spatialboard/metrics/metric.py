"""The declaration of a metric, which scoring, tables, plots and the metrics page all read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from spatialboard.metrics.pooling import MEAN, SHARE, Pooling

if TYPE_CHECKING:
    from torch import Tensor

V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    label: str
    summary: str
    better: Literal["higher", "lower"] | None
    decimals: int
    unit: str = ""
    # From the kind's record of tensors to a term an item, or to several if the pooling takes
    # them, or to None where the metric does not apply. Without it, the metric is derived.
    per_item: "Callable[..., Tensor | tuple[Tensor, ...] | None] | None" = None
    pooling: Pooling = MEAN
    # Dense metrics only: from a block of pixels to sums, whose means `per_item` then receives.
    pixel_sums: "Callable[[Any], Tensor | tuple[Tensor, ...] | None] | None" = None
    # Whether it is also given for each slice.
    sliced: bool = True
    # Whether its places are among those that `mean_rank` averages.
    in_mean_rank: bool = False
    # Whether the definition is this project's and not a paper's.
    ours: bool = False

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
