"""Which toolkit wrote a table, or else which columns of a plain table hold the id and the reply."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from spatialboard.errors import UserError, examples
from spatialboard.forms.answers.toolkits import TOOLKITS, Toolkit
from spatialboard.forms.options import Reading
from spatialboard.text import plain_key

# The first that a plain table has is taken.
_IDS = ("id", "item_id", "question_id", "custom_id", "pair_id", "index", "image", "filename")
# Beside one of these, `answer` is the truth.
_REPLIES = ("prediction", "pred", "response", "reply", "output", "model_answer", "model_output")
_LIKE_A_REPLY = (
    "pred",
    "respon",
    "output",
    "reply",
    "guess",
    "generat",
    "complet",
    "answer",
    "raw",
)
_LIKE_THE_TRUTH = ("gt", "true", "truth", "correct", "gold", "target", "label", "human")
# The last words of columns that may name an option without being anybody's reply.
_ASIDES = """id index split scene group frame category type question prompt query input hint options
    choices note notes comment comments reason reasoning rationale explanation confidence score time
    seconds latency duration cost tokens seed run trial attempt temperature version path"""
_HARMLESS = {*_ASIDES.split(), *_LIKE_THE_TRUTH}
PLAIN = Toolkit("a plain table", "", marks=(), ids=_IDS, replies=(*_REPLIES, "answer"))


def _spelled(column: str | None) -> list[str]:
    """The user's spelling, with choices[0].text as choices.0.text."""
    return (
        [plain_key(column).replace("[", ".").replace("]", "").replace("..", ".")] if column else []
    )


def _head(path: str) -> str:
    return path.partition(".")[0]


def known_columns(reading: Reading) -> list[str]:
    """Every column that may be read."""
    paths = [path for t in (PLAIN, *TOOLKITS) for path in (*t.ids, *t.replies, *t.marks)]
    chosen = _spelled(reading.id_column) + _spelled(reading.answer_column)
    return [*chosen, *map(_head, chosen + paths)]


def may_hold_replies(name: str) -> bool:
    harmless = name.split("_")[-1] in _HARMLESS or name.startswith(_LIKE_THE_TRUTH)
    return not harmless and name != "answer" and name not in _IDS


def _named_as_replies(columns: Collection[str]) -> list[str]:
    return [c for c in columns if may_hold_replies(c) and any(word in c for word in _LIKE_A_REPLY)]


def _wrote(toolkit: Toolkit, columns: Mapping[str, Any]) -> bool:
    # A path cannot lead into text, so such a column is only a namesake.
    replies = [
        path
        for path in toolkit.replies
        if _head(path) in columns and not ("." in path and isinstance(columns[_head(path)], str))
    ]
    rivals = toolkit.common_names and set(_named_as_replies(columns)) - set(replies)
    return bool(replies) and not rivals and all(mark in columns for mark in toolkit.marks)


def toolkit_of(where: str, columns: Mapping[str, Any], reading: Reading) -> Toolkit:
    """With the columns that the user has named. `columns` has a cell of each, as an example."""
    toolkit = next((each for each in TOOLKITS if _wrote(each, columns)), PLAIN)
    if ids := _spelled(reading.id_column):
        toolkit = replace(toolkit, row_number=None)
    if ids or not toolkit.row_number:
        ids = _present(where, columns, ids or toolkit.ids, "ids", "--id-column")[:1]
    chosen = _spelled(reading.answer_column)
    replies = _present(where, columns, chosen or toolkit.replies, "replies", "--answer-column")
    if toolkit.name == PLAIN.name and not chosen:
        replies = replies[:1]
        if rivals := [name for name in _named_as_replies(columns) if name not in replies]:
            raise in_doubt(where, replies[0], rivals[0])
        # The datasets of VLMEvalKit and MathVista are their logs without the replies.
        if replies == ["answer"] and (ids == ["index"] or "pid" in columns):
            raise in_doubt(where, "answer", "pid" if "pid" in columns else "index")
    return replace(toolkit, ids=tuple(ids or toolkit.ids), replies=tuple(replies))


def in_doubt(where: str, column: str, other: str) -> UserError:
    doubt = "'answer' may be" if column == "answer" else "one may be another tool's guess, or"
    return UserError(
        f"{where}: has the columns {column!r} and {other[:40]!r}, so {doubt} the truth. "
        "Name the one that holds the method's raw replies with --answer-column."
    )


def _present(
    where: str, columns: Collection[str], paths: Sequence[str], what: str, flag: str
) -> list[str]:
    if found := [path for path in paths if path in columns or _head(path) in columns]:
        return found
    usual = "id" if what == "ids" else "answer"
    like = f"such as {usual!r}" if usual in paths else repr(paths[0])
    raise UserError(
        f"{where}: has no column of {what}, {like}. Its columns are "
        f"{examples((repr(name[:40]) for name in columns), 12)}. Name one with {flag}."
    )
