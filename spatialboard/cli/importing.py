"""The `import` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, TaskOption, say

if TYPE_CHECKING:
    from spatialboard.board.tasks import Task
    from spatialboard_evaluator.authoring.importers.install import Question

app = typer.Typer(help="Turn a release or a spreadsheet into items, truth and references.")

Source = Annotated[Path, typer.Argument(metavar="SRC", help="The authors' release.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace items or truth that differ from these.")
]


@app.command()
def uniqa3d(source: Source, replace: Replace = False, board: BoardOption = HERE) -> None:
    """UniQA-3D's relative depth, with the humans' answers worked out from their clicks."""
    from spatialboard_evaluator.authoring.importers.uniqa3d import TASK, read_release

    _import(board, TASK, source, lambda _: read_release(source), replace)


@app.command()
def inconsistency(source: Source, replace: Replace = False, board: BoardOption = HERE) -> None:
    """Spatial Inconsistencies, from public_eval_annotations.json or its folder."""
    from spatialboard_evaluator.authoring.importers.inconsistency import TASK, read_release

    _import(board, TASK, source, lambda _: read_release(source), replace)


@app.command()
def table(
    file: Annotated[Path, typer.Argument(help="A CSV or Excel sheet with a row an item.")],
    task: TaskOption,
    replace: Replace = False,
    board: BoardOption = HERE,
) -> None:
    """Any choice, depth-order or distance task, from a spreadsheet."""
    from spatialboard_evaluator.authoring.importers.table import read_table

    _import(board, task, file, lambda target: read_table(file, target), replace)


def _import(
    board: Path, name: str, source: Path, read: "Callable[[Task], list[Question]]", replace: bool
) -> None:
    from spatialboard.opening import open_board
    from spatialboard_evaluator.authoring.importers.install import install

    opened = open_board(board)
    task = opened.task(name)
    done = install(opened, task, read(task), replace=replace)
    if task.hidden and (note := opened.keep_out_of_git(source)):
        say(note)
    say(done)
