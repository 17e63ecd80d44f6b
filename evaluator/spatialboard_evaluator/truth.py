"""truth.jsonl. Messages about it name items and fields, and never quote a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from spatialboard.board.benchmarks import KindName
from spatialboard.board.folder import PRIVATE_VARIABLE, Board
from spatialboard.board.items import Intrinsics, Item, Line, read_lines
from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.predictions import LONGEST, MATCHES_A_PAIR, SHORTEST
from spatialboard.rigid import pose_fault

TRUTH_FILE = "truth.jsonl"
NEEDED: dict[KindName, tuple[str, ...]] = {
    "choice": ("answer",),
    "depth-order": ("answer",),
    "distance": ("distance", "intrinsics"),
    "dense": ("depth", "intrinsics"),
    "matching": ("depths", "intrinsics", "pose"),
}

Four = tuple[float, float, float, float]


class TruthLine(Line):
    answer: str | None = None
    distance: PositiveFloat | None = None
    # One camera's, or in a matching task one a view.
    intrinsics: Intrinsics | tuple[Intrinsics, Intrinsics] | None = None
    depth: str | None = None
    depths: tuple[str, str] | None = None
    scale: PositiveFloat = 1.0
    pose: tuple[Four, Four, Four, Four] | None = None
    # What the reference rows are scored from: the humans' answer, the raw sensor's z in metres
    # at the two marked pixels (0 for a hole), and the humans' matches as x0, y0, x1, y1.
    human: str | None = None
    sensor: tuple[float, float] | None = None
    human_matches: Annotated[tuple[Four, ...], Field(max_length=MATCHES_A_PAIR)] | None = None

    @property
    def stated_scale(self) -> float | None:
        return self.scale if "scale" in self.model_fields_set else None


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

    def map_files(self) -> Iterator[Path]:
        if self.task.spec.kind in ("dense", "matching"):
            for line in self.lines:
                yield from (self.folder / name for name in line.depths or [line.depth] if name)


def read_truth(board: Board, task: Task) -> Truth:
    folder = board.truth_folder(task)
    path = folder / TRUTH_FILE
    if not path.is_file():
        hint = f", or point ${PRIVATE_VARIABLE} at the folder that has it" if task.hidden else ""
        raise UserError(f"{path}: the truth of {task.id} is not here. Put it there{hint}.")
    items = {item.id: item for item in task.items}
    lines = {}
    with Problems() as problems:
        for where, line in read_lines(path, TruthLine, problems):
            lines[line.id] = line
            if line.id in items and (fault := truth_fault(line, items[line.id], task.spec.kind)):
                problems.add(f"{where}: the truth of item {line.id!r} {fault}")
        if not problems.found and lines.keys() != items.keys():
            missing = [name for name in items if name not in lines]
            problems.add(
                f"{path}: belongs to other items than {task.items_file}: it lacks {len(missing)} "
                f"({examples(missing) or 'none'}) and has {len(lines.keys() - items.keys())} "
                "that the task does not. Import both from the same release."
            )
    truth = Truth(task, folder, tuple(lines[name] for name in items))
    if absent := [str(file) for file in truth.map_files() if not file.is_file()]:
        raise UserError(f"{path}: names maps that are missing: {examples(absent)}.")
    _check_unit(truth)
    return truth


def _check_unit(truth: Truth) -> None:
    """Reports a forgotten scale before any bundle is scored. Reading a map checks it too."""
    if (first := next(truth.map_files(), None)) and truth.lines[0].stated_scale is None:
        from spatialboard.forms.maps.measured_depth import open_depth

        open_depth(first, None)


def truth_fault(line: TruthLine, item: Item, kind: KindName) -> str | None:
    if missing := [field for field in NEEDED[kind] if getattr(line, field) is None]:
        return f"lacks {', '.join(missing)}, which a {kind} task needs."
    if "answer" in NEEDED[kind]:
        for field in ("answer", "human"):
            if getattr(line, field) not in (None, *item.choices):
                return f"has an `{field}` that is not one of the item's options."
    elif line.intrinsics and (len(line.intrinsics) == 2) != (kind == "matching"):
        return "should have [fx, fy, cx, cy] as `intrinsics`, and in a matching task one a view."
    if kind == "distance" and not SHORTEST < (line.distance or 0) < LONGEST:
        return "has a `distance` that is not between 1 mm and 1 km. Give it in metres."
    if kind == "matching" and line.pose and (fault := pose_fault(line.pose)):
        return f"has a `pose` that {fault}"
    return None
