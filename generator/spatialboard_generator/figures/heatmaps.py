"""Figures with one cell per pair: methods by a slice's levels, and methods by methods."""

import math
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from spatialboard.metrics.metric import Metric
from spatialboard.results.formats import value_text
from spatialboard.results.leaderboard import Row, Score, Table
from spatialboard_generator import wording
from spatialboard_generator.analyses import is_clear
from spatialboard_generator.figures import plot
from spatialboard_generator.figures.plot import Figure, Json
from spatialboard_generator.panel import Panel, rivals

LEADERS = 12
_SCALE = [[0, "var(--sb-worse)"], [0.5, "var(--sb-even)"], [1, "var(--sb-better)"]]
# A slice on which a method's score is this factor from its overall one has the fullest colour.
# Shares move less than errors do.
_FULL_FACTOR = {"drop": 1.35, "ratio": 2.0}


class Tile(NamedTuple):
    # From −1 (worse) to 1 (better).
    shade: float | None = None
    text: str = ""
    hover: str = ""


def _heatmap(
    rows: Sequence[Row], tiles: list[list[Tile]], columns: list[str] | None = None
) -> tuple[list[Json], Json, int, int]:
    """Traces, layout, height and least width. By default the columns are the rows, lettered."""
    trace = {
        "type": "heatmap",
        "z": [[tile.shade for tile in line] for line in tiles],
        "text": [[tile.text for tile in line] for line in tiles],
        "hovertext": [[tile.hover for tile in line] for line in tiles],
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": plot.INK},
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": _SCALE,
        "showscale": False,
        **{"zmin": -1, "zmax": 1, "xgap": 2, "ygap": 2},
    }
    names = [plot.row_label(row, 26) for row in rows]
    column_width = 34 if columns is None else 52
    if columns is None:
        columns = list(ascii_uppercase[: len(rows)])
        names = [f"{name}  <b>{letter}</b>" for name, letter in zip(names, columns, strict=True)]
    layout = {
        "xaxis": plot.listed_axis(columns, side="top"),
        "yaxis": plot.listed_axis(names, autorange="reversed"),
    }
    return [trace], layout, 60 + 28 * max(len(rows), 3), 150 + column_width * len(columns)


def slice_heatmap(
    panel: Panel, rows: Sequence[Row], levels: Sequence[Table]
) -> tuple[list[Json], Json, int, int]:
    metric = panel.metric
    by_level = [{row.key: row for row in level.rows} for level in levels]

    def tile(row: Row | None, level: Table) -> Tile:
        if row is None or (score := row.scores.get(metric.name)) is None:
            return Tile()
        relative = row.scores.get("relative", Score(1)).value
        shade = math.log(relative, _FULL_FACTOR[level.kind.robustness]) if relative > 0 else -1
        shade = round(-metric.sign * max(-1, min(1, shade)), 3)
        tip = plot.hover(row, (wording.level_of(level), score, metric))
        return Tile(shade, value_text(score, metric), tip)

    tiles = [
        [tile(of.get(row.key), level) for of, level in zip(by_level, levels, strict=True)]
        for row in rows
    ]
    return _heatmap(rows, tiles, [plot.text(wording.level_of(level), 18) for level in levels])


def _pairs(panel: Panel, name: str, metric: str) -> tuple[list[Row], dict[tuple[str, str], Score]]:
    scores = {
        (row.method, against): row.scores[metric]
        for against, table in panel.analyses.get(name, {}).items()
        for row in table.rows
        if metric in row.scores
    }
    paired = {method for method, _ in scores}
    rows = [
        row for row in rivals(panel.comparable) if row.source == "scored" and row.method in paired
    ]
    return rows, scores


def _pair_tip(row: Row, other: Row, score: Score, metric: Metric) -> str:
    return plot.hover(row, (f"{metric.label}, against {other.name}", score, metric))


def head_to_head(panel: Panel) -> Iterator[Figure]:
    metric = panel.table.kind.by_name[panel.table.kind.ranked_by]
    every, gaps = _pairs(panel, "head_to_head", metric.name)
    if len(rows := every[:LEADERS]) < 2:
        return
    any_table = next(iter(panel.analyses["head_to_head"].values()))
    difference = next(each for each in any_table.metrics if each.name == metric.name)

    def tile(row: Row, other: Row) -> Tile:
        if (gap := gaps.get((row.method, other.method))) is None:
            return Tile()
        shade = (1 if metric.sign * gap.value < 0 else -1) * is_clear(gap)
        sign = {1: "+", 0: "≈", -1: "−"}[shade]
        return Tile(0.8 * shade, sign, _pair_tip(row, other, gap, difference))

    tiles = [[tile(row, other) for other in rows] for row in rows]
    real = sum(tile.text == "+" for line in tiles for tile in line)
    pairs = wording.count(len(rows) * (len(rows) - 1) // 2, "pair")
    yield Figure(
        "head-to-head",
        "Who really beats whom",
        f"The difference in {wording.noun(metric)} is real for {real} of {pairs}.",
        "+ the row beats the column; − it is beaten; ≈ the paired 95 % interval holds zero. "
        + plot.leaders_note(len(rows), len(rivals(panel.comparable))),
        *_heatmap(rows, tiles),
        numbers="head_to_head",
    )


def agreement(panel: Panel) -> Iterator[Figure]:
    every, kappas = _pairs(panel, "agreement", "error_consistency")
    if len(rows := every[:LEADERS]) < 2:
        return
    metric = panel.table.kind.by_name["error_consistency"]

    def tile(row: Row, other: Row) -> Tile:
        if (kappa := kappas.get((row.method, other.method))) is None:
            return Tile()
        short = f"{round(kappa.value, 2) + 0.0:.2f}".replace("0.", ".", 1)
        return Tile(kappa.value, short, _pair_tip(row, other, kappa, metric))

    names = {row.method: row.name for row in rows}
    if not (pairs := [pair for pair in kappas if set(pair) <= set(names)]):
        return
    alike = max(pairs, key=lambda pair: kappas[pair].value)
    yield Figure(
        "agreement",
        "Who errs like whom",
        f"Most alike: {names[alike[0]]} and {names[alike[1]]}.",
        "Error consistency: κ between two methods' patterns of right and wrong. "
        + plot.leaders_note(len(rows), len(rivals(panel.comparable))),
        *_heatmap(rows, [[tile(row, other) for other in rows] for row in rows]),
        numbers="agreement",
    )
