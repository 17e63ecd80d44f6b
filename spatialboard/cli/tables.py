"""The `table` command."""

from collections.abc import Iterable
from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, FormatOption, TaskArgument, say, show_tables
from spatialboard.errors import Problems, suggestion

app = typer.Typer()


@app.command()
def table(
    name: TaskArgument,
    by: Annotated[str | None, typer.Option(metavar="SLICE", help="One table per level.")] = None,
    format: FormatOption = "text",
    track: Annotated[list[str] | None, typer.Option(help="Only these tracks.")] = None,
    split: Annotated[list[str] | None, typer.Option(help="Only these splits.")] = None,
    methods: Annotated[list[str] | None, typer.Option(help="Only these ids, as a,b,c.")] = None,
    metrics: Annotated[list[str] | None, typer.Option(help="Only these, as a,b,c.")] = None,
    board: BoardOption = HERE,
) -> None:
    """Print a task's leaderboard. Selecting rows never renumbers them."""
    from spatialboard.kinds.task_metrics import kind_of
    from spatialboard.opening import open_board
    from spatialboard.results.fingerprints import out_of_date
    from spatialboard.results.leaderboard import read_leaderboards
    from spatialboard.results.states import read_state

    opened = open_board(board)
    task = opened.task(name)
    with Problems() as problems:
        tracks = _chosen(problems, "track", track, task.spec.tracks)
        splits = _chosen(problems, "split", split, task.spec.splits)
        columns = _chosen(problems, "metric", metrics, kind_of(task).by_name)
        _chosen(problems, "slice", [by] if by else [], task.spec.slices)
    tables, boards = [], read_leaderboards(opened, task, tracks=tracks)
    for ranked in boards:
        if ranked.results and (causes := out_of_date(task, ranked.results)):
            say(f"The scores on {task.id} ({ranked.track}) are out of date: {'; '.join(causes)}.")
        listed = ranked.sliced[by] if by else ranked.overall.values()
        tables += [entry for entry in listed if not splits or entry.split in splits]
    if by and not tables:
        say(f"{task.id} has no scores by {by}: nothing is scored yet, or no item has that field.")
        raise typer.Exit
    with Problems() as problems:
        ids = sorted({row.method for entry in tables for row in entry.rows})
        rows = _chosen(problems, "method", methods, ids)
    selected = [entry.select(rows, columns) for entry in tables]
    show_tables(format, selected, read_state(opened, boards))


def _chosen(
    problems: Problems, what: str, values: list[str] | None, known: Iterable[str]
) -> list[str]:
    names = [name.strip() for value in values or () for name in value.split(",") if name.strip()]
    for name in names:
        if name not in known:
            problems.add(f"This task has no {what} {name!r}. {suggestion(name, known)}")
    return list(dict.fromkeys(names))
