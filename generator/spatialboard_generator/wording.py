"""Phrases that several pages and figures share."""

from spatialboard.board.tasks import Task
from spatialboard.metrics.metric import Metric
from spatialboard.results.formats import ARROWS, part_of, value_text
from spatialboard.results.leaderboard import Score, Table
from spatialboard.results.schema import ANALYSES, REFERENCE_NAMES
from spatialboard.text import count as count  # Templates use it as `say.count`.

# For templates.
ANALYSIS_TEXTS = ANALYSES


def titled(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def track_title(task: Task, track: str) -> str:
    return task.spec.tracks[track].title or titled(track)


def slice_title(task: Task, name: str) -> str:
    return task.spec.slices[name].title or titled(name)


def level_of(table: Table) -> str:
    return table.slice.partition("=")[2]


def named_track(table: Table) -> list[str]:
    """The title of the table's track, or nothing if its task has only one track."""
    return [track_title(table.task, table.track)] if len(table.task.spec.tracks) > 1 else []


def setting(table: Table) -> str:
    """A table's track and split, where the task has several. It may be empty."""
    split = [titled(table.split)] if len(table.task.spec.splits) > 1 else []
    return " · ".join(named_track(table) + split)


def place(table: Table) -> str:
    return " · ".join(filter(None, [table.task.title, setting(table)]))


def caption(table: Table) -> str:
    protocol = table.task.spec.protocol_name
    parts = [place(table), part_of(table), protocol and f"protocol {protocol}"]
    return " · ".join(filter(None, parts))


def with_unit(score: Score, metric: Metric) -> str:
    space = "" if metric.unit in ("", "°", "×") else "\u00a0"
    return f"{value_text(score, metric)}{space}{metric.unit}"


def noun(metric: Metric) -> str:
    """A metric's label as it stands within a sentence: 'accuracy', but 'AbsRel'."""
    return (
        metric.label[0].lower() + metric.label[1:] if metric.label[1:].islower() else metric.label
    )


def short_heading(metric: Metric) -> str:
    return " ".join(filter(None, [metric.label, metric.unit, ARROWS[metric.better]]))


def direction(metric: Metric) -> str:
    return f"{metric.better} is better" if metric.better else ""


def reference_name(name: str) -> str:
    return REFERENCE_NAMES.get(name, name)
