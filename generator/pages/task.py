"""A task's page."""

from collections.abc import Iterator

from generator import addresses
from generator.grids import leaderboard_grid
from generator.render import File, Renderer, download_files
from generator.site import Site
from spatialboard.board.tasks import Task
from spatialboard.results.formats import caption


def task_files(site: Site, renderer: Renderer, task: Task) -> Iterator[File]:
    address = addresses.task_page(task)
    tables = [t for track in site.tracks[task.id].values() for t in track.ranked.overall.values()]
    grids = {f"{t.track}.{t.split}": leaderboard_grid(t, caption(t)) for t in tables}
    yield renderer.page(address, "task.html", task.title, grids=grids)
    for table in tables:
        yield from download_files(f"{address}{table.track}.{table.split}", [table])
