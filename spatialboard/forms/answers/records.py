"""The rows of a JSON, JSON Lines, spreadsheet or .eval file, whichever it is."""

import json
import sys
import zlib
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from spatialboard import limits
from spatialboard.errors import Problems, UserError
from spatialboard.forms.faults import damaged
from spatialboard.forms.folder_listing import JSON_SUFFIXES
from spatialboard.sheets import read_sheet
from spatialboard.text import open_text, plain_key

# A JSON document is held whole, unlike JSON Lines.
DOCUMENT_CHARACTERS = 128 * limits.MIB
LINE_CHARACTERS = 64 * limits.MIB
_LISTS = ("samples", "predictions", "results", "answers", "records", "logs", "data", "items")
_NO_SAMPLES = "is a log of inspect_ai that has no samples. Run it again without --no-log-samples."

Record = tuple[str, dict[str, Any]]


class _Pairs(dict[str, Any]):
    """An object that remembers the keys that it was given twice, since ids may be keys."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs if len(self) != len(pairs) else self.items()


# Numbers stay as they were written: an id of 1.10 is not 1.1.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=lambda _: None
)


def read_records(path: Path, known: Collection[str], problems: Problems) -> Iterator[Record]:
    """Each row with where it stands. Column names are as `plain_key` spells them."""
    if path.suffix.lower() == ".eval":
        yield from _archive(path)
    elif path.suffix.lower() not in JSON_SUFFIXES:
        sheet = read_sheet(path, known)
        blank = dict.fromkeys(sheet.columns, "")
        yield from ((sheet.where(row), blank | row.cells) for row in sheet.rows)
    elif path.suffix.lower() == ".json":
        yield from _document(path, known, problems)
    else:
        yield from _lines(path, problems)


def _parsed(text: str, path: Path, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path}, line {line + error.lineno - 1}: is not valid JSON ({error.msg}). "
            "JSON has no comments or trailing commas. If the file was cut short, write it again."
        ) from None
    except RecursionError:
        raise UserError(f"{path}, line {line}: nests too deeply. Write flat rows.") from None


def _row(where: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise UserError(f'{where}: should be an object, such as {{"id": "7", "answer": "B"}}.')
    return where, {plain_key(key): cell for key, cell in value.items()}


def _lines(path: Path, problems: Problems) -> Iterator[Record]:
    with open_text(path) as file:
        for number, text in enumerate(iter(lambda: file.readline(LINE_CHARACTERS), ""), start=1):
            if len(text) == LINE_CHARACTERS:
                raise UserError(f"{path}, line {number}: is over the limit of 64 MiB. Shorten it.")
            if number == 1 and text.lstrip().startswith("["):
                raise UserError(f"{path}: is one JSON list, not an object a line. Name it .json.")
            if text.strip():
                with problems.collect():
                    yield _row(f"{path}, line {number}", _parsed(text.rstrip(), path, number))


def _archive(path: Path) -> Iterator[Record]:
    """inspect_ai's zip of a JSON file per sample and epoch, which it compresses with Zstandard."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was tried again is there twice, and its name leads to the later one.
            names = [n for n in dict.fromkeys(archive.namelist()) if fnmatch(n, "samples/*.json")]
            if not names:
                raise UserError(f"{path}: {_NO_SAMPLES}")
            for name in names:
                where = f"{path}, {name}"
                if archive.getinfo(name).file_size > DOCUMENT_CHARACTERS:
                    raise UserError(f"{where}: is over the limit of 128 MiB. Log no images.")
                yield _row(where, _parsed(archive.read(name).decode(), path / name, 1))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        raise UserError(f"{path}: {damaged('a log of inspect_ai')}") from None


def read_document(path: Path) -> Any:
    """The file's one JSON value, or None if it holds one a line."""
    with open_text(path) as file:
        if path.stat().st_size > DOCUMENT_CHARACTERS:
            raise UserError(f"{path}: is over the limit of 128 MiB for JSON. Save it as .jsonl.")
        text = file.read()
    first, _, rest = text.lstrip().partition("\n")
    if first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{"):
        return None
    return _parsed(text, path, 1)


def _document(path: Path, known: Collection[str], problems: Problems) -> Iterator[Record]:
    if (value := read_document(path)) is None:
        yield from _lines(path, problems)
        return
    if isinstance(value, _Pairs):
        if {"eval", "status"} <= value.keys() and not value.get("samples"):
            raise UserError(f"{path}: {_NO_SAMPLES}")
        lists = (value.get(name) for name in _LISTS)
        value = next((v for v in lists if isinstance(v, list | dict) and v), value)
    if not isinstance(value, _Pairs):
        for number, entry in enumerate(value if isinstance(value, list) else [value], start=1):
            with problems.collect():
                yield _row(f"{path}, entry {number}", entry)
    elif all(isinstance(v, list) and all(isinstance(e, dict) for e in v) for v in value.values()):
        for split, entries in value.pairs:
            for number, entry in enumerate(entries, start=1):
                yield _row(f"{path}, entry {number} of {split[:80]!r}", {"split": split} | entry)
    elif len({plain_key(key) for key in value} & set(known)) > 1:
        if all(isinstance(column, dict) for column in value.values()):
            raise UserError(
                f"{path}: is laid out column by column, as a data frame's to_json() does by "
                'default. Save it with orient="records".'
            )
        yield _row(str(path), value)
    else:
        for key, entry in value.pairs:
            where = f"{path}, entry {key[:80]!r}"
            yield _row(
                where, {"id": key} | (entry if isinstance(entry, dict) else {"answer": entry})
            )
