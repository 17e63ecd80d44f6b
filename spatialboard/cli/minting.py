"""Commands that make benchmarks."""

import typer

app = typer.Typer()
