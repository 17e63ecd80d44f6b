"""A benchmark's tasks and tracks side by side, as Pumpire's four settings are."""

from collections import defaultdict
from collections.abc import Iterator

from spatialboard.metrics.metric import Metric
from spatialboard.results.leaderboard import Score, Table
from spatialboard.results.summary import Summary, shown_metric
from spatialboard_generator import wording
from spatialboard_generator.figures import plot
from spatialboard_generator.figures.plot import Figure, Json, Looks, Scale
from spatialboard_generator.panel import best_first, reference_rows, rivals

LEADERS = 15


def settings_figures(summary: Summary, looks: Looks) -> Iterator[Figure]:
    """A figure for each split and metric that two or more settings share."""
    shared: dict[tuple[str, Metric], list[Table]] = defaultdict(list)
    for table in summary.settings:
        metric = shown_metric(table)
        if any(metric.name in row.scores for row in rivals(table)):
            shared[table.split, metric].append(table)
    for (split, metric), tables in shared.items():
        if len(tables) > 1:
            yield _figure(split, metric, tables, looks)


def _name(table: Table) -> list[str]:
    return [table.task.title, *wording.named_track(table)]


def _figure(split: str, metric: Metric, tables: list[Table], looks: Looks) -> Figure:
    data: list[Json] = []
    values: list[float] = []
    winners = []
    references = {}
    for y, table in enumerate(tables):
        rows = best_first(rivals(table), metric)[:LEADERS]
        winners.append((metric.sign * rows[0].scores[metric.name].value, y, rows[0]))
        # One star per setting. A constant guess is the least telling of the references.
        stars = sorted(reference_rows(table, metric), key=lambda row: row.method == "constant")[:1]
        for position, row in enumerate(rows + stars):
            score = row.scores[metric.name]
            values.append(score.value)
            if row.is_reference:
                references[row.name] = plot.legend_entry(row, looks)
            # Close scores would hide each other on one line.
            shift = 0 if row.is_reference else (0, 0.16)[position % 2] if position else -0.16
            tip = plot.hover(row, (metric.label, score, metric))
            label = "" if position else plot.row_label(row, 22)
            data.append(plot.dot(row, looks, score.value, y + shift, tip, label, "top right"))
    _, y, best = min(winners, key=lambda winner: winner[:2])
    names = ["<br>".join(plot.text(part, 26) for part in _name(table)) for table in tables]
    return Figure(
        f"settings-{split}-{metric.name}",
        f"Side by side: {split}",
        f"Best {wording.noun(metric)} in any setting: {best.name} "
        f"({', '.join(_name(tables[y]))}), at "
        f"{wording.with_unit(best.scores[metric.name], metric)}.",
        f"A mark a method, up to {LEADERS} a setting. The best is named; point at any other.",
        data,
        {
            "xaxis": Scale.fitting(metric, map(Score, values)).axis(plot.axis_title(metric)),
            "yaxis": plot.listed_axis(names, range=[len(tables) - 0.5, -0.6], showgrid=True),
        },
        80 + 72 * len(tables),
        legend=list(references.values()),
    )
