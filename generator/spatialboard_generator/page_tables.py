"""What a page's table shows: rows of one or more Tables, against chosen columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from spatialboard.metrics.metric import RANK, Metric
from spatialboard.results.formats import interval_text, podium, value_text
from spatialboard.results.leaderboard import Row, RowKey, Score, Table
from spatialboard.results.summary import Summary, shown_metric
from spatialboard_generator import addresses, wording
from spatialboard_generator.analyses import is_clear

_NARROW = 4
_MEDALS = {1: "best", 2: "second"}


@dataclass(frozen=True)
class PageColumn:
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
    # Whether each cell also draws its value and interval, on a scale from 0 to 100.
    drawn: bool = False


class PageCell(NamedTuple):
    text: str = ""
    interval: str = ""
    mark: str = ""
    # Where its interval starts, its value lies and its interval ends, in percent of the scale.
    strip: tuple[int, ...] = ()


class PageRow(NamedTuple):
    row: Row
    page: str | None
    rank: PageCell
    cells: list[PageCell]


@dataclass(frozen=True)
class PageTable:
    caption: str
    columns: Sequence[PageColumn]
    # "methods", "references" and "apart", each with its lines. Sorting stays within a part.
    parts: list[tuple[str, list[PageRow]]]
    ranked: bool
    # What a row is.
    of: str
    # What stands under a row's name, and a warning beside it.
    owners: Mapping[RowKey, str] = field(default_factory=dict)
    warnings: Mapping[RowKey, str] = field(default_factory=dict)

    @property
    def groups(self) -> list[tuple[str, str, int]]:
        """Each upper heading with its link and span. Empty if no column has one."""
        runs = groupby(self.columns, key=lambda column: (column.group, column.link))
        spans = [(*heading, len(list(run))) for heading, run in runs]
        return spans if any(group for group, _, _ in spans) else []


def grid(
    caption: str,
    columns: Sequence[PageColumn],
    rows: Iterable[Row],
    *,
    ranked: bool = False,
    of: str = "Method",
    places: bool = False,
) -> PageTable:
    """Rows that have no value in any column are left out.

    With `places`, each column is a task of its own, and a cell shows a rank, not an interval.
    """
    filled = [(_placed_cells if places else _cells)(column) for column in columns]
    parts: dict[str, list[PageRow]] = {"methods": [], "references": [], "apart": []}
    blank = PageCell()
    for row in rows:
        key = row.key
        cells = [column.get(key, blank) for column in filled]
        if cells.count(blank) < len(cells):
            rank = cell(row.scores.get("rank") if ranked else None, RANK)
            part = "references" if row.is_reference else "methods"
            page = addresses.row_page(row) if of == "Method" else None
            parts["apart" if row.apart and not places else part].append(
                PageRow(row, page, rank, cells)
            )
    return PageTable(caption, columns, [part for part in parts.items() if part[1]], ranked, of)


def cell(
    score: Score | None, metric: Metric, mark: str = "", strip: tuple[int, ...] = ()
) -> PageCell:
    if score is None:
        return PageCell()
    bare = metric.name == "invalid" or score.low == score.high
    return PageCell(
        value_text(score, metric), "" if bare else interval_text(score, metric), mark, strip
    )


def _cells(column: PageColumn) -> dict[RowKey, PageCell]:
    metric, neutral = column.metric, column.neutral
    medals = podium(column.table, metric)
    cells = {}
    for row in column.table.rows:
        if (score := row.scores.get(metric.name)) is not None:
            mark = _MEDALS.get(medals.get(row.key, 0), "")
            if neutral is not None and is_clear(score, neutral):
                mark = "clear"
            strip = _strip(score) if column.drawn and not row.apart else ()
            cells[row.key] = cell(score, metric, mark, strip)
    return cells


def _strip(score: Score) -> tuple[int, ...]:
    ends = (score.low, score.value, score.high)
    return tuple(min(max(round(score.value if end is None else end), 0), 100) for end in ends)


def _placed_cells(column: PageColumn) -> dict[RowKey, PageCell]:
    places = {r.key: int(r.scores["rank"].value) for r in column.table.rows if "rank" in r.scores}
    return {
        key: PageCell(found.text, f"#{places[key]}", _MEDALS.get(places[key], ""))
        if key in places
        else PageCell(found.text, "no rank")
        for key, found in _cells(column).items()
    }


def leaderboard_grid(table: Table, caption: str, group: str = "") -> PageTable:
    # Only a narrow table has room to draw its headline share.
    drawn = table.kind.headline if len(table.metrics) <= _NARROW else None
    columns = [
        PageColumn(table, m, m.name, m.label, group, drawn=m.name == drawn and m.unit == "%")
        for m in table.metrics
    ]
    return grid(caption, columns, table.rows, ranked=any("rank" in r.scores for r in table.rows))


def slice_grid(overall: Table, levels: Sequence[Table], caption: str) -> PageTable:
    """The headline metric on the whole split, and on each level."""
    metric = overall.kind.by_name[overall.kind.headline]
    columns = [PageColumn(overall, metric, metric.name, "All")]
    for level in levels:
        sizes = (row.scores[metric.name].n or 0 for row in level.rows if metric.name in row.scores)
        note = wording.count(max(sizes, default=0), "item")
        columns.append(PageColumn(level, metric, level.slice, wording.level_of(level), note=note))
    sliced = {row.key for level in levels for row in level.rows}
    return grid(caption, columns, (row for row in overall.rows if row.key in sliced))


def summary_grid(name: str, summary: Summary, *, linked: bool = True) -> PageTable:
    columns = [
        PageColumn(summary.table, m, m.name, m.label, "Across tasks") for m in summary.across
    ]
    for table in summary.settings:
        task, metric = table.task, shown_metric(table)
        track = wording.named_track(table)
        link = addresses.task_page(task) + (f"?track={table.track}" if track else "")
        if table.rows:
            columns.append(
                PageColumn(
                    table,
                    metric,
                    f"{task.name}.{table.track}.{table.split}",
                    wording.titled(table.split),
                    " · ".join([task.title, *track]),
                    link if linked else "",
                    wording.short_heading(metric),
                )
            )
    return grid(f"Summary: {name}", columns, summary.table.rows, ranked=bool(summary.across))


def field_size(table: Table) -> int:
    """Until the next scoring, places also count the methods that have left."""
    places = [int(row.scores["rank"].value) for row in table.rows if "rank" in row.scores]
    return max([len(places), *places])
