"""Tables of replies. Only the id and the reply are taken, so a table's truth is never packed."""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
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
    samples_in,
    texts_in,
)
from spatialboard.forms.answers.parser import parser_for
from spatialboard.forms.answers.records import JSON_SUFFIXES, read_document, read_records
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.request import ReadResult, Request, Source
from spatialboard.predictions import Answers
from spatialboard.text import one_line, plain_key

TABLE_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".xlsm")
# UniQA-3D's scripts write a file an item.
REPLY_FILE = "_gpt.json"
# So many rows are kept whole, to see whether another column holds the replies.
_ROWS_LOOKED_AT = 40
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


class _Tables:
    def __init__(self, request: Request, problems: Problems) -> None:
        self.task, self.problems = request.task, problems
        self.roll: Checklist[list[str]] = Checklist(request.task, problems)
        self.id_column = named(request.reading.id_column)
        self.reply_column = named(request.reading.answer_column)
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
        self.roll.enter(names, name, str(path), samples_in(cell(row, column), str(path)))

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
                samples = samples_in(_listed(reply) if listed else reply, where)
                self.roll.enter(among, name.strip(), where, samples)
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


def read_answers(request: Request, sources: Sequence[Source]) -> ReadResult:
    with Problems() as problems:
        tables = _Tables(request, problems)
        for source in sources:
            with problems.collect():
                tables.enter(source)
        where = ", ".join(str(source.path) for source in sources)
        account = tables.roll.close(where, request.reading.missing)
        said = (text.strip() for samples in tables.roll.found.values() for text in samples)
        if not problems.found and not any(said):
            problems.add(
                f"{where}: every reply is empty ({'; '.join(tables.columns)}). If they are in "
                "another column, name it with --answer-column."
            )
    account["columns"] = "; ".join(tables.columns)
    replies = tables.roll.found
    return ReadResult(Answers(replies.items()), account | account_of(request.task, replies))


def account_of(task: Task, replies: Mapping[int, Sequence[str]]) -> dict[str, str]:
    """What the board's parser makes of the replies."""
    given = {at: parser_for(task.items[at], task.spec)(each) for at, each in replies.items()}
    counts = Counter(label for label in given.values() if label is not None)
    shown = (f"{label} ×{count:,}" for label, count in counts.most_common())
    account = {"answers": examples(shown, 6) or "none"}
    if (most := max(map(len, replies.values()), default=0)) > 1:
        account["samples"] = f"up to {most} an item; the majority wins, and a tie goes to the first"
    silent = [at for at, label in given.items() if label is None]
    quoted = (f"\n{task.items[at].id}: {_excerpt(replies[at][0])!r}" for at in silent[:3])
    account["no answer"] = (
        f"{len(silent):,}" + (", scored as wrong:" * bool(silent)) + "".join(quoted)
    )
    return account


def _excerpt(reply: str) -> str:
    return one_line(reply if len(reply) <= 100 else f"{reply[:45]} … {reply[-50:]}")
