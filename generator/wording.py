"""Phrases that several pages and figures share."""

from spatialboard.board.tasks import Task
from spatialboard.metrics.metric import Metric
from spatialboard.results.formats import value_text
from spatialboard.results.leaderboard import Score, Table


def titled(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def track_title(task: Task, track: str) -> str:
    return task.spec.tracks[track].title or titled(track)


def slice_title(task: Task, name: str) -> str:
    return task.spec.slices[name].title or titled(name)


def level_of(table: Table) -> str:
    return table.slice.partition("=")[2]


def setting(table: Table) -> str:
    """A table's track and split, where the task has several. It may be empty."""
    task = table.task
    track = [track_title(task, table.track)] if len(task.spec.tracks) > 1 else []
    split = [titled(table.split)] if len(task.spec.splits) > 1 else []
    return " · ".join(track + split)


def with_unit(score: Score, metric: Metric) -> str:
    space = "" if metric.unit in ("", "°", "×") else "\u00a0"
    return f"{value_text(score, metric)}{space}{metric.unit}"


def direction(metric: Metric) -> str:
    return f"{metric.better} is better" if metric.better else ""
