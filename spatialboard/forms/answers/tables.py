"""Tables of replies. Only the id and the reply are taken, so a table's truth is never packed."""

import ast
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from spatialboard.errors import UserError, examples
from spatialboard.forms.answers.columns import (
    ID_COLUMNS,
    REPLY_COLUMNS,
    cell,
    id_column,
    may_hold_replies,
    maybe_the_truth,
    named,
    reply_column,
    reply_in,
    texts_in,
)
from spatialboard.forms.answers.parser import parser_for
from spatialboard.forms.answers.records import read_document, read_records
from spatialboard.forms.folder_listing import TABLE_SUFFIXES, files_in
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.request import Request, Source
from spatialboard.text import plain_key

# UniQA-3D's scripts write a file an item.
REPLY_FILE = "_gpt.json"
# So many rows are kept whole, to see whether another column holds the replies.
_ROWS_LOOKED_AT = 40
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


class Tables:
    """Enters each row's reply on the checklist."""

    def __init__(self, request: Request, found: Checklist[Callable[[], Any]]) -> None:
        self.task, self.found, self.problems = request.task, found, found.problems
        self.id_column = named(request.reading.id_column)
        self.reply_column = named(request.reading.answer_column)
        # Which columns were read, in words.
        self.columns: dict[str, None] = {}

    def enter(self, source: Source) -> None:
        names = Names(self.task, source.split)
        if not source.path.is_dir():
            self._table(source.path, names)
            return
        files = files_in(source.path)
        if single := [file for file in files if file.endswith(REPLY_FILE)]:
            for file in single:
                with self.problems.collect():
                    self._reply_file(source.path / file, file.removesuffix(REPLY_FILE), names)
            return
        tables = [file for file in files if file.lower().endswith(TABLE_SUFFIXES)]
        # lmms-eval writes its scores beside its samples.
        tables = [file for file in tables if "_samples_" in file] or tables
        if len(tables) != 1:
            raise UserError(
                f"{source.path}: should hold one table of answers, or <id>{REPLY_FILE} files, and "
                f"holds {examples(tables or files) or 'nothing'}. Pass the table's own path."
            )
        self._table(source.path / tables[0], names)

    def _reply_file(self, path: Path, name: str, names: Names) -> None:
        if not isinstance(document := read_document(path), dict):
            raise UserError(f"{path}: should be one JSON object, with the reply as `full_answer`.")
        row = {plain_key(key): value for key, value in document.items()}
        column = reply_column(str(path), row, self.reply_column)
        self.columns[f"ids from file names, replies from {column}"] = None
        self.found.enter(names, name, str(path), partial(cell, row, column))

    def _table(self, path: Path, names: Names) -> None:
        known = [*ID_COLUMNS, *REPLY_COLUMNS, *filter(None, (self.id_column, self.reply_column))]
        by_split = {split: Names(self.task, split) for split in self.task.spec.splits}
        # Toolkits keep prompts and encoded images in each row, which need not all be held.
        wanted = {"split", *known, *(column.partition(".")[0] for column in known)}
        rows = [
            (where, {k: v if k in wanted or at < _ROWS_LOOKED_AT else None for k, v in row.items()})
            for at, (where, row) in enumerate(read_records(path, known, self.problems))
        ]
        if not rows:
            return
        # From all rows, lest one that lacks its prediction be read by its truth.
        present = {key: value for _, row in rows for key, value in row.items()}
        ids = id_column(str(path), present, self.id_column)
        replies = reply_column(str(path), present, self.reply_column)
        self.columns[f"ids from {ids}, replies from {replies}"] = None
        given = [reply_in(row, replies) for _, row in rows]
        if all(reply is None for reply in given):
            raise UserError(
                f"{path}: no row has a reply in {replies!r}. Name the column that holds them with "
                "--answer-column, a nested one as in response.text."
            )
        # One list among plain replies is what the model wrote, unless the toolkit keeps samples.
        listed = replies in ("raw_text", "filtered_resps") or all(
            isinstance(_listed(reply), list) for reply in given if reply
        )
        doubted = replies == "answer" and not self.reply_column
        looked_at: list[tuple[int, dict[str, Any]]] = []
        for at, ((where, row), reply) in enumerate(zip(rows, given, strict=True)):
            name = cell(row, ids)
            with self.problems.collect():
                if not isinstance(name, str) or not name.strip():
                    raise UserError(f"{where}: has no text in {ids!r}. Give the row its id.")
                among, split = names, row.get("split")
                if isinstance(split, str) and name.strip() not in names.ids:
                    among = by_split.get(split.strip().lower(), names) if names.whole else names
                self.found.enter(among, name.strip(), where, partial(_reply, reply, listed))
                if doubted and at < _ROWS_LOOKED_AT:
                    # A row that is no item's is still judged by options like its own.
                    looked_at.append(((among.fitting(name.strip()) or (0,))[0], row))
        for column in filter(may_hold_replies, present if looked_at else ()):
            if column != ids and self._reads_as_answers(column, looked_at):
                raise maybe_the_truth(str(path), column)

    def _reads_as_answers(self, column: str, rows: list[tuple[int, dict[str, Any]]]) -> bool:
        answers = 0
        for position, row in rows:
            texts = list(islice(texts_in(_listed(row.get(column))), 16))
            answers += parser_for(self.task.items[position], self.task.spec)(texts) is not None
        return 4 * answers >= len(rows)


def _reply(cell: Any, listed: bool) -> Any:
    return _listed(cell) if listed else cell


def _listed(reply: Any) -> Any:
    """A list of samples that a data frame wrote into one cell."""
    if isinstance(reply, str) and reply.startswith("[") and reply.endswith("]"):
        try:
            value = ast.literal_eval(reply)
            # NumPy writes no commas, and Python would join such texts into one.
            if reply[1] in "'\"":
                return [ast.literal_eval(text) for text in _QUOTED.findall(reply)]
            return value
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            pass
    return reply
