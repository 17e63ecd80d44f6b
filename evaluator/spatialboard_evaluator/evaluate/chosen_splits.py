"""Which of a task's items `evaluate` scores, and how it says so."""

from collections.abc import Sequence

from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE
from spatialboard.board.tasks import Task
from spatialboard.errors import UserError, examples, suggestion
from spatialboard.text import count
from spatialboard_evaluator.parts import divide, read_draw
from spatialboard_evaluator.truth import Truth, read_truth


def truth_to_score(board: Board, task: Task, splits: Sequence[str]) -> Truth:
    """By default the open splits, so that one command gives everybody the same scores."""
    task.require_open()
    filled = {item.split for item in task.items}
    for split in splits:
        if split not in task.spec.splits:
            hint = suggestion(split, task.spec.splits)
            raise UserError(f"{task.id} has no split {split!r}. {hint}")
        if split not in filled:
            raise UserError(f"{task.id} has no item in the split {split}. Choose another.")
    opened = task.open_side
    chosen = task.on_splits(s for s in task.spec.splits if s in splits) if splits else opened
    if not chosen.items:
        chosen = task.hidden_side
    if chosen.hidden and opened.items and not (board.truth_folder(task) / TRUTH_FILE).is_file():
        raise UserError(
            f"The truth of {task.id} is hidden for {examples(chosen.hidden_splits)}, and is not on "
            f"this machine. Leave out --split to score {examples(opened.spec.splits)}, or submit "
            "with `spatialboard pack`."
        )
    return read_truth(board, chosen)


def as_the_board_scores(board: Board, truth: Truth) -> Truth:
    """The board's rows cover only the live part, so a row among them must too."""
    task = truth.task
    if not any(map(task.holds_out, task.spec.splits)):
        return truth
    if (draw := read_draw(board, task.benchmark.name)) is None:
        return truth
    parts = divide(task.benchmark, draw, {})
    live = truth.only(lambda item: parts.is_live(task, item))
    if not live.lines:
        raise UserError(
            f"{task.id}: {examples(task.spec.splits)} is held out whole, so the board has no "
            "scores to compare with. Leave out --with-board."
        )
    return live


def what_is_scored(task: Task) -> list[str]:
    """Nothing where that is plain: the whole task, with no final part."""
    splits, whole = ", ".join(task.spec.splits), task.whole
    size = f"{len(task.items):,} of the {count(len(whole.items), 'item')} of {task.id}"
    if any(map(task.holds_out, task.spec.splits)):
        if len(task.items) < len(whole.on_splits(task.spec.splits).items):
            return [f"Scored on the live part of {splits}, as the board's rows are: {size}."]
        return [
            f"Scored on all of {splits}, with the final part: {size}. Keep these scores private."
        ]
    if task is whole:
        return []
    if task.hidden or not whole.hidden:
        return [f"Scored on {splits}: {size}."]
    return [f"Scored on {splits}, whose truth is open: {size}. This spends no try."]
