"""Figures with one point per method: split against split, live against final, and consistency."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from spatialboard.metrics.metric import Metric
from spatialboard.results.leaderboard import Row, Score, Table
from spatialboard.results.summary import comparable, deciding
from spatialboard_generator import wording
from spatialboard_generator.figures import plot
from spatialboard_generator.figures.plot import Figure, Json, Looks, Scale
from spatialboard_generator.panel import Panel, reference_rows, rivals

NAMED = 12


class Point(NamedTuple):
    row: Row
    x: Score
    y: Score


def _cloud(
    points: Sequence[Point], axes: tuple[tuple[str, Metric], tuple[str, Metric]], looks: Looks
) -> tuple[list[Json], list[tuple[str, str]]]:
    """Traces and legend. The leaders and references are named, over a grey cloud of the rest."""
    (x_label, x_metric), (y_label, y_metric) = axes

    def tip(point: Point) -> str:
        return plot.hover(point.row, (x_label, point.x, x_metric), (y_label, point.y, y_metric))

    methods = [point for point in points if not point.row.is_reference]
    named = [point for point in points if point.row.is_reference] + methods[:NAMED]
    data = [
        plot.dot(p.row, looks, p.x.value, p.y.value, tip(p), plot.row_label(p.row, 22))
        for p in named
    ]
    legend = [plot.legend_entry(point.row, looks) for point in named]
    if rest := methods[NAMED:]:
        x, y = [point.x.value for point in rest], [point.y.value for point in rest]
        data.insert(0, plot.grey_dots(x, y, [tip(point) for point in rest]))
        legend.append((wording.count(len(rest), "other"), "rest"))
    return data, legend


def _about_the_diagonal(
    panel: Panel, points: Sequence[Point], names: tuple[str, str]
) -> tuple[list[Json], Json, list[tuple[str, str]]]:
    """Traces, layout and legend of one metric on both axes, with the line where they are equal."""
    metric, values = panel.metric, (score.value for point in points for score in point[1:])
    scale = Scale.of(values, log=panel.table.kind.robustness == "ratio", pad=0.1)
    data, legend = _cloud(points, ((names[0], metric), (names[1], metric)), panel.site.looks)
    across, up = (scale.axis(plot.axis_title(metric, name)) for name in names)
    diagonal = plot.guide([scale.low, scale.high], [scale.low, scale.high])
    return [diagonal, *data], {"xaxis": across, "yaxis": up}, legend


def split_against_split(panel: Panel) -> Iterator[Figure]:
    """The first split against this one, or on the first split's own tab against each other."""
    kind, metric = panel.table.kind, panel.metric
    first, *others = map(comparable, deciding(panel.track.ranked.overall.values()))
    for other in others:
        if panel.table.split not in (first.split, other.split):
            continue
        later = {row.key: row for row in other.rows if metric.name in row.scores}
        points = [
            Point(row, row.scores[metric.name], later[row.key].scores[metric.name])
            for row in (*rivals(first), *reference_rows(first, metric))
            if metric.name in row.scores and row.key in later and row.apart == later[row.key].apart
        ]
        if not (methods := [point for point in points if not point.row.is_reference]):
            continue
        names = wording.titled(first.split), wording.titled(other.split)
        data, layout, legend = _about_the_diagonal(panel, points, names)
        worse = sum(metric.sign * (point.y.value - point.x.value) > 0 for point in methods)
        finding = f"{worse:,} of {wording.count(len(methods), 'method')} worse on “{other.split}”"
        if changes := [kind.against_first(p.x.value, p.y.value) for p in methods if p.x.value]:
            typical = float(median(changes))
            finding += (
                f"; the median drop is {typical:.1f} points"
                if kind.robustness == "drop"
                else f"; the median {metric.label} is {typical:.2f} times that on “{first.split}”"
            )
        side = "below" if metric.better == "higher" else "above"
        yield Figure(
            f"against-{other.split}",
            f"{names[0]} against {other.split}",
            finding + ".",
            f"Points {side} the dashed line do worse on “{other.split}”.",
            data,
            layout,
            420,
            numbers=f"{other.split}.robustness",
            legend=legend,
        )


def live_against_final(panel: Panel, live: Table) -> Iterator[Figure]:
    metric = panel.metric
    before = {row.key: row.scores[metric.name] for row in live.rows if metric.name in row.scores}
    points = [
        Point(row, before[row.key], row.scores[metric.name])
        for row in (*rivals(panel.table), *reference_rows(panel.table, metric))
        if metric.name in row.scores and row.key in before
    ]
    if not (methods := [point for point in points if not point.row.is_reference]):
        return

    def loss(point: Point) -> float:
        return metric.sign * (point.y.value - point.x.value)

    worse, furthest = sum(loss(point) > 0 for point in methods), max(methods, key=loss)
    entries = wording.count(len(methods), "entry", "entries")
    finding = f"{worse:,} of {entries} did worse on the final part."
    if worse:
        start, end = (wording.with_unit(score, metric) for score in furthest[1:])
        finding += f" {furthest.row.name} lost most, from {start} to {end}."
    data, layout, legend = _about_the_diagonal(panel, points, ("Live", "Final"))
    side = "below" if metric.better == "higher" else "above"
    yield Figure(
        "against-live",
        "Live against final",
        finding,
        f"Points {side} the dashed line did worse on the final part. The parts are different "
        "scenes, so all methods may shift together.",
        data,
        layout,
        420,
        legend=legend,
    )


def accuracy_against_consistency(panel: Panel) -> Iterator[Figure]:
    error, spread = panel.metric, panel.table.kind.by_name.get("rsd")
    if spread is None:
        return
    points = [
        Point(row, row.scores[error.name], row.scores[spread.name])
        for row in (*rivals(panel.comparable), *reference_rows(panel.comparable, error))
        if {error.name, spread.name} <= row.scores.keys()
    ]
    if not (methods := [point for point in points if not point.row.is_reference]):
        return
    accurate = min(methods, key=lambda point: (point.x.value, point.y.value)).row
    steady = min(methods, key=lambda point: (point.y.value, point.x.value)).row
    across = Scale.of((point.x.value for point in points), log=True, pad=0.12)
    up = Scale.of((point.y.value for point in points), log=True, pad=0.12)
    data, legend = _cloud(points, ((error.label, error), (spread.label, spread)), panel.site.looks)
    yield Figure(
        "consistency",
        "Accuracy against consistency",
        f"{accurate.name} is both the most accurate and the steadiest."
        if accurate is steady
        else f"{accurate.name} is the most accurate, but {steady.name} is the steadiest.",
        "RSD is the spread of a scene's distances from view to view, right or not. "
        "The lower left is best.",
        data,
        {"xaxis": across.axis(plot.axis_title(error)), "yaxis": up.axis(plot.axis_title(spread))},
        420,
        legend=legend,
    )
