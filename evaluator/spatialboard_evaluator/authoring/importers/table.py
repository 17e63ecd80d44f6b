"""A task from a spreadsheet with a row per item.

A column that the task's kind does not know is an attribute to slice by, and stays hidden.
"""

import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.kinds.registry import find_kind
from spatialboard.sheets import Sheet, SheetRow, read_sheet
from spatialboard.text import composed, plain_key
from spatialboard_evaluator.authoring.importers.install import Question

POINTS = ("x0", "y0", "x1", "y1")
MARKS = ("width", "height", *POINTS)
PUBLIC_TEXT = ("scene", "question", "group", "prior")
EVERY_KIND = ("id", "split", "image", "images", "frame", *PUBLIC_TEXT)

# An item's public fields, and its hidden ones.
Fields = tuple[dict[str, Any], dict[str, Any]]


class SheetLayout(NamedTuple):
    """A kind's own columns, and how they are read."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    read_row: Callable[[Sheet, SheetRow, Task], Fields]
    # Checks all the rows together, and splits them if `split_by` stands in for a column `split`.
    finish: Callable[[Sheet, Task, list[Question]], None] = lambda sheet, task, questions: None
    split_by: tuple[str, ...] = ()
    # The columns that hold measurements.
    numbers: tuple[str, ...] = ()
    # Its further columns, whose names depend on the sheet.
    more: Callable[[Sheet], Collection[str]] = lambda sheet: ()


def read_table(path: Path, task: Task) -> list[Question]:
    kind = find_kind(task.spec.kind)
    if not kind.sheet:
        raise UserError(
            f"{task.id} is a {kind.name} task, whose truth is not read from a sheet. Write its "
            "items.jsonl and truth.jsonl, or make it with `spatialboard mint` or `import maps`."
        )
    layout: SheetLayout = resolve_name(kind.sheet)
    known = (*EVERY_KIND, *layout.required, *layout.optional)
    sheet = read_sheet(path, known, layout.numbers)
    sheet.require("id", *layout.required)
    attributes = [c for c in sheet.columns if c not in (*known, *layout.more(sheet))]
    # Only the sheet's own word sends a row to an open split.
    split_by = layout.split_by if len(task.hidden_splits or task.spec.splits) > 1 else ()
    splits_itself = split_by and set(split_by) <= set(sheet.columns)
    if "split" not in sheet.columns and len(task.spec.splits) > 1 and not splits_itself:
        instead = f", or {' and '.join(split_by)} to split by" if split_by else ""
        raise UserError(
            f"{path}: has no column 'split'. Add one that says {examples(task.spec.splits, 9)}"
            f"{instead}."
        )
    questions = []
    sliced = {plain_key(spec.field or name) for name, spec in task.spec.slices.items()}
    with Problems() as problems:
        for column in ("scene", "group", *sorted(sliced)):
            with problems.collect():
                _one_spelling(sheet, column)
        # Items without a scene count as independent, which would narrow every interval.
        if 0 < len(bare := [row for row in sheet.rows if not row["scene"]]) < len(sheet.rows):
            raise UserError(
                f"{sheet.where(bare[0])}: scene is empty, though other rows have one. Name the "
                "scene in every row. Merged cells lose their value when they are saved as CSV."
            )
        for row in sheet.rows:
            with problems.collect():
                item, truth = layout.read_row(sheet, row, task)
                item = _any_kind(sheet, row, task) | item
                truth |= _attributes(sheet, row, task, attributes)
                questions.append(Question(sheet.where(row), item, truth))
    layout.finish(sheet, task, questions)
    return questions


def _one_spelling(sheet: Sheet, column: str) -> None:
    """'Desk' beside 'desk' would silently become two scenes, or two levels of a slice."""
    spellings: dict[str, str] = {}
    for value, row in {composed(row[column]): row for row in reversed(sheet.rows)}.items():
        other = spellings.setdefault(unicodedata.normalize("NFKC", value).casefold(), value)
        if other != value:
            raise UserError(
                f"{sheet.where(row)}: {column} {value!r} is also spelled {other!r}. "
                "Use one spelling, or two names that differ more."
            )


def listed(cell: str) -> list[str]:
    return [entry.strip() for entry in cell.split("|") if entry.strip()]


def _whole(sheet: Sheet, row: SheetRow, column: str) -> int:
    if not (value := sheet.number(row, column)).is_integer():
        raise UserError(f"{sheet.where(row)}: {column} should be a whole number.")
    return int(value)


def _any_kind(sheet: Sheet, row: SheetRow, task: Task) -> dict[str, Any]:
    splits = {name.lower(): name for name in task.spec.splits}
    split = row["split"] if "split" in sheet.columns else task.spec.splits[0]
    item: dict[str, Any] = {"id": row["id"], "split": splits.get(split.lower(), split)}
    item |= {column: row[column] for column in PUBLIC_TEXT if row[column]}
    item |= {column: composed(item[column]) for column in ("scene", "group") if column in item}
    if images := listed(row["images"]) + listed(row["image"]):
        item["images"] = images
    if row["frame"]:
        item["frame"] = _whole(sheet, row, "frame")
    return item


def _attributes(sheet: Sheet, row: SheetRow, task: Task, columns: list[str]) -> dict[str, Any]:
    """Text as it stands, `a|b` as a list, and numbers where a slice has bins."""
    slices = {
        plain_key(s.field or name): (s.field or name, s) for name, s in task.spec.slices.items()
    }
    found: dict[str, Any] = {}
    for column in columns:
        field, spec = slices.get(column, (column, None))
        if spec and spec.bins and row[column] and "|" not in row[column]:
            found[field] = sheet.number(row, column)
        elif row[column]:
            text = composed(row[column])
            found[field] = listed(text) if "|" in text else text
    return found


def marks_in(sheet: Sheet, row: SheetRow) -> dict[str, Any]:
    """The fields of an item with two marked pixels."""
    x0, y0, x1, y1 = (sheet.number(row, column) for column in POINTS)
    size = {side: _whole(sheet, row, side) for side in ("width", "height")}
    return size | {"points": [[x0, y0], [x1, y1]]}
