"""Rows, a block at a time, so that memory does not grow with the number of methods."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.metrics.metric import Metric
from spatialboard.results.schema import Source
from spatialboard_evaluator.statistics.estimates import Estimated, Estimates, estimate
from spatialboard_evaluator.statistics.subsets import Subset
from spatialboard_evaluator.terms import COVERED, Terms

MOST_METHODS = 128
MOST_ITEMS = 1 << 18


@dataclass(frozen=True)
class MethodBlock:
    """Rows that have the same terms, each stacked as (methods, terms, items)."""

    source: Source
    methods: list[str]
    terms: dict[str, NDArray[Any]]
    _drawn: dict[tuple[str, int, str, int], Estimates] = field(default_factory=dict)

    @property
    def exact(self) -> bool:
        """Chance is worked out and not observed, so it has no interval."""
        return (self.source, self.methods) == ("reference", ["chance"])

    def part_of(self, subset: Subset) -> Subset:
        """A reference is scored on the items that it has data for."""
        return subset.within(self.terms[COVERED][0, 0]) if COVERED in self.terms else subset

    def drawn(self, metric: Metric, subset: Subset, key: str | None = None) -> Estimates:
        """Estimates with their draws, worked out once for all the analyses that need them."""
        key = key or metric.name
        known = (subset.split, len(subset.positions), key, subset.seed)
        if known not in self._drawn:
            want = "value" if self.exact else "draws"
            self._drawn[known] = estimate(metric, self.terms[key], subset, want)  # type: ignore[arg-type]
        return self._drawn[known]

    def column(
        self,
        subset: Subset,
        metric: Metric,
        found: Estimates,
        analysis: str = "",
        against: str = "",
    ) -> Estimated:
        return Estimated(subset, self.source, self.methods, metric, found, analysis, against)


def stack(source: Source, rows: dict[str, Terms]) -> MethodBlock:
    keys = next(iter(rows.values()))
    return MethodBlock(
        source, list(rows), {k: np.stack([t[k] for t in rows.values()]) for k in keys}
    )


def scored_blocks(
    methods: Iterable[str], load: Callable[[str], Terms], items: int
) -> Iterator[MethodBlock]:
    size = max(1, min(MOST_METHODS, MOST_ITEMS // items))
    alike: dict[frozenset[str], dict[str, Terms]] = defaultdict(dict)
    for method in methods:
        terms = load(method)
        keys = frozenset(terms)
        alike[keys][method] = terms
        if len(alike[keys]) == size:
            yield stack("scored", alike.pop(keys))
    yield from (stack("scored", rows) for rows in alike.values())
