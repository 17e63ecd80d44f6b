"""Phrases that several pages and figures share."""

from spatialboard.board.tasks import Task
from spatialboard.metrics.metric import Metric
from spatialboard.results.formats import ARROWS, value_text
from spatialboard.results.leaderboard import Score, Table
from spatialboard.results.schema import REFERENCE_NAMES
from spatialboard.text import count as count  # Templates use it as `say.count`.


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


def caption(table: Table) -> str:
    return " · ".join(filter(None, [table.task.title, setting(table)]))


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


# Each analysis's heading, and how to read its table. Keys are those of schema.ANALYSES.
ANALYSIS_TEXTS = {
    "robustness": (
        "Robustness",
        "The headline metric on this split against the first: its drop in percentage points if "
        "it is a share, else its ratio.",
    ),
    "head_to_head": (
        "Head to head",
        "The row's score less the column's, on the same scenes. For the first 30 scored methods.",
    ),
    "reference_gap": (
        "Gap to the reference",
        "The method's score less the reference's, on the items that the reference covers.",
    ),
    "agreement": (
        "Agreement between methods",
        "How alike two methods err. For the first 30 scored methods.",
    ),
    "architecture": (
        "Agreement with humans, by architecture",
        "The mean over the scored methods that declare each architecture.",
    ),
    "true_intrinsics": (
        "With the true intrinsics",
        "The same depths, back-projected with the true camera in place of the method's own.",
    ),
    "true_intrinsics_change": (
        "Change with the true intrinsics",
        "The score with the true camera less the score with the method's own.",
    ),
    "sampling": (
        "Sampling of the marked pixels",
        "The same bundle, with the depth at each marked pixel read in three ways.",
    ),
    "all_splits": ("All splits together", "Figures that a paper gives over the whole task."),
}
