"""Figures with one line per method: ranking, κ, gap to a reference, and true intrinsics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from spatialboard.metrics.metric import Metric
from spatialboard.results.leaderboard import Row, Score, Table
from spatialboard_generator import wording
from spatialboard_generator.analyses import is_clear
from spatialboard_generator.figures import plot
from spatialboard_generator.figures.plot import Figure, Json, Looks, Scale
from spatialboard_generator.panel import Panel, best_first, reference_rows, rivals

LEADERS = 20
_LINE_HEIGHT, _FRAME_HEIGHT, _LABEL_HEIGHT = 24, 70, 0.75


def _dots(
    rows: Sequence[Row], metric: Metric, looks: Looks, lines: Sequence[tuple[str, Score]] = ()
) -> tuple[list[Json], Json, int]:
    """Traces, layout and height: a dot and interval per leading row, and labelled guide lines."""
    rows = rows[:LEADERS]
    scores = [row.scores[metric.name] for row in rows]
    scale = Scale.fitting(metric, scores + [Score(score.value) for _, score in lines])
    data, top = [], -0.6 - _LABEL_HEIGHT * len(lines)
    # Each label has a level of its own, so that close references stay legible.
    for level, (label, score) in enumerate(lines):
        x, y = score.value, -1.0 - _LABEL_HEIGHT * level
        side = "middle left" if scale.share(x) > 0.5 else "middle right"
        font = {"color": plot.MUTED, "size": 11}
        words = f"\u00a0{plot.text(label, 40)}\u00a0"
        data.append(plot.guide([x, x], [y - 0.35, len(rows) - 0.4], plot.DASHES[level % 4]))
        data.append(plot.scatter([x], [y], "text", text=[words], textposition=side, textfont=font))
    for y, (row, score) in enumerate(zip(rows, scores, strict=True)):
        tip = plot.hover(row, (metric.label, score, metric))
        interval = plot.whiskers(score, plot.colour(row, looks))
        data.append(plot.dot(row, looks, score.value, y, tip, error_x=interval))
    names = [plot.row_label(row) for row in rows]
    layout = {
        "xaxis": scale.axis(plot.axis_title(metric)),
        "yaxis": plot.listed_axis(names, range=[len(rows) - 0.4, top], showgrid=True),
    }
    return data, layout, round(_FRAME_HEIGHT + _LINE_HEIGHT * max(len(rows) - top, 4))


def _how_to_read(every: Sequence[Row], metric: Metric) -> str:
    """How to read the figure that `_dots` draws of these rows."""
    rows = every[:LEADERS]
    note = plot.leaders_note(len(rows), len(every))
    if any(row.scores[metric.name].low is not None for row in rows):
        note += "Bars are 95 % intervals. "
    return note + ("† Reported in a paper." if any(r.source == "reported" for r in rows) else "")


def _named(row: Row, metric: Metric) -> str:
    return f"{row.name} {wording.with_unit(row.scores[metric.name], metric)}"


def _leader(rows: Sequence[Row], metric: Metric, ranks: bool = False) -> str:
    """The first row and its score, as the end of a sentence. `ranks` if the places are by it."""
    best, *others = (row.scores[metric.name] for row in rows[:2])
    # A rank range comes from paired differences, which can be clear where intervals overlap.
    is_clear = ranks and "rank" in rows[0].scores and rows[0].scores["rank"].high == 1
    doubt = plot.doubt(best, others[0]) if others and not is_clear else ""
    return f"{rows[0].name}, at {wording.with_unit(best, metric)}{doubt}."


def rankings(panel: Panel) -> Iterator[Figure]:
    """One figure, and a second for rows that were reported on other items."""
    drawn = {row.key for row in panel.comparable.rows}
    rest = replace(panel.table, rows=tuple(r for r in panel.table.rows if r.key not in drawn))
    yield from _ranking(panel, panel.comparable, "ranking", "Ranking")
    yield from _ranking(panel, rest, "ranking-apart", "Reported on other items")


def _ranking(panel: Panel, table: Table, name: str, title: str) -> Iterator[Figure]:
    metric = panel.metric
    if not (rows := best_first(rivals(table), metric)):
        return
    references = reference_rows(table, metric)
    lines = [(_named(row, metric), row.scores[metric.name]) for row in references]
    finding = (
        f"Best {wording.noun(metric)}: {_leader(rows, metric, table.ranked_by == metric.name)}"
    )
    if references:
        bar = metric.sign * references[0].scores[metric.name].value
        ahead = sum(metric.sign * row.scores[metric.name].value < bar for row in rows)
        finding += f" {ahead or 'None'} of {len(rows):,} did better than “{references[0].name}”."
    note = _how_to_read(rows, metric)
    yield Figure(name, title, finding, note, *_dots(rows, metric, panel.site.looks, lines))


def with_humans(panel: Panel) -> Iterator[Figure]:
    if (metric := panel.table.kind.by_name.get("kappa")) is None:
        return
    floor = [("No more than chance", Score(0))]
    if rows := best_first(rivals(panel.comparable), metric):
        yield Figure(
            "kappa",
            "Agreement with humans",
            f"Highest κ: {_leader(rows, metric)}",
            "Cohen's κ between answers. " + _how_to_read(rows, metric),
            *_dots(rows, metric, panel.site.looks, floor),
        )
    for table in panel.analyses.get("architecture", {}).values():
        if len(rows := best_first(table.rows, metric)) > 1:
            yield Figure(
                "architecture",
                "Agreement with humans, by architecture",
                f"Highest κ: {_leader(rows, metric)}",
                "Mean κ, with the number of methods. " + _how_to_read(rows, metric),
                *_dots([_with_count(row) for row in rows], metric, {}, floor),
                numbers="architecture",
            )


def _with_count(row: Row) -> Row:
    name = f"{row.name} ({row.scores['kappa'].n})"
    return replace(row, details=row.details.model_copy(update={"name": name}))


def reference_gaps(panel: Panel) -> Iterator[Figure]:
    for reference, table in panel.analyses.get("reference_gap", {}).items():
        gap = next((m for m in table.metrics if m.name == panel.metric.name), None)
        competing = {row.key for row in rivals(panel.comparable)}
        rows = best_first([row for row in table.rows if row.key in competing], panel.metric)
        if gap and rows:
            clear = [s.value for row in rows if is_clear(s := row.scores[gap.name])]
            ahead = sum(panel.metric.sign * value < 0 for value in clear)
            name = wording.reference_name(reference)
            yield Figure(
                f"gap-{reference}",
                f"Gap to {'the ' * (reference != 'human')}{name.lower()}",
                f"{ahead} clearly better, {len(clear) - ahead} clearly worse, "
                f"{len(rows) - len(clear)} too close to tell.",
                f"Paired, on the same items; {wording.direction(panel.metric)}. "
                + _how_to_read(rows, gap),
                *_dots(rows, gap, panel.site.looks, [(name, Score(0))]),
                numbers="reference_gap",
            )


def intrinsics_swap(panel: Panel) -> Iterator[Figure]:
    metric, looks = panel.metric, panel.site.looks
    swapped = {
        row.key: row.scores
        for table in panel.analyses.get("true_intrinsics", {}).values()
        for row in table.rows
        if metric.name in row.scores
    }
    every = best_first([row for row in rivals(panel.comparable) if row.key in swapped], metric)
    if not every:
        return
    rows = every[:LEADERS]
    pairs = [(row.scores[metric.name], swapped[row.key][metric.name]) for row in rows]
    _, layout, height = _dots(rows, metric, looks)
    scale = Scale.fitting(metric, (Score(score.value) for pair in pairs for score in pair))
    data = []
    for y, (row, (own, true)) in enumerate(zip(rows, pairs, strict=True)):
        tip = plot.hover(row, ("Own intrinsics", own, metric), ("True intrinsics", true, metric))
        shade = plot.colour(row, looks)
        hollow = plot.marker(row, looks) | {
            "color": plot.PAPER,
            "line": {"color": shade, "width": 2},
        }
        data += [
            plot.scatter([own.value, true.value], [y, y], "lines", line={"color": shade}),
            plot.dot(row, looks, true.value, y, tip, marker=hollow),
            plot.dot(row, looks, own.value, y, tip),
        ]
    changes = [
        each.sign * (swapped[row.key][each.name].value - row.scores[each.name].value)
        for row in every
        for each in panel.table.metrics
        if each.name in swapped[row.key] and each.name in row.scores
    ]
    yield Figure(
        "intrinsics",
        "Swapping in the true intrinsics",
        f"Over all metrics, the true camera makes {sum(change > 0 for change in changes):,} of "
        f"{len(changes):,} scores worse and {sum(change < 0 for change in changes):,} better.",
        "Filled: the method's own camera. Hollow: the true one, with the same depths. "
        + plot.leaders_note(len(rows), len(every)),
        data,
        layout | {"xaxis": scale.axis(plot.axis_title(metric))},
        height,
        numbers="true_intrinsics",
    )
