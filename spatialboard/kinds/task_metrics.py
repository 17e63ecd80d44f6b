"""A task's kind as its `metrics` and `ranked_by` shape it."""

from dataclasses import replace
from functools import cache

from spatialboard.board.tasks import Task
from spatialboard.errors import UserError, examples, suggestion
from spatialboard.kinds import plug_ins
from spatialboard.kinds.kind import Kind
from spatialboard.kinds.registry import BUILT_IN, find_kind
from spatialboard.metrics.metric import Metric


def kind_of(task: Task) -> Kind:
    """With the task's own columns. The kind's remaining metrics are among its `others`."""
    spec = task.spec
    try:
        return _shaped(spec.kind, spec.metrics, spec.ranked_by, spec.added_metrics)
    except UserError as error:
        where = task.benchmark.folder / "benchmark.yml"
        raise UserError(f"{where}: tasks.{task.name}: {error}") from error.__cause__


def own_ranking(task: Task) -> str | None:
    """The metric that ranks the task, if it is not the kind's usual one."""
    ranked_by = kind_of(task).ranked_by
    return ranked_by if ranked_by != find_kind(task.spec.kind).ranked_by else None


def plug_in_digests(task: Task) -> list[str]:
    """Of the code of each plug-in that the task's scores depend on."""
    kind, own = kind_of(task), find_kind(task.spec.kind)
    used = [plug_ins.metrics(kind.name)[m] for m in kind.metrics if m.name not in own.by_name]
    if kind.name not in BUILT_IN:
        used += (entry for entry in plug_ins.entries(plug_ins.KINDS) if entry.name == kind.name)
    return [plug_ins.code_digest(entry) for entry in used]


@cache
def _shaped(name: str, listed: tuple[str, ...], ranked_by: str, added: tuple[str, ...]) -> Kind:
    kind = find_kind(name)
    if not (listed or ranked_by or added):
        return kind
    ranked_by = ranked_by or (
        kind.ranked_by if kind.ranked_by in listed or not listed else listed[0]
    )
    own = [m.name for m in kind.metrics if not m.derived and m.name != "invalid"]
    # Failures are always shown, because they can flatter the other columns.
    names = dict.fromkeys([*(listed or (*own, *added, ranked_by)), "invalid"])
    columns = {each: _metric(kind, each) for each in names}
    ranking = _metric(kind, ranked_by)
    if ranked_by not in columns:
        raise UserError(f"ranked_by names {ranked_by!r}, which `metrics` does not list. Add it.")
    if ranking.better is None:
        raise UserError(f"{ranked_by!r} is neither better higher nor lower, so it cannot rank.")
    if "mean_rank" in columns:
        averaged = [metric.label for metric in columns.values() if metric.in_mean_rank]
        if ranked_by != "mean_rank" or not averaged:
            raise UserError(
                "'mean_rank' is worked out only where it ranks, and from the listed metrics that "
                "count towards it. Take it out of `metrics`, or add those and rank by it."
            )
        summary = f"Mean of the method's places on {examples(averaged, 99)}, each as printed."
        columns = columns | {"mean_rank": replace(ranking, summary=summary)}
    sliced = [
        each
        for each, metric in columns.items()
        if metric.sliced and metric.better and not metric.derived
    ]
    return replace(
        kind,
        metrics=tuple(columns.values()),
        ranked_by=ranked_by,
        headline=next((n for n in (ranked_by, kind.headline, *sliced) if n in sliced), ranked_by),
        others=tuple(m for m in (*kind.metrics, *kind.others) if m.name not in columns),
    )


def _metric(kind: Kind, name: str) -> Metric:
    installed = plug_ins.metrics(kind.name)
    offered = [*kind.metrics, *(m for m in kind.others if not m.derived), *installed]
    found = [metric for metric in offered if metric.name == name]
    if not found:
        raise UserError(
            f"The metric {name!r} is not installed for {kind.name} tasks. "
            f"{suggestion(name, (metric.name for metric in offered))}{plug_ins.HOW_TO_INSTALL}"
        )
    if found[-1] in installed and (len(found) > 1 or name in kind.by_name):
        raise UserError(
            f"The plug-in {installed[found[-1]].value} has a metric {name!r}, but {kind.name} "
            "tasks have another of that name. Rename it."
        )
    return found[0]
