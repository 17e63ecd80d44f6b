"""The `import` commands."""

from pathlib import Path
from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, TaskOption, say

app = typer.Typer(help="Turn a release or a spreadsheet into items, truth and references.")

Source = Annotated[Path, typer.Argument(metavar="SRC", help="The authors' release.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace items or truth that differ from these.")
]


@app.command()
def uniqa3d(source: Source, replace: Replace = False, board: BoardOption = HERE) -> None:
    """UniQA-3D's relative depth, with the humans' answers worked out from their clicks."""
    from evaluator.importers.install import install
    from evaluator.importers.uniqa3d import TASK, read_release
    from spatialboard.board.folder import open_board

    opened = open_board(board)
    say(install(opened, opened.task(TASK), read_release(source), replace=replace))


@app.command()
def inconsistency(source: Source, replace: Replace = False, board: BoardOption = HERE) -> None:
    """Spatial Inconsistencies, from public_eval_annotations.json or its folder."""
    from evaluator.importers.inconsistency import TASK, read_release
    from evaluator.importers.install import install
    from spatialboard.board.folder import open_board

    opened = open_board(board)
    say(install(opened, opened.task(TASK), read_release(source), replace=replace))


@app.command()
def table(
    file: Annotated[Path, typer.Argument(help="A CSV or Excel sheet with a row an item.")],
    task: TaskOption,
    replace: Replace = False,
    board: BoardOption = HERE,
) -> None:
    """Any choice, depth-order or distance task, from a spreadsheet."""
    from evaluator.importers.install import install
    from evaluator.importers.table import read_table
    from spatialboard.board.folder import open_board

    opened = open_board(board)
    target = opened.task(task)
    say(install(opened, target, read_table(file, target), replace=replace))
