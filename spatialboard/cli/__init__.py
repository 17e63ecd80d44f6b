"""The `spatialboard` command.

Each command imports what it needs when it runs, so that `--help` is instant and only scoring
pays for torch.
"""

import atexit
import gc
import os
import sys

import typer

from spatialboard.cli import (
    hosting,
    importing,
    inputs,
    minting,
    predicting,
    publishing,
    scoring,
    sending,
    tables,
)
from spatialboard.cli.options import say
from spatialboard.errors import UserError

app = typer.Typer(
    name="spatialboard",
    help="A leaderboard for 3D vision with hidden ground truth and no server.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback's local variables could hold the truth.
    pretty_exceptions_enable=False,
)
for commands in (inputs, predicting, sending, tables, hosting, scoring, publishing, minting):
    app.add_typer(commands.app)
app.add_typer(importing.app, name="import")


def main(arguments: list[str] | None = None) -> None:
    """Exits 1 on a user's mistake and 2 on wrong usage."""
    # Python would otherwise search all records for garbage just before it exits.
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="spatialboard")
    except UserError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        say(f"{where}{error.strerror or error}.")
        sys.exit(1)
