"""The `send` command."""

from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, agreed, say, show

app = typer.Typer()


@app.command()
def send(
    method: Annotated[
        str | None, typer.Argument(metavar="[METHOD]", help="Needed only if several have changed.")
    ] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Take the method off the board instead.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check and show the plan.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Send without asking.")] = False,
    board: BoardOption = HERE,
) -> None:
    """Check a packed method, and open or update its pull request on GitHub."""
    from spatialboard.opening import open_board
    from spatialboard.sending import send as sending

    def review(plan: str) -> bool:
        for line in plan.splitlines():
            say(line)
        return not dry_run and (yes or agreed("Type yes to send it."))

    if address := sending.send(open_board(board), method, review, say, withdraw):
        show(f"{address}\n")
    else:
        say("Nothing was sent.")
