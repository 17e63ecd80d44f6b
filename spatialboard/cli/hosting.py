"""Commands that set up and guard a board."""

import typer

app = typer.Typer()
