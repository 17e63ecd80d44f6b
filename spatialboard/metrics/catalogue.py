"""Each task kind's metrics, and the roles that some of them play."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from spatialboard.board.benchmarks import KindName
from spatialboard.metrics import choice, dense, distance, matching
from spatialboard.metrics.metric import RANK, RELATIVE, Metric
from spatialboard.metrics.pooling import ratio


@dataclass(frozen=True)
class Kind:
    # In the order of a table's columns.
    metrics: tuple[Metric, ...]
    # Orders the table.
    ranked_by: str
    # Stands for the task in slices, comparisons and plots.
    headline: str
    # How the headline metric on the second split is set against the first.
    robustness: Literal["drop", "ratio"]
    # Whether a row with too many invalid items has no place.
    limits_invalid: bool = False
    # Used by analyses only.
    others: tuple[Metric, ...] = ()

    @cached_property
    def by_name(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in (*self.metrics, *self.others, RELATIVE, RANK)}

    @cached_property
    def rank_inputs(self) -> tuple[Metric, ...]:
        """The metrics that a row's place depends on."""
        averaged = tuple(metric for metric in self.metrics if metric.in_mean_rank)
        return averaged if self.ranked_by == "mean_rank" else (self.by_name[self.ranked_by],)

    def against_first(self, first: Any, other: Any) -> Any:
        """Robustness, from the headline metric on the first split and on another."""
        return first - other if self.robustness == "drop" else ratio(other, first)


_CHOICE = Kind(choice.METRICS, "accuracy", "accuracy", "drop", others=(choice.SAME_WRONG_ANSWER,))

KINDS: dict[KindName, Kind] = {
    "choice": _CHOICE,
    "depth-order": _CHOICE,
    "distance": Kind(distance.METRICS, "mean_rank", "re", "ratio", limits_invalid=True),
    "dense": Kind(dense.METRICS, "abs_rel", "abs_rel", "ratio", limits_invalid=True),
    "matching": Kind(matching.METRICS, "within_3px", "within_3px", "drop"),
}
