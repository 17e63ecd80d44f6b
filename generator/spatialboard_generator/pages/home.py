"""The home page: what is measured, who leads each task, and every method against every task."""

from collections.abc import Iterator

from spatialboard.results.leaderboard import Row, RowKey
from spatialboard.results.summary import comparable, shown_metric
from spatialboard_generator import addresses, wording
from spatialboard_generator.leaders import cards
from spatialboard_generator.page_tables import PageColumn, PageTable, grid
from spatialboard_generator.render import File, Renderer
from spatialboard_generator.site import Site, TrackResults, benchmarks_in_order


def home_files(site: Site, renderer: Renderer) -> Iterator[File]:
    days = [t.day for track in site.every_track() for t in track.ledger.tries]
    days += [change.day for track in site.every_track() for change in track.ledger.changes]
    sources = [source for (source, _), profile in site.profiles.items() if profile.rows]
    # Open and closed tasks share few methods, so one matrix of both would be mostly gaps.
    matrices = {
        name: _matrix(name, [t for t in site.every_track() if bool(t.ranked.task.items) == wanted])
        for name, wanted in (("open", True), ("closed", False))
    }
    yield renderer.page(
        "",
        "home.html",
        "Overview",
        cards={benchmark: cards(site, benchmark) for benchmark in benchmarks_in_order(site.board)},
        matrices={name: matrix for name, matrix in matrices.items() if matrix.parts},
        scored=sources.count("scored"),
        reported=sources.count("reported"),
        last_day=max(days, default=None),
    )


def _matrix(name: str, tracks: list[TrackResults]) -> PageTable:
    """Each track's first split that has methods. The leaders come first."""
    columns = []
    rows: dict[RowKey, Row] = {}
    places: dict[RowKey, list[float]] = {}
    for track in tracks:
        task, tables = track.ranked.task, map(comparable, track.ranked.overall.values())
        table = next((t for t in tables if any(not row.is_reference for row in t.rows)), None)
        if table is None:
            continue
        metric = shown_metric(table)
        columns.append(
            PageColumn(
                table,
                metric,
                f"{task.id}/{track.name}",
                ", ".join([task.title, *map(str.lower, wording.named_track(table))]),
                task.benchmark.spec.title,
                addresses.benchmark_page(task.benchmark),
                wording.short_heading(metric),
            )
        )
        for position, row in enumerate(row for row in table.rows if not row.is_reference):
            rows.setdefault(row.key, row)
            places.setdefault(row.key, []).append(position)
    order = sorted(rows, key=lambda key: (min(places[key]), -len(places[key])))
    together = (rows[key] for key in order)
    return grid(f"Methods by {name} tasks", columns, together, places=True)
