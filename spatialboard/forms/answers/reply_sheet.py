"""A table of every reply with how it was read, for a researcher to check before submitting."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.tasks import Task
from spatialboard.errors import UserError
from spatialboard.forms.answers.parser import explain, parser_for
from spatialboard.text import never_a_formula

# The mark tells Excel that the text is UTF-8.
_HEADER = "\ufeffid,item_read_as,sample,read_as,rule,reply\r\n"


def check_place(path: Path, inputs: Iterable[Path] = ()) -> None:
    """It may replace an earlier table of its kind, and nothing else."""
    if path.suffix.lower() != ".csv":
        raise UserError(f"{path}: --replies-to writes CSV. Give it a name that ends in .csv.")
    if any(path.resolve().is_relative_to(given.resolve()) for given in inputs):
        raise UserError(f"{path}: is among the predictions. Give --replies-to another place.")
    if path.exists():
        with path.open("rb") as file:
            if file.readline(200) != _HEADER.encode():
                raise UserError(f"{path}: holds something else. Give --replies-to another name.")


def write_replies(path: Path, task: Task, replies: Mapping[int, Sequence[str]]) -> None:
    """A row per sample, and an empty one for an item that is missing."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for position, item in enumerate(task.items):
        samples = replies.get(position, [""])
        vote = parser_for(item, task.spec)(samples)
        for number, reply in enumerate(samples, start=1):
            cells = (item.id, vote, str(number), *explain(item, task.spec, reply), reply)
            writer.writerow(never_a_formula(cell or "") for cell in cells)
    atomic.write(path, (_HEADER + text.getvalue()).encode(errors="replace"))
