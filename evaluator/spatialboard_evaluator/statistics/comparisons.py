"""Analyses of one method at a time: against its other splits, a reference, or itself re-scored."""

from collections.abc import Iterator
from dataclasses import replace
from operator import sub

import numpy as np

from spatialboard.board.tasks import Task
from spatialboard.kinds.task_metrics import kind_of
from spatialboard_evaluator.statistics.estimates import Estimated, estimate
from spatialboard_evaluator.statistics.method_blocks import MethodBlock
from spatialboard_evaluator.statistics.subsets import Subset
from spatialboard_evaluator.terms import variant

# The references that stand for a rival, where chance and a constant are only a floor.
RIVALS = ("human", "sensor")


def robustness(task: Task, block: MethodBlock, splits: list[Subset]) -> Iterator[Estimated]:
    kind = kind_of(task)
    metric = kind.by_name[kind.headline]
    first, *others = [block.part_of(split) for split in splits]
    if metric.name not in block.terms:
        return
    if block.exact or first.split != task.spec.splits[0] or not len(first.positions):
        return
    for other in others:
        if len(other.positions):
            change = block.drawn(metric, other).paired(
                block.drawn(metric, first), lambda later, base: kind.against_first(base, later)
            )
            yield block.column(other, metric, change, "robustness", first.split)


def reference_gaps(
    task: Task, block: MethodBlock, split: Subset, references: dict[str, MethodBlock]
) -> Iterator[Estimated]:
    for name in RIVALS:
        if name not in references or not len((part := references[name].part_of(split)).positions):
            continue
        # With the method's own score, a gap on most of a split would reveal the rest of it.
        rest = split.units_in(np.setdiff1d(split.items, part.items)) or len(split.items)
        for metric in kind_of(task).metrics:
            if metric.sliced and metric.name in block.terms.keys() & references[name].terms.keys():
                gap = block.drawn(metric, part).paired(references[name].drawn(metric, part), sub)
                gap = replace(gap, units=np.minimum(gap.units, rest))
                yield block.column(split, metric, gap, "reference_gap", name)


def rescorings(task: Task, block: MethodBlock, split: Subset) -> Iterator[Estimated]:
    """The same bundles with the true intrinsics, and under each sampling mode."""
    for metric in kind_of(task).rank_inputs:
        if (key := variant("true_intrinsics", "", metric.name)) in block.terms:
            swapped = block.drawn(metric, split, key)
            change = swapped.paired(block.drawn(metric, split), sub)
            yield block.column(split, metric, swapped, "true_intrinsics")
            yield block.column(split, metric, change, "true_intrinsics_change")
        modes = {
            key.split(":")[1]: key
            for key in block.terms
            if key.startswith("sampling:") and key.endswith(f":{metric.name}")
        }
        for mode, key in modes.items():
            found = estimate(metric, block.terms[key], split, "value")
            yield block.column(split, metric, found, "sampling", mode)
