"""Commands that render the site."""

import typer

app = typer.Typer()
