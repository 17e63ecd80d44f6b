"""What needs all of a split's methods together: places, rank ranges and head-to-head gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.tasks import Task
from spatialboard.kinds.task_metrics import kind_of
from spatialboard.metrics.metric import RANK, Metric
from spatialboard.metrics.pooling import Floats
from spatialboard.results.ranking import contenders, places, ranking_values
from spatialboard.results.schema import Source
from spatialboard_evaluator.parts import FEWEST_UNITS
from spatialboard_evaluator.statistics.bootstrap import DRAWS, TAIL
from spatialboard_evaluator.statistics.estimates import Estimated, Estimates
from spatialboard_evaluator.statistics.subsets import Subset

LEADERS = 30


@dataclass(frozen=True)
class Contender:
    source: Source
    method: str
    values: dict[str, float]
    # By metric. A row without them, such as a reported one, stays fixed in every draw.
    draws: dict[str, Floats]


def rank_field(
    task: Task, split: Subset, rows: list[Contender]
) -> tuple[list[Estimated], list[str]]:
    """The split's places and head-to-head gaps, and its leading scored methods in order."""
    kind = kind_of(task)
    placed, inputs = contenders(task, [row.values for row in rows])
    rows = sorted((rows[at] for at in placed), key=lambda row: (row.source, row.method))
    if not rows:
        return [], []
    metric, n, units = kind.by_name[kind.ranked_by], len(split.items), len(split.scenes.starts)
    values = {name: np.array([row.values[name] for row in rows]) for name in inputs}
    score = values[metric.name] = ranking_values(kind, values)
    ranks = Estimates.of(places(metric.sign * score), n, units)
    draws = {}
    if units >= FEWEST_UNITS:
        draws = {name: np.stack([_draws_of(row, name) for row in rows]) for name in inputs}
        draws[metric.name] = ranking_values(kind, draws)
        low, high = rank_ranges(metric.sign * score, _in_steps(metric, draws[metric.name]))
        ranks = replace(ranks, low=low, high=high)
    found = {RANK: ranks}
    if metric.derived:
        found[metric] = Estimates.of(score, n, units, draws.get(metric.name))
    columns = [
        Estimated(split, row.source, [row.method], each, _one(estimates, at))
        for each, estimates in found.items()
        for at, row in enumerate(rows)
    ]
    by_place = np.argsort(ranks.value, kind="stable")
    leaders = [int(at) for at in by_place if rows[at].source == "scored"][:LEADERS]
    names = [rows[at].method for at in leaders]
    for name in filter(draws.__contains__, dict.fromkeys([kind.ranked_by, kind.headline])):
        each = kind.by_name[name]
        columns += _head_to_head(split, names, each, values[name][leaders], draws[name][leaders])
    return columns, names


def _draws_of(row: Contender, metric: str) -> Floats:
    fixed = row.values[metric]
    if metric not in row.draws:
        return np.full(DRAWS, fixed)
    return np.where(np.isnan(row.draws[metric]), fixed, row.draws[metric])


def _one(estimates: Estimates, at: int) -> Estimates:
    columns = (estimates.value, estimates.low, estimates.high, estimates.n, estimates.units)
    return Estimates(*(column[at : at + 1] for column in columns))  # type: ignore[arg-type]


def _in_steps(metric: Metric, rounded: Floats) -> NDArray[Any]:
    """In the order of merit, and if possible as small integers, which compare much faster."""
    steps = np.rint(metric.sign * rounded * 10**metric.decimals)
    steps -= steps.min()
    return steps.astype(np.uint16) if steps.max() < 1 << 16 else metric.sign * rounded


def rank_ranges(scores: Floats, draws: NDArray[Any]) -> tuple[Floats, Floats]:
    """Each row's best and worst plausible place. Lower scores are better.

    A row beats another if its score is better, and strictly better in 97.5 % of the draws.
    """
    order = np.argsort(scores, kind="stable")
    scores, draws = scores[order], draws[order]
    ordered = np.sort(draws, axis=1)
    # Rows whose draws overlap in under half of the tail on each side need no comparing.
    worst, best = ordered[:, -1 - TAIL // 2], ordered[:, TAIL // 2]
    clear_from = np.searchsorted(np.minimum.accumulate(best[::-1])[::-1], worst, side="right")
    worse_from = np.searchsorted(scores, scores, side="right")
    beats, beaten = np.zeros(len(scores)), np.zeros(len(scores))
    for row, (start, stop) in enumerate(zip(worse_from, clear_from, strict=True)):
        stop = max(start, stop)
        won = _count(draws[row] < draws[start:stop]) >= DRAWS - TAIL
        beats[row] = won.sum() + len(scores) - stop
        beaten[start:stop] += won
        beaten[stop:] += 1
    back = np.argsort(order)
    return 1 + beaten[back], len(scores) - beats[back]


def _count(marks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """True values a row, added eight at a time. No byte overflows: DRAWS ÷ 8 is under 256."""
    lanes = np.ascontiguousarray(marks).view(np.uint64).sum(axis=1)
    counts: NDArray[np.intp] = lanes.view(np.uint8).reshape(-1, 8).sum(axis=1, dtype=np.intp)
    return counts


def _head_to_head(
    split: Subset, names: list[str], metric: Metric, values: Floats, draws: Floats
) -> Iterator[Estimated]:
    # On the values as printed, so that a gap is clear exactly when one row beats the other.
    values, draws = metric.rounded(values), metric.rounded(draws)
    n, units = len(split.items), len(split.scenes.starts)
    for lower in range(1, len(names)):
        gaps = Estimates.of(values[:lower] - values[lower], n, units, draws[:lower] - draws[lower])
        yield Estimated(split, "scored", names[:lower], metric, gaps, "head_to_head", names[lower])
