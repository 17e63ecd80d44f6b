"""The one gate into results/.

Only rounded aggregates pass. Under hidden truth each must rest on at least ten independent units,
and so must whatever can be had by subtracting one from another.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.statistics.estimates import Column
from evaluator.statistics.groups import FEWEST_UNITS, Group
from evaluator.statistics.track import Assessment
from spatialboard.metrics.catalogue import KINDS
from spatialboard.results.schema import ANALYSES, Cell, Finding, Results


def publish(assessment: Assessment) -> Results:
    hidden = assessment.task.hidden
    withheld = list(_withheld(assessment.groups)) if hidden else []
    results = _results(assessment, withheld, FEWEST_UNITS if hidden else 0, rounded=True)
    # Where even a level's name could be one scene's value, only the slice is named.
    named = (
        (g.split, g.slice if len(g.scenes.starts) >= FEWEST_UNITS else _slice_name(g))
        for g in withheld
    )
    return results.model_copy(update={"withheld": list(dict.fromkeys(named))})


def for_the_truths_holder(assessment: Assessment) -> Results:
    """Everything, unrounded, for someone who has the truth at hand. Never to be stored."""
    return _results(assessment, [], 0, rounded=False)


def _slice_name(group: Group) -> str:
    return group.slice.partition("=")[0]


def _withheld(groups: list[Group]) -> Iterator[Group]:
    for _, of_split in groupby(groups, key=lambda group: group.split):
        whole, *levels = of_split
        shown = _shown_levels(whole, levels) if len(whole.scenes.starts) >= FEWEST_UNITS else []
        yield from (group for group in (whole, *levels) if group not in shown)


def _shown_levels(whole: Group, levels: list[Group]) -> list[Group]:
    def counts(group: Group) -> NDArray[np.intp]:
        return np.bincount(group.positions, minlength=len(whole.unit_of))

    def exposes(difference: NDArray[Any]) -> bool:
        return 0 < whole.units_in(np.flatnonzero(difference)) < FEWEST_UNITS

    def differ_by_little(first: Group, second: Group) -> bool:
        gap = abs(len(first.scenes.starts) - len(second.scenes.starts))
        return gap < FEWEST_UNITS and exposes(counts(first) - counts(second))

    shown = [whole]
    for _, of_slice in groupby(levels, key=_slice_name):
        everything = list(of_slice)
        kept: list[Group] = []
        for level in sorted(everything, key=lambda level: -len(level.scenes.starts)):
            large = len(level.scenes.starts) >= FEWEST_UNITS
            if large and not any(differ_by_little(level, other) for other in shown + kept):
                kept.append(level)
        # The split less the levels shown is the rest. In a list slice, items count once an entry.
        entries = np.maximum(sum(map(counts, everything)), counts(whole))
        while kept and exposes(entries - sum(map(counts, kept))):
            kept.pop()
        shown += kept
    return shown


def _results(assessment: Assessment, withheld: list[Group], fewest: int, rounded: bool) -> Results:
    closed = {(group.split, group.slice) for group in withheld}
    group_order = {(g.split, g.slice): at for at, g in enumerate(assessment.groups)}
    metric_order = {name: at for at, name in enumerate(KINDS[assessment.task.spec.kind].by_name)}
    cells: list[Cell] = []
    analyses: dict[str, list[Finding]] = defaultdict(list)
    for column in assessment.columns:
        split, level, source = column.group.split, column.group.slice, column.source
        if (split, level) in closed:
            continue
        for method, *numbers in _entries(column, fewest, rounded):
            if column.analysis:
                finding = Finding(
                    split, method, source, column.against, column.metric.name, *numbers
                )
                analyses[column.analysis].append(finding)
            else:
                cells.append(Cell(split, level, method, source, column.metric.name, *numbers))
    cells.sort(key=lambda c: (group_order[c[:2]], c.source, c.method, metric_order[c.metric]))
    for findings in analyses.values():
        findings.sort(key=lambda f: (group_order[f.split, ""], *f[1:4], metric_order[f.metric]))
    return Results.model_construct(
        task=assessment.task.id,
        track=assessment.track,
        cells=cells,
        analyses={name: analyses[name] for name in ANALYSES if name in analyses},
    )


def _entries(column: Column, fewest: int, rounded: bool) -> Iterator[tuple[Any, ...]]:
    """Each method that may be shown, with its value, low, high and n."""
    found = column.estimates
    numbers = np.array([found.value, found.low, found.high])
    passes = (np.isfinite(found.value) & (found.units >= fewest)).tolist()
    has_interval = np.isfinite(numbers).all(axis=0).tolist()
    values, lows, highs = (column.metric.rounded(numbers) if rounded else numbers).tolist()
    for at, (method, n) in enumerate(zip(column.methods, found.n.tolist(), strict=True)):
        if passes[at]:
            interval = (lows[at], highs[at]) if has_interval[at] else (None, None)
            yield method, values[at], *interval, n
