"""Files about single items. They give the truth away, so they must stay out of a public board."""

import csv
import io
import math
from pathlib import Path
from typing import Any

from spatialboard import atomic
from spatialboard.board.config import CONFIG_FILE
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard.text import never_a_formula

# A report, and how it starts.
PAGE, FIRST_LINE = "index.html", b"<!doctype html><!-- spatialboard report -->"


def refuse_public_place(path: Path, truth_folder: Path) -> None:
    """Within a board, allows only its private folder, unless the truth is public there too."""
    target = path.resolve()
    for root in (target, *target.parents):
        if not (root / CONFIG_FILE).is_file():
            continue
        board, truth = open_board(root), truth_folder.resolve()
        private = board.private.resolve()
        is_public = any(
            t.folder.resolve() == truth and t.hidden_splits != t.spec.splits
            for t in board.tasks.values()
        )
        if not (is_public or target.is_relative_to(private)):
            raise UserError(
                f"{path}: lies in the board {root}, from where it could be published, and it would "
                f"give the truth away. Write it outside the board, or under {private}."
            )


def check_report_folder(folder: Path, truth_folder: Path) -> None:
    refuse_public_place(folder, truth_folder)
    page = folder / PAGE
    if folder.is_file() or (page.exists() and not page.read_bytes().startswith(FIRST_LINE)):
        raise UserError(
            f"{page if page.exists() else folder}: is not a report. Name another folder."
        )


def check_table_file(path: Path, truth_folder: Path) -> None:
    refuse_public_place(path, truth_folder)
    if path.suffix.lower() != ".csv":
        raise UserError(f"{path}: the table of items is CSV. End its name with .csv.")
    if path.exists():
        with path.open("rb") as file:
            if not file.readline().startswith(b"id,split,scene,"):
                raise UserError(f"{path}: exists, and is not a table of items. Name another file.")


def write_table(path: Path, columns: dict[str, Any]) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple):
            value = "|".join(map(str, value))
        if isinstance(value, str):
            return never_a_formula(value)
        return "" if isinstance(value, float) and math.isnan(value) else value

    text = io.StringIO()
    rows = zip(*columns.values(), strict=True)
    csv.writer(text, lineterminator="\n").writerows([columns, *(map(cell, row) for row in rows)])
    atomic.write(path, text.getvalue().encode(errors="replace"))
