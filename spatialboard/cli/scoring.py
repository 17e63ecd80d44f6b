"""The `score` command."""

from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, DeviceOption, say, show
from spatialboard.text import printable

app = typer.Typer()


@app.command()
def score(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move.")] = False,
    device: DeviceOption = "auto",
    board: BoardOption = HERE,
) -> None:
    """Bring results/ up to date, and print what moved."""
    from concurrent.futures import ThreadPoolExecutor

    from evaluator.run.score import only_run, score_board
    from spatialboard.board.folder import open_board

    opened = open_board(board)
    with only_run(opened), ThreadPoolExecutor(1) as executor:
        lines = score_board(opened, device, executor, dry_run=dry_run)
    show("".join(f"{printable(line)}\n" for line in lines))
    if not lines:
        say("Nothing to do: results/ is up to date.")
    elif dry_run:
        say("This was a dry run: results/ is unchanged.")
