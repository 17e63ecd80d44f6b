"""A task's second page: every slice, analysis and sweep as a table.

They are kept off the leaderboard's page, which has to stay light however many methods there are.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spatialboard.board.tasks import Task
from spatialboard.results.formats import WITHHELD, heading
from spatialboard.results.leaderboard import Row, RowKey, Table
from spatialboard.results.schema import ANALYSES
from spatialboard_generator import addresses, wording
from spatialboard_generator.analyses import PAIRWISE, against_name, neutral_value
from spatialboard_generator.page_tables import (
    PageColumn,
    PageTable,
    grid,
    leaderboard_grid,
    slice_grid,
)
from spatialboard_generator.panel import Panel
from spatialboard_generator.render import File, Renderer, download_files


class Section(NamedTuple):
    # Part of its anchor, and of its files' names.
    name: str
    title: str
    note: str
    grids: list[PageTable]
    # What its downloads hold.
    tables: Sequence[Table]


def numbers_files(renderer: Renderer, task: Task, panels: list[Panel]) -> Iterator[File]:
    address = f"{addresses.task_page(task)}tables/"
    tabs = [(panel, sections_of(panel)) for panel in panels]
    title = f"{task.title}: slices and analyses"
    yield renderer.page(address, "numbers.html", title, task=task, tabs=tabs)
    yield from section_files(address, tabs)


def sections_of(panel: Panel) -> list[Section]:
    return [*_slices(panel), *_analyses(panel), *_sweeps(panel)]


def section_files(address: str, tabs: Sequence[tuple[Panel, list[Section]]]) -> Iterator[File]:
    for panel, sections in tabs:
        for section in sections:
            stem = f"{address}{panel.stem}.{section.name}"
            yield from download_files(stem, section.tables, panel.track.state)


def _slices(panel: Panel) -> Iterator[Section]:
    metric = panel.table.kind.by_name[panel.table.kind.headline]
    for name, tables in panel.slices.items():
        title = wording.slice_title(panel.table.task, name)
        shown = [table for table in tables if table.rows]
        note = f"{heading(metric)} on each level. The downloads hold every metric." * bool(shown)
        if withheld := [table for table in tables if table.withheld]:
            levels = (wording.level_of(t) or "levels too small to name" for t in withheld)
            note += f" Not shown: {', '.join(levels)}. {WITHHELD}"
        grids = [slice_grid(panel.table, shown, f"{title}: {panel.caption}")] if shown else []
        yield Section(f"by-{name}", title, note, grids, tables)


def _analyses(panel: Panel) -> Iterator[Section]:
    for name, (title, note) in ANALYSES.items():
        if by_against := panel.analyses.get(name):
            grids = (_matrices if name in PAIRWISE else _listing)(panel, name, title, by_against)
            if neutral_value(name, panel.table.kind) is not None:
                note += " Bold: the 95 % interval rules out that there is no difference."
            yield Section(name, title, note, list(grids), list(by_against.values()))


def _listing(
    panel: Panel, name: str, title: str, by_against: dict[str, Table]
) -> Iterator[PageTable]:
    neutral, columns = neutral_value(name, panel.table.kind), []
    for against, table in by_against.items():
        group = against_name(name, against, panel.table)
        if name == "robustness":
            overall = panel.track.ranked.overall
            sides = (overall[split] for split in (against, table.split) if split in overall)
            columns += [
                PageColumn(t, panel.metric, t.split, wording.titled(t.split)) for t in sides
            ]
        if name in ("robustness", "architecture"):
            group = ""
        columns += [
            PageColumn(table, m, f"{table.slice}.{m.name}", m.label, group, neutral=neutral)
            for m in table.metrics
        ]
    rows: dict[RowKey, Row] = {}
    for row in (row for table in by_against.values() for row in table.rows):
        rows.setdefault(row.key, row)
    named = "Architecture" if name == "architecture" else "Method"
    yield grid(f"{title}: {panel.caption}", columns, rows.values(), of=named)


def _matrices(
    panel: Panel, name: str, title: str, by_against: dict[str, Table]
) -> Iterator[PageTable]:
    """One square table per metric, with rows and columns in the leaderboard's order."""
    rows = [row for row in panel.table.rows if row.source == "scored" and row.method in by_against]
    metrics = {metric.name: metric for table in by_against.values() for metric in table.metrics}
    for metric in metrics.values():
        columns = [
            PageColumn(
                by_against[row.method],
                metric,
                f"{name}.{metric.name}.{row.method}",
                row.name,
                heading(metric),
                note="",
                neutral=neutral_value(name, panel.table.kind),
            )
            for row in rows
        ]
        yield grid(f"{title}, {metric.label}: {panel.caption}", columns, rows)


def _sweeps(panel: Panel) -> Iterator[Section]:
    if panel.sweeps:
        grids = [
            leaderboard_grid(
                sweep.table(),
                f"Sweep {number}, {sweep.name} by {sweep.setting}: {panel.caption}",
                group=f"{sweep.name}, by {sweep.setting}",
            )
            for number, sweep in enumerate(panel.sweeps, start=1)
        ]
        note = "Members of one family that differ in one setting. They keep their places."
        tables = [table for sweep in panel.sweeps for table in sweep.tables()]
        yield Section("sweeps", "Sweeps", note, grids, tables)
