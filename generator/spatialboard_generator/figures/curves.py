"""Figures along an ordered axis: a slice's levels, a swept setting, and time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from statistics import fmean
from typing import NamedTuple

from spatialboard.results.leaderboard import Row, Score, Table
from spatialboard.results.sweeps import Sweep, in_order
from spatialboard_generator import wording
from spatialboard_generator.figures import heatmaps, plot
from spatialboard_generator.figures.plot import Figure, Json, Scale
from spatialboard_generator.panel import Panel, reference_rows, rivals

CURVES = 7
SWEPT_SETTINGS = 6


def _steps(labels: Sequence[str], title: str) -> Json:
    names = [plot.text(label, 18) for label in labels]
    return plot.listed_axis(
        names, title={"text": plot.text(title, 60)}, range=[-0.3, len(names) - 0.7]
    )


def slices(panel: Panel) -> Iterator[Figure]:
    """Curves where the levels are bins of a number, else a heatmap."""
    task, metric = panel.table.task, panel.metric
    for name, tables in panel.slices.items():
        levels = [table for table in tables if metric in table.metrics]
        sliced = {row.key for level in levels for row in level.rows}
        methods = [row for row in rivals(panel.comparable) if row.key in sliced]
        references = [row for row in reference_rows(panel.comparable, metric) if row.key in sliced]
        if len(levels) < 2 or not methods + references:
            continue
        title, binned = wording.slice_title(task, name), bool(task.spec.slices[name].bins)
        rows = methods[: CURVES if binned else heatmaps.LEADERS]
        note = plot.leaders_note(len(rows), len(methods))
        note += "Some levels are withheld." if any(table.withheld for table in tables) else ""
        finding = _hardest(panel, rows or references[:1], levels)
        figure = partial(Figure, f"slice-{name}", title, finding, numbers=f"by-{name}")
        if binned:
            data, layout = _slice_curves(panel, rows + references, levels, title)
            legend = [plot.legend_entry(row, panel.site.looks) for row in rows]
            legend += [(row.name, plot.DASHES[at % 4]) for at, row in enumerate(references)]
            yield figure(note, data, layout, legend=legend)
        else:
            note = f"{metric.label}: blue if better than the row's overall, orange if worse. {note}"
            data, layout, height, width = heatmaps.slice_heatmap(panel, rows + references, levels)
            yield figure(note, data, layout, height, width)


def _hardest(panel: Panel, rows: Sequence[Row], levels: Sequence[Table]) -> str:
    metric, keys = panel.metric, {row.key for row in rows}
    means = {}
    for level in levels:
        rows_here = [row for row in level.rows if row.key in keys and metric.name in row.scores]
        if rows_here:
            mean = fmean(row.scores[metric.name].value for row in rows_here)
            means[wording.level_of(level)] = metric.sign * mean
    if len(set(means.values())) < 2:
        return "No level is harder than another."
    easiest, *_, hardest = sorted(means, key=lambda level: means[level])
    low, high = (
        wording.with_unit(Score(metric.sign * means[at]), metric) for at in (hardest, easiest)
    )
    return f"The mean of the methods shown runs from {low} on “{hardest}” to {high} on “{easiest}”."


def _slice_curves(
    panel: Panel, rows: Sequence[Row], levels: Sequence[Table], title: str
) -> tuple[list[Json], Json]:
    metric, looks = panel.metric, panel.site.looks
    labels = [wording.level_of(level) for level in levels]
    by_level = [{row.key: row.scores.get(metric.name) for row in level.rows} for level in levels]
    data, every, dashes = [], [], 0
    for row in rows:
        points = {x: score for x, of in enumerate(by_level) if (score := of.get(row.key))}
        every += [Score(score.value) for score in points.values()]
        line: Json = {"color": plot.colour(row, looks), "width": 2}
        if row.is_reference:
            line = {"color": plot.MUTED, "width": 1.5, "dash": plot.DASHES[dashes % 4]}
            dashes += 1
        data.append(
            plot.scatter(
                list(points),
                [score.value for score in points.values()],
                "lines" if row.is_reference else "lines+markers",
                line=line,
                marker=plot.marker(row, looks) | {"size": 9},
                hovertext=[plot.hover(row, (labels[x], s, metric)) for x, s in points.items()],
            )
        )
    up = Scale.fitting(metric, every).axis(plot.axis_title(metric))
    return data, {"xaxis": _steps(labels, title), "yaxis": up}


def sweeps(panel: Panel) -> Iterator[Figure]:
    """One figure per setting, with a curve for each family that varies it."""
    metric = panel.metric
    by_setting: dict[tuple[str, bool], list[Sweep]] = defaultdict(list)
    for sweep in panel.sweeps:
        if all(metric.name in row.scores for _, row in sweep.points):
            by_setting[sweep.setting.casefold(), sweep.points[0][1].apart].append(sweep)
    for number, every in enumerate(list(by_setting.values())[:SWEPT_SETTINGS], start=1):
        shown = every[:CURVES]
        values = in_order(value for sweep in shown for value, _ in sweep.points)
        scores = (row.scores[metric.name] for sweep in shown for _, row in sweep.points)
        yield Figure(
            f"sweep-{number}",
            f"Sweep: {shown[0].setting}",
            " ".join(_best_of(panel, sweep) for sweep in shown[:2]),
            "Members of one family, with its other settings held. Values are evenly spaced. "
            + plot.leaders_note(len(shown), len(every)),
            [trace for sweep in shown for trace in _sweep_curve(panel, sweep, values)],
            {
                "xaxis": _steps(values, wording.titled(shown[0].setting)),
                "yaxis": Scale.fitting(metric, scores).axis(plot.axis_title(metric)),
            },
            numbers="sweeps",
        )


def _best_of(panel: Panel, sweep: Sweep) -> str:
    metric = panel.metric
    scores = [(value, row.scores[metric.name]) for value, row in sweep.points]
    scores.sort(key=lambda pair: metric.sign * pair[1].value)
    tied = dict.fromkeys(value for value, score in scores if score.value == scores[0][1].value)
    if scores[0][1].value == scores[-1][1].value:
        return f"{sweep.name} scores the same at every value."
    values = " and ".join(f"“{value}”" for value in list(tied)[:3])
    return f"{sweep.name} does best at {values}{plot.doubt(scores[0][1], scores[1][1])}."


def _sweep_curve(panel: Panel, sweep: Sweep, values: list[str]) -> Iterator[Json]:
    """A grey line through the members, which keep their own colours."""
    metric, looks = panel.metric, panel.site.looks
    x = [values.index(value) for value, _ in sweep.points]
    scores = [row.scores[metric.name] for _, row in sweep.points]
    yield plot.scatter(
        x, [s.value for s in scores], "lines", line={"color": plot.FAINT, "width": 2}
    )
    # The name goes below a line that rises from its first point, and above one that falls.
    side = "bottom right" if scores[1].value > scores[0].value else "top right"
    for at, ((value, row), score) in enumerate(zip(sweep.points, scores, strict=True)):
        tip = plot.hover(row, (f"{sweep.setting} {value}", score, metric))
        label = "" if at else plot.text(sweep.name, 28)
        interval = plot.whiskers(score, plot.colour(row, looks))
        yield plot.dot(row, looks, x[at], score.value, tip, label, side, error_y=interval)


class DatedScore(NamedTuple):
    day: str
    value: float
    row: Row
    tip: str


def over_time(panel: Panel) -> Iterator[Figure]:
    metric, looks = panel.metric, panel.site.looks
    dated = [
        DatedScore(day, score.value, row, plot.hover(row, (day, score, metric)))
        for row in rivals(panel.comparable)
        if row.source == "scored" and (score := row.scores.get(metric.name))
        if (day := panel.track.first_scored.get(row.method))
    ]
    if not dated:
        return
    dated.sort(key=lambda entry: (entry.day, metric.sign * entry.value))
    records = dated[:1]
    for entry in dated:
        if metric.sign * entry.value < metric.sign * records[-1].value:
            records.append(entry)
    first, last = date.fromisoformat(dated[0].day), date.fromisoformat(dated[-1].day)
    margin = timedelta(max(3, (last - first).days // 12))
    span = [str(first - margin), str(last + margin)]
    references = reference_rows(panel.comparable, metric)[:1]
    levels = [row.scores[metric.name].value for row in references]
    best = records[-1]
    steps = [e.day for e in records] + [str(last)], [e.value for e in (*records, best)]
    data = [
        *(plot.guide(span, [level, level]) for level in levels),
        plot.grey_dots([e.day for e in dated], [e.value for e in dated], [e.tip for e in dated]),
        plot.scatter(*steps, "lines", line={"color": plot.INK, "width": 1.5, "shape": "hv"}),
    ]
    for day, value, row, tip in reversed(records):
        data.append(plot.dot(row, looks, day, value, tip, plot.row_label(row, 22), "top left"))
    scale = Scale.fitting(metric, map(Score, [entry.value for entry in dated] + levels))
    yield Figure(
        "history",
        "Best score over time",
        f"Best {wording.noun(metric)} scored here since {best.day}: {best.row.name}, at "
        f"{wording.with_unit(best.row.scores[metric.name], metric)}.",
        "A dot is a method's present score, on the day that its bundle was first scored.",
        data,
        {"xaxis": {"type": "date", "range": span}, "yaxis": scale.axis(plot.axis_title(metric))},
        320,
        legend=[(row.name, "dash") for row in references],
    )
