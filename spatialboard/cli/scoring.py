"""The `score` command."""

from typing import Annotated

import typer

from spatialboard.cli.options import HERE, BoardOption, DeviceOption, say, show
from spatialboard.errors import UserError
from spatialboard.text import printable

app = typer.Typer()


@app.command()
def score(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move.")] = False,
    device: DeviceOption = "auto",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread bundles over a Dask cluster.")
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Score the remote's branch, and push results/ to it.")
    ] = False,
    correction: Annotated[
        list[str] | None,
        typer.Option(metavar="B/T", help="Its items were only corrected: keep earlier bundles."),
    ] = None,
    new_questions: Annotated[
        list[str] | None,
        typer.Option(metavar="B/T", help="Its items ask something new: refuse earlier bundles."),
    ] = None,
    board: BoardOption = HERE,
) -> None:
    """Bring results/ up to date, and print what moved."""
    from spatialboard.opening import open_board
    from spatialboard.results.item_history import Ruling
    from spatialboard_evaluator.run.cluster import cluster_workers
    from spatialboard_evaluator.run.push import score_and_push
    from spatialboard_evaluator.run.score import ScoreOptions, only_run, score_board
    from spatialboard_evaluator.run.workers import local_workers

    opened = open_board(board)
    rulings: dict[str, Ruling] = {opened.task(name).id: "correction" for name in correction or ()}
    for name in new_questions or ():
        if rulings.setdefault(opened.task(name).id, "new-questions") == "correction":
            raise UserError(f"{name}: pass either --correction or --new-questions for it.")
    pool = (
        local_workers(device, say) if scheduler is None else cluster_workers(scheduler, device, say)
    )
    with only_run(opened), pool as workers:
        lines, undecided = (score_and_push if push else score_board)(
            opened, ScoreOptions(workers, dry_run, say, rulings)
        )
    show("".join(f"{printable(line)}\n" for line in lines))
    if undecided:
        raise UserError(*undecided)
    if not lines:
        say("Nothing to do: results/ is up to date.")
    elif dry_run:
        say("This was a dry run: results/ is unchanged.")
