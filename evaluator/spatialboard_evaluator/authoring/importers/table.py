"""Choice, depth-order and distance tasks from a spreadsheet with a row an item.

A column that the task's kind does not know is an attribute to slice by, and stays hidden.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.forms.maps.units import measured_in_wrong_unit
from spatialboard.sheets import Sheet, SheetRow, read_sheet
from spatialboard.text import plain_key
from spatialboard_evaluator.authoring.importers.install import Question

POINTS = ("x0", "y0", "x1", "y1")
CAMERA = ("fx", "fy", "cx", "cy")
SENSOR = ("sensor_z0", "sensor_z1")
DEPTHS = ("z0", "z1")
PUBLIC_TEXT = ("scene", "question", "group", "prior")
EVERY_KIND = ("id", "split", "image", "images", "frame", *PUBLIC_TEXT)
REQUIRED = {
    "choice": ("id", "answer"),
    "depth-order": ("id", "width", "height", *POINTS),
    "distance": ("id", "scene", "width", "height", *POINTS, "distance", *CAMERA),
}
OPTIONAL = {
    "choice": ("options", "human"),
    "depth-order": ("answer", "human", *DEPTHS),
    "distance": SENSOR,
}
_AS_EXCEL_SAVES = {"yes": "true", "no": "false"}

Fields = tuple[dict[str, Any], dict[str, Any]]


def read_table(path: Path, task: Task) -> list[Question]:
    kind = task.spec.kind
    if kind not in REQUIRED:
        raise UserError(
            f"{task.id} is a {kind} task, whose truth is maps and not cells. Write its items.jsonl "
            "and truth.jsonl, or make it with `spatialboard mint`."
        )
    known = (*EVERY_KIND, *REQUIRED[kind], *OPTIONAL[kind])
    sheet = read_sheet(path, known)
    sheet.require(*REQUIRED[kind])
    attributes = [c for c in sheet.columns if c not in known and not c.startswith("option_")]
    by_sensor = "split" not in sheet.columns and len(task.spec.splits) > 1
    if by_sensor and not (kind == "distance" and set(SENSOR) <= set(sheet.columns)):
        sensor = f", or {' and '.join(SENSOR)} to split by the sensor" if kind == "distance" else ""
        raise UserError(
            f"{path}: has no column 'split'. Add one that says {examples(task.spec.splits, 9)}"
            f"{sensor}."
        )
    questions = []
    sliced = {plain_key(spec.field or name) for name, spec in task.spec.slices.items()}
    with Problems() as problems:
        for column in ("scene", "group", *sorted(sliced)):
            with problems.collect():
                _one_spelling(sheet, column)
        for row in sheet.rows:
            with problems.collect():
                item, truth = _READERS[kind](sheet, row, task)
                item = _any_kind(sheet, row, task) | item
                truth |= _attributes(sheet, row, task, attributes)
                questions.append(Question(sheet.where(row), item, truth))
    if kind == "distance" and questions:
        _check_distances(path, questions)
    return _split_by_sensor(task, questions) if by_sensor and questions else questions


def _one_spelling(sheet: Sheet, column: str) -> None:
    """'Desk' beside 'desk' would silently become two scenes, or two levels of a slice."""
    spellings: dict[str, str] = {}
    for value, row in {row[column]: row for row in reversed(sheet.rows)}.items():
        other = spellings.setdefault(unicodedata.normalize("NFKC", value).casefold(), value)
        if other != value:
            raise UserError(
                f"{sheet.where(row)}: {column} {value!r} is also spelled {other!r}. "
                "Use one spelling, or two names that differ more."
            )


def _listed(cell: str) -> list[str]:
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
    if images := _listed(row["images"]) + _listed(row["image"]):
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
            found[field] = _listed(row[column]) if "|" in row[column] else row[column]
    return found


def _label(sheet: Sheet, row: SheetRow, column: str, task: Task, options: Any) -> str:
    """The option that a cell names in any case: by label, text or synonym, `2.0` or `TRUE`."""
    texts = options if isinstance(options, dict) else dict.fromkeys(options, "")
    if row[column] in texts:
        return row[column]
    wanted = re.sub(r"(?<=\d)[.,]0+$", "", row[column].lower())
    for label, text in texts.items():
        spellings = (
            label,
            text,
            *task.spec.synonyms.get(label, ()),
            _AS_EXCEL_SAVES.get(label.lower()),
        )
        if wanted in (spelling.lower() for spelling in spellings if spelling):
            return str(label)
    raise UserError(
        f"{sheet.where(row)}: {column} {row[column][:40]!r} is not one of the options "
        f"{examples(texts, 8)}."
    )


def _answers(sheet: Sheet, row: SheetRow, task: Task, options: Any) -> dict[str, Any]:
    columns = ["answer", "human"] if row["human"] else ["answer"]
    return {column: _label(sheet, row, column, task, options) for column in columns}


def _choice(sheet: Sheet, row: SheetRow, task: Task) -> Fields:
    texts = {
        column.removeprefix("option_").upper(): row[column]
        for column in sheet.columns
        if column.startswith("option_") and row[column]
    }
    listed = row["options"]
    options = texts or _listed(listed if "|" in listed else re.sub(r"[,;]", "|", listed))
    if len(options) < 2:
        raise UserError(
            f"{sheet.where(row)}: has fewer than two options. List labels under `options`, as "
            "yes|no, or give each one's text under `option_a`, `option_b` and so on."
        )
    return {"options": options}, _answers(sheet, row, task, options)


def _marks(sheet: Sheet, row: SheetRow) -> dict[str, Any]:
    x0, y0, x1, y1 = (sheet.number(row, column) for column in POINTS)
    size = {side: _whole(sheet, row, side) for side in ("width", "height")}
    return size | {"points": [[x0, y0], [x1, y1]]}


def _depth_order(sheet: Sheet, row: SheetRow, task: Task) -> Fields:
    if not any(row[column] for column in DEPTHS):
        sheet.require("answer")
        return _marks(sheet, row), _answers(sheet, row, task, ["1", "2"])
    first, second = (sheet.number(row, column) for column in DEPTHS)
    farther = "1" if first > second else "2"
    answered = SheetRow(row.line, row.cells | {"answer": row["answer"] or farther})
    truth = _answers(sheet, answered, task, ["1", "2"])
    if first == second or truth["answer"] != farther:
        raise UserError(
            f"{sheet.where(row)}: z0 and z1 do not make marker {truth['answer']} the farther one. "
            "The answer names the farther marker, and depths must differ."
        )
    return _marks(sheet, row), truth | {"depth_gap": round(abs(first - second), 6)}


def _distance(sheet: Sheet, row: SheetRow, task: Task) -> Fields:
    if not row["scene"]:
        raise UserError(f"{sheet.where(row)}: scene is empty. Name the scene of every frame.")
    item, camera = _marks(sheet, row), [sheet.number(row, column) for column in CAMERA]
    if not (0.1 < camera[2] / max(item["width"], 1) < 0.9 and camera[0] > 10):
        raise UserError(
            f"{sheet.where(row)}: fx and cx do not fit an image {item['width']} wide. Give the "
            "intrinsics in that image's pixels."
        )
    truth: dict[str, Any] = {"distance": sheet.number(row, "distance"), "intrinsics": camera}
    if any(column in sheet.columns for column in SENSOR):
        sheet.require(*SENSOR)
        # An empty cell, like 0 or NaN, is a hole in the sensor's map.
        readings = (sheet.number(row, c, finite=False) if row[c] else 0 for c in SENSOR)
        truth["sensor"] = [z if 0 < z < float("inf") else 0 for z in readings]
    if any(track.intrinsics == "given" for track in task.spec.tracks.values()):
        item["intrinsics"] = camera
    return item, truth


_READERS: dict[str, Callable[[Sheet, SheetRow, Task], Fields]] = {
    "choice": _choice,
    "depth-order": _depth_order,
    "distance": _distance,
}


def _check_distances(path: Path, questions: list[Question]) -> None:
    measured = defaultdict(set)
    for question in questions:
        measured[question.item["scene"]].add(question.truth["distance"])
    readings = [z for question in questions for z in question.truth.get("sensor", ()) if z]
    with Problems() as problems:
        if mixed := [scene for scene, distances in measured.items() if len(distances) > 1]:
            problems.add(
                f"{path}: the frames of a scene share one measured distance, but those of "
                f"{examples(mixed)} do not. Give each pair of marks its own scene."
            )
        for column, values in (("distance", [*map(min, measured.values())]), ("sensor", readings)):
            if values and measured_in_wrong_unit(sorted(values)[len(values) // 2]):
                problems.add(f"{path}: the median {column} value is over 100. Give it in metres.")


def _split_by_sensor(task: Task, questions: list[Question]) -> list[Question]:
    from spatialboard_evaluator.authoring.importers.sensor_split import challenge_scenes

    hard = challenge_scenes(
        [question.item["scene"] for question in questions],
        [question.item["points"] for question in questions],
        [question.truth["sensor"] for question in questions],
        [question.truth["intrinsics"] for question in questions],
        task.spec.challenge_rsd,
    )
    normal, challenge, *_ = task.spec.splits
    for question in questions:
        question.item["split"] = challenge if question.item["scene"] in hard else normal
    return questions
