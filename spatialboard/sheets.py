"""Spreadsheets as people save them: CSV with any usual separator, or an Excel workbook."""

import csv
import math
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from spatialboard import limits
from spatialboard.errors import UserError, examples
from spatialboard.text import open_text, plain_key

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30
MOST_ROWS = 10 * limits.TASK_ITEMS
WORKBOOK_BYTES = 512 * limits.MIB

_DECIMAL = re.compile(r"[+-]?\d+([.,])\d+([eE][+-]?\d+)?")
_LIKE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")

SplitLine = tuple[int, list[str]]


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell's text without surrounding spaces; empty if the sheet lacks the column."""
        return self.cells.get(column, "").strip()


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every cell is text. Column names are in lower case, with `_` for spaces and hyphens."""

    path: Path
    columns: tuple[str, ...]
    rows: list[SheetRow]
    # The columns that hold numbers. Only they tell whether the sheet has decimal commas.
    numbers: Collection[str] = ()
    _marks: dict[str, Counter[str]] = field(default_factory=dict)

    def where(self, row: SheetRow) -> str:
        return f"{self.path}, line {row.line}"

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self.columns]:
            raise UserError(
                f"{self.path}: has no column {', '.join(map(repr, missing))}. "
                f"Its columns are {examples(self.columns, 12)}."
            )

    def _marks_in(self, column: str) -> Counter[str]:
        """How many of its cells, such as 0,5, can only be read with each decimal mark."""
        if column not in self._marks:
            cells = (row[column] for row in self.rows if not _LIKE_THOUSANDS.fullmatch(row[column]))
            self._marks[column] = Counter(m[1] for m in map(_DECIMAL.fullmatch, cells) if m)
        return self._marks[column]

    def _is_decimal_mark(self, mark: str, column: str) -> bool:
        """A column speaks for itself. Failing that, the other numbers do, but never a lone cell."""
        seen = set(self._marks_in(column))
        if not seen:
            others = sum(map(self._marks_in, self.numbers), Counter[str]())
            seen = {each for each, cells in others.items() if cells > 1}
        return (seen or {"."}) == {mark}

    def spelled_number(self, row: SheetRow, column: str) -> str:
        """The cell's text with a decimal point, if it is a number with a decimal comma."""
        text = row[column].replace("\u2212", "-")
        if _LIKE_THOUSANDS.fullmatch(text) and not self._is_decimal_mark(text[-4], column):
            raise UserError(
                f"{self.where(row)}: {column} {text!r} could be a fraction or thousands. "
                "Write every number with a decimal point and no thousands separator."
            )
        return text.replace(",", ".") if _DECIMAL.fullmatch(text) else text

    def number(self, row: SheetRow, column: str, *, finite: bool = True) -> float:
        try:
            value = float(self.spelled_number(row, column))
            if finite and not math.isfinite(value):
                raise ValueError
        except ValueError:
            found = f"is {row[column][:40]!r}" if row[column] else "is empty"
            raise UserError(
                f"{self.where(row)}: {column} {found}. Write a plain number, such as 0.25."
            ) from None
        return value


def read_sheet(path: Path, known_columns: Collection[str], numbers: Collection[str] = ()) -> Sheet:
    """Reads the table whose header is the early row that names most of the known columns."""
    known = {plain_key(column) for column in known_columns}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_lines(path, _workbook_lines(path, known), known, numbers)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise UserError(f"{path}: this kind of workbook is not read. Save it as .xlsx or CSV.")
    csv.field_size_limit(limits.ITEM_REPLIES_BYTES)
    with open_text(path) as file:
        start = list(islice(file, HEADER_WITHIN))
        if any("\0" in line for line in start):
            raise UserError(f"{path}: is not UTF-8 text. Save it as UTF-8 CSV.")
        separator = max(SEPARATORS, key=lambda mark: _best_header(_split(start, mark), known)[1])
        file.seek(0)
        return _from_lines(path, _csv_lines(path, file, separator), known, numbers)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [[cell.strip(' "\r\n') for cell in line.split(separator)] for line in lines]


def _best_header(rows: Iterable[list[str]], known: set[str]) -> tuple[int, int]:
    """The position of the row that names most known columns, and how many it names."""
    named = [len(known & {plain_key(cell[:100]) for cell in cells}) for cells in rows]
    return (named.index(max(named)), max(named)) if named else (0, 0)


def _csv_lines(path: Path, file: Iterable[str], separator: str) -> Iterator[SplitLine]:
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: is not valid CSV ({error}). "
            'Put a cell that holds a quotation mark in quotes, and double the mark: "a ""b""".'
        ) from None


def _workbook_lines(path: Path, known: set[str]) -> Iterator[SplitLine]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
                raise UserError(
                    f"{path}: unpacks to over {WORKBOOK_BYTES // limits.MIB} MiB. Save it as CSV."
                )
        book = load_workbook(path, read_only=True, data_only=True)
        tables = {}
        for page in book.worksheets:
            page.reset_dimensions()
            rows = [[_cell_text(cell) for cell in row] for row in page.iter_rows(values_only=True)]
            if named := _best_header(rows[:HEADER_WITHIN], known)[1]:
                # A read-only page does not list its merged cells, and a full one is slow.
                with page._get_source() as source:  # type: ignore[attr-defined]
                    for area in _MERGED.findall(source.read()):
                        _fill(rows, *range_boundaries(area.decode()))
                tables[page.title] = (named, rows)
        book.close()
    except UserError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise.
        raise UserError(f"{path}: cannot be read as an Excel workbook. Save it again.") from None
    most = max((named for named, _ in tables.values()), default=0)
    best = [title for title, (named, _) in tables.items() if named == most]
    if len(best) > 1:
        raise UserError(f"{path}: the sheets {examples(best)} all hold such a table. Keep one.")
    return enumerate(tables[best[0]][1] if best else [], start=1)


def _fill(rows: list[list[str]], left: int, top: int, right: int, bottom: int) -> None:
    """Merged cells all show the first one's value, but only it is stored. Counts start at 1."""
    covered = rows[top - 1 : bottom]
    value = "".join(covered[0][left - 1 : left]) if covered else ""
    for row in filter(any, covered):
        row.extend([""] * (left - len(row)))
        row[left - 1 : right] = [value] * (right - left + 1)


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _from_lines(
    path: Path, lines: Iterator[SplitLine], known: set[str], numbers: Collection[str]
) -> Sheet:
    filled = (line for line in lines if any(cell.strip() for cell in line[1]))
    start = list(islice(filled, HEADER_WITHIN))
    position, named = _best_header((cells for _, cells in start), known)
    if not named:
        raise UserError(
            f"{path}: has no header row. Name the columns above the data; "
            f"known names are {examples(dict.fromkeys(sorted(known)), 12)}."
        )
    header = [plain_key(cell) for cell in start[position][1]]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UserError(f"{path}: has more than one column {repeated[0]!r}. Keep one.")
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = []
    for source in (start[position + 1 :], filled):
        for line, cells in source:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise UserError(
                    f"{path}, line {line}: has more cells than the header has names. "
                    "Put a cell that holds the separator in quotes, and name every column."
                )
            rows.append(SheetRow(line, dict(zip(header, cells, strict=False))))
            if len(rows) > MOST_ROWS:
                raise UserError(f"{path}: has over {MOST_ROWS:,} rows, more than any task needs.")
    return Sheet(path, tuple(name for name in header if name), rows, numbers)
