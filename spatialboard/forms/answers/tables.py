"""Tables of replies. Only the id and the reply are taken, so a table's truth is never packed."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spatialboard.errors import UserError, examples
from spatialboard.forms.answers.cells import as_list, cell, leaves
from spatialboard.forms.answers.columns import (
    in_doubt,
    known_columns,
    may_hold_replies,
    toolkit_of,
)
from spatialboard.forms.answers.parser import parser_for
from spatialboard.forms.answers.records import Record, read_document, read_records
from spatialboard.forms.answers.row_numbers import IMAGES, PROMPT, ids_of_rows
from spatialboard.forms.answers.toolkits import REPLY_FILE, Toolkit
from spatialboard.forms.faults import Fault
from spatialboard.forms.folder_listing import TABLE_SUFFIXES, files_in
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.request import Request, Source
from spatialboard.text import plain_key

# So many rows are kept whole, to see whether another column holds the replies.
_ROWS_LOOKED_AT = 40
_EXCEL_CELL = 32_767


class Tables:
    """Enters each row's reply on the checklist."""

    def __init__(self, request: Request, found: Checklist[Callable[[], Any]]) -> None:
        self.task, self.found, self.problems = request.task, found, found.problems
        self.reading, self.known = request.reading, known_columns(request.reading)
        # Which columns were read, in words.
        self.columns: dict[str, None] = {}

    def enter(self, source: Source) -> None:
        path, names = source.path, Names(self.task, source.split)
        files = files_in(path) if path.is_dir() else []
        if single := [file for file in files if file.endswith(REPLY_FILE)]:
            self._table(path, self._reply_files(path, single), names)
            return
        if path.is_dir():
            tables = [file for file in files if file.lower().endswith(TABLE_SUFFIXES)]
            # lmms-eval writes its scores beside its samples.
            tables = [file for file in tables if "_samples_" in file] or tables
            if len(tables) != 1:
                raise UserError(
                    f"{path}: should hold one table of answers, or <id>{REPLY_FILE} files, and "
                    f"holds {examples(tables or files) or 'nothing'}. Pass the table's own path."
                )
            path /= tables[0]
        self._table(path, read_records(path, self.known, self.problems), names)

    def _reply_files(self, folder: Path, files: list[str]) -> Iterator[Record]:
        for file in files:
            with self.problems.collect():
                if not isinstance(document := read_document(path := folder / file), dict):
                    raise UserError(f"{path}: should be one JSON object, with `full_answer`.")
                row = {plain_key(key): value for key, value in document.items()}
                yield str(path), row | {"id": file.removesuffix(REPLY_FILE)}

    def _table(self, path: Path, records: Iterable[Record], names: Names) -> None:
        # Toolkits keep transcripts and encoded images in each row, which need not all be held.
        wanted = {"split", "error", IMAGES, PROMPT, *self.known}
        rows = [
            (where, {k: v if k in wanted or at < _ROWS_LOOKED_AT else None for k, v in row.items()})
            for at, (where, row) in enumerate(records)
        ]
        if not rows:
            return
        # From all rows, lest one that lacks its prediction be read by its truth.
        columns = {key: None for _, row in rows for key in row}
        columns |= {key: value for _, row in rows for key, value in row.items() if value}
        toolkit = toolkit_of(str(path), columns, self.reading)
        if toolkit.repeats == "epochs":
            rows.sort(key=lambda row: str(row[1].get("epoch")).zfill(9))
        fields = [row for _, row in rows]
        ids, replies = self._ids(path, toolkit, fields, names), self._replies(path, toolkit, fields)
        by_split = {split: Names(self.task, split) for split in self.task.spec.splits}
        entered: dict[tuple[str, Names], list[Any]] = {}
        looked_at: list[tuple[int, dict[str, Any]]] = []
        for (where, row), name, reply in zip(rows, ids, replies, strict=True):
            if not isinstance(name, str) or not (name := name.strip()):
                self.problems.add(f"{where}: has no text in {toolkit.ids[0]!r}. Give it its id.")
                continue
            among, split = names, row.get("split")
            if isinstance(split, str) and name not in names.ids and names.whole:
                among = by_split.get(split.strip().lower(), names)
            samples = entered.get((name, among))
            if samples and toolkit.repeats == "epochs":
                samples.append(reply)
            elif not (samples and toolkit.repeats == "copies" and leaves(samples) == leaves(reply)):
                entered[name, among] = samples = [reply]
                self.found.enter(among, name, where, partial(_uncut, samples, path))
            if len(looked_at) < _ROWS_LOOKED_AT:
                # A row that is no item's is still judged by options like its own.
                looked_at.append(((among.fitting(name) or (0,))[0], row))
        if toolkit.replies == ("answer",) and not self.reading.answer_column:
            for column in filter(may_hold_replies, columns):
                if column not in toolkit.ids and self._reads_as_answers(column, looked_at):
                    raise in_doubt(str(path), "answer", column)

    def _ids(
        self, path: Path, toolkit: Toolkit, rows: list[dict[str, Any]], names: Names
    ) -> list[Any]:
        ids, source = [cell(row, toolkit.ids[0]) for row in rows], toolkit.ids[0]
        numbered = bool(self.reading.numbered)
        if toolkit.row_number and None in ids:
            ids = ids_of_rows(str(path), rows, toolkit.row_number, names, numbered=numbered)
            source = f"{IMAGES} and the order of the items"
        elif numbered:
            raise UserError(f"{path}: has ids in {source!r}. Leave out --numbered.")
        replies = " or ".join(toolkit.replies)
        self.columns[f"{toolkit.name}: ids from {source}, replies from {replies}"] = None
        return ids

    def _replies(self, path: Path, toolkit: Toolkit, rows: list[dict[str, Any]]) -> list[Any]:
        given = [_reply(row, toolkit) for row in rows]
        if self.reading.answer_column and all(reply is None for reply in leaves(given)):
            raise UserError(
                f"{path}: no row has a reply in {toolkit.replies[0]!r}. Name the column that holds "
                "them with --answer-column, a nested one as in response.text."
            )
        # One list among plain replies is what the model wrote.
        if all(isinstance(as_list(reply), list) for reply in given if reply):
            return list(map(as_list, given))
        return given

    def _reads_as_answers(self, column: str, rows: list[tuple[int, dict[str, Any]]]) -> bool:
        answers = 0
        for position, row in rows:
            values = leaves(as_list(row.get(column)), (list, dict))
            texts = [value for value in values if isinstance(value, str)][:16]
            answers += parser_for(self.task.items[position], self.task.spec)(texts) is not None
        return answers > 0 and 4 * answers >= len(rows)


def _reply(row: dict[str, Any], toolkit: Toolkit) -> Any:
    """None for a request that failed."""
    found = (cell(row, path, toolkit.between_parts) for path in toolkit.replies)
    reply = next((value for value in found if value is not None), None)
    if toolkit.error_column and row.get(toolkit.error_column):
        return None
    return None if toolkit.error_text and toolkit.error_text in str(reply) else reply


def _uncut(samples: list[Any], path: Path) -> list[Any]:
    if path.suffix.lower().startswith(".xls") and len(str(samples[0])) >= _EXCEL_CELL:
        raise Fault(
            f"the reply is cut off, because a cell of a workbook holds {_EXCEL_CELL:,} characters. "
            "Save the replies as TSV (in VLMEvalKit, with PRED_FORMAT=tsv), or empty this cell."
        )
    return samples
