"""What a page's table shows: rows of one or more Tables, against chosen columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from generator import addresses, wording
from generator.analyses import is_clear
from spatialboard.metrics.metric import RANK, Metric
from spatialboard.results.formats import interval_text, podium, value_text
from spatialboard.results.leaderboard import Row, RowKey, Table

_MEDALS = {1: "best", 2: "second"}


@dataclass(frozen=True)
class Column:
    table: Table
    metric: Metric
    # Names it in the URL's `sort`.
    key: str
    label: str
    # A heading over neighbouring columns, and the page that it links to.
    group: str = ""
    link: str = ""
    # Stands under the label. By default, the unit and the direction.
    note: str | None = None
    # Whether its values are differences, which are marked where their interval excludes this.
    neutral: float | None = None


class Cell(NamedTuple):
    text: str = ""
    interval: str = ""
    mark: str = ""


class Line(NamedTuple):
    row: Row
    page: str | None
    rank: Cell
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    caption: str
    columns: Sequence[Column]
    # "methods", "references" and "apart", each with its lines. Sorting stays within a part.
    parts: list[tuple[str, list[Line]]]
    ranked: bool
    # What a row is.
    of: str

    @property
    def groups(self) -> list[tuple[str, str, int]]:
        """Each upper heading with its link and span. Empty if no column has one."""
        runs = groupby(self.columns, key=lambda column: (column.group, column.link))
        spans = [(*heading, len(list(run))) for heading, run in runs]
        return spans if any(group for group, _, _ in spans) else []


def grid(
    caption: str,
    columns: Sequence[Column],
    rows: Iterable[Row],
    *,
    ranked: bool = False,
    of: str = "Method",
    places: bool = False,
) -> Grid:
    """Rows that have no value in any column are left out.

    With `places`, each column is a task of its own, and a cell has its place for an interval.
    """
    filled = [(_placed_cells if places else _cells)(column) for column in columns]
    parts: dict[str, list[Line]] = {"methods": [], "references": [], "apart": []}
    blank = Cell()
    for row in rows:
        key = row.key
        cells = [column.get(key, blank) for column in filled]
        if any(cell.text for cell in cells):
            place = row.scores.get("rank")
            rank = Cell(value_text(place, RANK), interval_text(place, RANK)) if place else blank
            part = "references" if row.is_reference else "methods"
            page = addresses.row_page(row) if of == "Method" else None
            parts["apart" if row.apart and not places else part].append(
                Line(row, page, rank, cells)
            )
    return Grid(caption, columns, [part for part in parts.items() if part[1]], ranked, of)


def _cells(column: Column) -> dict[RowKey, Cell]:
    metric, neutral = column.metric, column.neutral
    medals = podium(column.table, metric)
    cells = {}
    for row in column.table.rows:
        if (score := row.scores.get(metric.name)) is not None:
            mark = _MEDALS.get(medals.get(row.key, 0), "")
            if neutral is not None and is_clear(score, neutral):
                mark = "clear"
            interval = "" if metric.name == "invalid" else interval_text(score, metric)
            cells[row.key] = Cell(value_text(score, metric), interval, mark)
    return cells


def _placed_cells(column: Column) -> dict[RowKey, Cell]:
    places = {r.key: int(r.scores["rank"].value) for r in column.table.rows if "rank" in r.scores}
    return {
        key: Cell(cell.text, f"#{places[key]}", _MEDALS.get(places[key], ""))
        if key in places
        else Cell(cell.text, "no rank")
        for key, cell in _cells(column).items()
    }


def leaderboard_grid(table: Table, caption: str, group: str = "") -> Grid:
    columns = [Column(table, metric, metric.name, metric.label, group) for metric in table.metrics]
    return grid(caption, columns, table.rows, ranked=any("rank" in r.scores for r in table.rows))


def slice_grid(overall: Table, levels: Sequence[Table], caption: str) -> Grid:
    """The headline metric on the whole split, and on each level."""
    metric = overall.kind.by_name[overall.kind.headline]
    columns = [Column(overall, metric, metric.name, "All")]
    for level in levels:
        sizes = (row.scores[metric.name].n or 0 for row in level.rows if metric.name in row.scores)
        note = wording.count(max(sizes, default=0), "item")
        columns.append(Column(level, metric, level.slice, wording.level_of(level), note=note))
    sliced = {row.key for level in levels for row in level.rows}
    return grid(caption, columns, (row for row in overall.rows if row.key in sliced))
