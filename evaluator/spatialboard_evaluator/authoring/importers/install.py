"""Puts a task's items on the public side and its truth where the benchmark keeps it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from spatialboard import atomic, limits
from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE, Item, item_fault, json_lines
from spatialboard.board.open_splits import names_a_part, refuse_shared_scenes
from spatialboard.board.records import validate
from spatialboard.board.tasks import Benchmark, Task
from spatialboard.check.slices import empty_slices
from spatialboard.errors import Problems, UserError
from spatialboard.kinds.registry import find_kind
from spatialboard.text import composed
from spatialboard_evaluator.parts import held_out_notes
from spatialboard_evaluator.truth import Truth


class Question(NamedTuple):
    """An item's public fields and its hidden ones. `where` says where it came from, for errors."""

    where: str
    item: dict[str, Any]
    truth: dict[str, Any]


def install(board: Board, task: Task, questions: Sequence[Question], *, replace: bool) -> str:
    """Checks everything, then writes the files. Returns what the task now holds, in words."""
    truth = _checked(task, questions, board.truth_folder(task))
    refuse_shared_scenes(truth.task)
    hidden = truth.only(lambda item: item.split in task.hidden_splits)
    places = {item.id: each.where for item, each in zip(truth.task.items, questions, strict=True)}
    notes = held_out_notes(board, [hidden], places)
    # A side with no items has no file. One that is left there would be of other items.
    folders = dict.fromkeys([board.truth_folder(task), task.folder])
    lines: dict[Path, list[dict[str, Any]]] = {folder / TRUTH_FILE: [] for folder in folders}
    for question in questions:
        path = truth_folder_of(board, task, question.item["split"]) / TRUTH_FILE
        lines[path].append({"id": question.item["id"]} | question.truth)
    lines[task.items_file] = [question.item for question in questions]
    files = {path: json_lines(each).encode() for path, each in lines.items()}
    for path, content in files.items():
        if not replace and path.exists() and path.read_bytes() not in (content, b""):
            raise UserError(
                f"{path}: holds something else, which may have been corrected by hand. "
                "Pass --replace to overwrite it."
            )
    if task.hidden:
        board.prepare_private()
    with ExitStack() as drafts:
        for path in filter(files.get, files):
            file = drafts.enter_context(atomic.replacing(path))
            file.write(files[path])
            file.flush()
    for path in filterfalse(files.get, files):
        path.unlink(missing_ok=True)
    held = _what_it_holds(board, truth.task)
    return "\n".join([held, *notes, *_twins_note(truth.task), "Next: spatialboard score"])


def hidden_among(task: Task, questions: Iterable[Question]) -> list[Question]:
    return [question for question in questions if question.item["split"] in task.hidden_splits]


def truth_folder_of(board: Board, task: Task, split: str) -> Path:
    return board.truth_folder(task) if split in task.hidden_splits else task.folder


def _what_it_holds(board: Board, task: Task) -> str:
    sizes = Counter(item.split for item in task.items)
    splits = ", ".join(f"{sizes[split]:,} {split}" for split in task.spec.splits)
    said = (
        f"{task.id} has {len(task.items):,} items ({splits}) in {task.items_file}, and its "
        f"{'hidden' if task.hidden else 'open'} truth in {board.truth_folder(task)}."
    )
    if task.hidden and task.open_side.items:
        opened = ", ".join(task.spec.open_splits)
        said += f" The truth of {opened} is public, in {task.folder / TRUTH_FILE}."
    return said


def _twins_note(task: Task) -> list[str]:
    items = task.hidden_side.items
    if not task.benchmark.holdout or len({i.split for i in items if i.scene is None}) < 2:
        return []
    return [
        "Items have no `scene`. An item and its flipped twin stay together, both live or both "
        "final, only if they share a `scene`, or an id apart from the split's name, as regular/7 "
        "and flipped/7 do. Otherwise a live item can tell about a final one."
    ]


def _checked(task: Task, questions: Sequence[Question], folder: Path) -> Truth:
    """The task and its truth as they will be once they are written."""
    if not 0 < len(questions) <= limits.TASK_ITEMS:
        raise UserError(
            f"There are {len(questions):,} items; a task takes from 1 to {limits.TASK_ITEMS:,}."
        )
    seen, kind = set(), find_kind(task.spec.kind)
    items, lines = [], []
    with Problems() as problems:
        problems.found += task.reserved_names()
        for where, public, hidden in questions:
            with problems.collect():
                items.append(item := validate(public, where, kind.item))
                lines.append(truth := validate({"id": item.id} | hidden, where, kind.truth))
                if composed(item.id) in seen:
                    problems.add(
                        f"{where}: the id {item.id!r} is repeated. Give each item its own."
                    )
                seen.add(composed(item.id))
                if fault := item_fault(item, task.spec) or truth.fault(item):
                    problems.add(f"{where}: item {item.id!r} {fault}")
                elif task.hidden and item.split in task.spec.open_splits and names_a_part(truth):
                    problems.add(
                        f"{where}: item {item.id!r} has a `part`, but the truth of {item.split} "
                        "is published, so it is neither live nor final. Empty that cell."
                    )
    empty_slices(task, {name for each in questions for name in (*each.item, *each.truth)})
    return Truth(_refilled(task, items), folder, tuple(lines))


def _refilled(task: Task, items: Sequence[Item]) -> Task:
    """In a benchmark without the tasks whose items cannot be read, which may be imported next."""
    tasks = Benchmark(task.benchmark.folder, task.benchmark.spec, task.benchmark.find_kind).tasks
    vars(tasks[task.name])["items"] = tuple(items)
    for name, other in list(tasks.items()):
        try:
            other.require_open()
        except UserError:
            del tasks[name]
    return tasks[task.name]
