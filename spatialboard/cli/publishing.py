"""Commands that render the site."""

from pathlib import Path
from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, say

app = typer.Typer()

DEFAULT_PORT = 8000


@app.command()
def build(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to. By default, the board's site/.")
    ] = None,
    sources: Annotated[
        bool, typer.Option("--sources", help="Write the MkDocs project and leave it unrendered.")
    ] = False,
    board: BoardOption = HERE,
) -> None:
    """Render the site from results/ and the public definitions."""
    from generator.build import build_site, build_sources
    from spatialboard.board.folder import open_board

    opened = open_board(board)
    out = out or opened.root / "site"
    site = (build_sources if sources else build_site)(opened, out)
    for track in site.every_track():
        if track.stale:
            where = f"{track.ranked.task.id} ({track.name})"
            say(f"The scores on {where} are marked as out of date: {'; '.join(track.stale)}.")
    say(f"Wrote the site's sources to {out}." if sources else f"Built the site in {out}.")


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any.")] = DEFAULT_PORT,
    board: BoardOption = HERE,
) -> None:
    """Preview the site on this machine. It follows changes to the board's files."""
    from generator.serve import serve_board

    serve_board(board, port, say)
