"""truth.jsonl. Messages about it name items and fields, and never quote a value."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialboard.board.folder import PRIVATE_VARIABLE, Board
from spatialboard.board.items import TRUTH_FILE, Item, TruthLine, read_lines
from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.kinds.registry import find_kind
from spatialboard.text import composed


@dataclass(frozen=True, eq=False)
class Truth:
    task: Task
    folder: Path
    # In the order of the task's items.
    lines: tuple[TruthLine, ...]

    def attribute(self, name: str) -> list[Any]:
        """A field of each item, or failing that of its truth."""
        return [
            line.attribute(name) if (value := item.attribute(name)) is None else value
            for item, line in zip(self.task.items, self.lines, strict=True)
        ]

    def files(self) -> list[Path]:
        return [self.folder / name for line in self.lines for name in line.files()]

    def only(self, keeps: Callable[[Item], bool]) -> "Truth":
        kept = [at for at, item in enumerate(self.task.items) if keeps(item)]
        task = self.task.with_items(self.task.items[at] for at in kept)
        return Truth(task, self.folder, tuple(self.lines[at] for at in kept))


def read_truth(board: Board, task: Task) -> Truth:
    """Of a task with both hidden and open splits, pass its `hidden_side` or its `open_side`."""
    task.require_open()
    folder = board.truth_folder(task)
    path = folder / TRUTH_FILE
    if not path.is_file():
        hint = f", or point ${PRIVATE_VARIABLE} at the folder that has it" if task.hidden else ""
        raise UserError(f"{path}: the truth of {task.id} is not here. Put it there{hint}.")
    items = {item.id: item for item in task.items}
    spelled = {composed(name): name for name in items}
    lines: dict[str, TruthLine] = {}
    with Problems() as problems:
        for where, line in read_lines(path, find_kind(task.spec.kind).truth, problems):
            name = line.id if line.id in items else spelled.get(composed(line.id), line.id)
            if name in lines and lines[name].id != line.id:
                problems.add(f"{where}: the id {name!r} is repeated. Give each item its own.")
            lines[name] = line
            if name in items and (fault := line.fault(items[name])):
                problems.add(f"{where}: the truth of item {line.id!r} {fault}")
        if not problems.found and lines.keys() != items.keys():
            missing = [name for name in items if name not in lines]
            problems.add(
                f"{path}: belongs to other items than {task.items_file}: it lacks {len(missing)} "
                f"({examples(missing) or 'none'}) and has {len(lines.keys() - items.keys())} "
                "that the task does not. Import both from the same release."
            )
    truth = Truth(task, folder, tuple(lines[name] for name in items))
    if absent := [str(file) for file in truth.files() if not file.is_file()]:
        raise UserError(f"{path}: names files that are missing: {examples(absent)}.")
    truth.lines[0].check_files(folder, task.spec)
    return truth
