"""Puts a task's items on the public side and its truth where the benchmark keeps it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from spatialboard import atomic, limits
from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE, item_fault, json_lines
from spatialboard.board.records import validate
from spatialboard.board.tasks import Task
from spatialboard.check.slices import empty_slices
from spatialboard.errors import Problems, UserError
from spatialboard.kinds.registry import find_kind
from spatialboard.text import composed


class Question(NamedTuple):
    """An item's public fields and its hidden ones. `where` says where it came from, for errors."""

    where: str
    item: dict[str, Any]
    truth: dict[str, Any]


def install(board: Board, task: Task, questions: Sequence[Question], *, replace: bool) -> str:
    """Checks everything, then writes both files. Returns a sentence on what the task now holds."""
    _check(task, questions)
    files = {
        board.truth_folder(task) / TRUTH_FILE: json_lines(
            {"id": question.item["id"]} | question.truth for question in questions
        ).encode(),
        task.items_file: json_lines(question.item for question in questions).encode(),
    }
    for path, content in files.items():
        if not replace and path.exists() and path.read_bytes() not in (content, b""):
            raise UserError(
                f"{path}: holds something else, which may have been corrected by hand. "
                "Pass --replace to overwrite it."
            )
    if task.hidden:
        board.prepare_private()
    with ExitStack() as drafts:
        for path, content in files.items():
            file = drafts.enter_context(atomic.replacing(path))
            file.write(content)
            file.flush()
    sizes = Counter(question.item["split"] for question in questions)
    splits = ", ".join(f"{sizes[split]:,} {split}" for split in task.spec.splits)
    return (
        f"{task.id} has {len(questions):,} items ({splits}) in {task.items_file}, and its "
        f"{task.benchmark.spec.truth} truth in {board.truth_folder(task)}. "
        "Next: spatialboard score"
    )


def _check(task: Task, questions: Sequence[Question]) -> None:
    if not 0 < len(questions) <= limits.TASK_ITEMS:
        raise UserError(
            f"There are {len(questions):,} items; a task takes from 1 to {limits.TASK_ITEMS:,}."
        )
    seen, kind = set(), find_kind(task.spec.kind)
    with Problems() as problems:
        problems.found += task.reserved_names()
        for where, public, hidden in questions:
            with problems.collect():
                item = validate(public, where, kind.item)
                truth = validate({"id": item.id} | hidden, where, kind.truth)
                if composed(item.id) in seen:
                    problems.add(
                        f"{where}: the id {item.id!r} is repeated. Give each item its own."
                    )
                seen.add(composed(item.id))
                if fault := item_fault(item, task.spec) or truth.fault(item):
                    problems.add(f"{where}: item {item.id!r} {fault}")
    empty_slices(task, {name for each in questions for name in (*each.item, *each.truth)})
