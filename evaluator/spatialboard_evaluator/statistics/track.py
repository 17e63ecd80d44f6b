"""Every statistic of one track, from each row's terms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from spatialboard.board.tasks import Task
from spatialboard.kinds.kind import Kind
from spatialboard.kinds.task_metrics import kind_of
from spatialboard.metrics.metric import RELATIVE
from spatialboard.metrics.pooling import ratio
from spatialboard.results.reported import read_reported
from spatialboard_evaluator.statistics import agreement, comparisons
from spatialboard_evaluator.statistics.estimates import Estimated, Estimates, estimate
from spatialboard_evaluator.statistics.method_blocks import MethodBlock, scored_blocks, stack
from spatialboard_evaluator.statistics.places import Contender, rank_field
from spatialboard_evaluator.statistics.subsets import Subset, make_subsets
from spatialboard_evaluator.terms import COVERED, GIVEN, Terms
from spatialboard_evaluator.truth import Truth


@dataclass(frozen=True)
class Assessment:
    """Unrounded and unfiltered. It leaves the evaluator only through `disclosure`."""

    task: Task
    track: str
    subsets: list[Subset]
    columns: list[Estimated]


def assess(
    truth: Truth,
    track: str,
    methods: Iterable[str],
    load: Callable[[str], Terms],
    references: Mapping[str, Terms],
    architectures: Mapping[str, str],
) -> Assessment:
    task, kind = truth.task, kind_of(truth.task)
    subsets, methods = make_subsets(truth), list(methods)
    # Items with nothing to score are the same for all methods. The gate must not count them.
    if methods and (covered := load(methods[0]).get(COVERED)) is not None:
        subsets = [part for each in subsets if len((part := each.within(covered[0])).positions)]
    splits = [subset for subset in subsets if not subset.slice]
    rivals = {name: stack("reference", {name: terms}) for name, terms in references.items()}
    fields = _reported_contenders(task, track)
    by_architecture = agreement.ByArchitecture(architectures)
    columns: list[Estimated] = []

    for block in rivals.values():
        columns += _cells(kind, block, subsets)
        columns += comparisons.robustness(task, block, splits)
    for block in scored_blocks(methods, load, len(task.items)):
        columns += _cells(kind, block, subsets)
        columns += comparisons.robustness(task, block, splits)
        for split in splits:
            columns += comparisons.reference_gaps(task, block, split, rivals)
            columns += comparisons.rescorings(task, block, split)
            by_architecture.add(kind, block, split)
            fields[split.split] += _contenders(kind, block, split)
    columns += by_architecture.columns()

    for split in splits:
        ranked, names = rank_field(task, split, fields.pop(split.split, []))
        columns += ranked
        if len(names) > 1 and {GIVEN, "accuracy"} <= load(names[0]).keys():
            columns += agreement.among_leaders(kind, split, {name: load(name) for name in names})
    return Assessment(task, track, subsets, columns)


def _cells(kind: Kind, block: MethodBlock, subsets: list[Subset]) -> Iterator[Estimated]:
    overall: dict[str, Estimates] = {}
    for subset in subsets:
        part = block.part_of(subset)
        if not len(part.positions):
            continue
        for metric in kind.metrics:
            if metric.name not in block.terms or (subset.slice and not metric.sliced):
                continue
            if subset.slice:
                terms = block.terms[metric.name]
                found = estimate(metric, terms, part, "value" if block.exact else "interval")
            else:
                found = overall[metric.name] = block.drawn(metric, part)
            yield block.column(subset, metric, found)
            if subset.slice and metric.name == kind.headline:
                relative = ratio(found.value, overall[metric.name].value)
                yield block.column(subset, RELATIVE, Estimates.of(relative, found.n, found.units))


def _contenders(kind: Kind, block: MethodBlock, split: Subset) -> Iterator[Contender]:
    inputs = {
        metric.name: block.drawn(metric, split)
        for metric in kind.rank_inputs
        if metric.name in block.terms
    }
    invalid = block.drawn(kind.by_name["invalid"], split).value
    for at, method in enumerate(block.methods):
        values = {name: e.value[at] for name, e in inputs.items() if np.isfinite(e.value[at])}
        draws = {name: e.draws[at] for name, e in inputs.items() if e.draws is not None}
        yield Contender("scored", method, values | {"invalid": invalid[at]}, draws)


def _reported_contenders(task: Task, track: str) -> dict[str, list[Contender]]:
    reported = read_reported(task.benchmark)
    comparable = reported.comparable(task, track)
    values: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for figure in reported.on(task, track):
        if (figure.split, figure.method) in comparable and not figure.analysis:
            values[figure.split, figure.method][figure.metric] = figure.ranked_as
    fields = defaultdict(list)
    for (split, method), cited in values.items():
        if not reported.methods[method].is_reference:
            fields[split].append(Contender("reported", method, cited, {}))
    return fields
