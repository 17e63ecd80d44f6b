"""Which columns of a table hold the id and the reply, in the tables that toolkits write."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from spatialboard import limits
from spatialboard.errors import UserError, examples
from spatialboard.forms.answers.vocabulary import words
from spatialboard.forms.faults import Fault
from spatialboard.text import plain_key

OPENAI_REPLY = "response.body.choices.message.content"

# The first that a table has is taken.
ID_COLUMNS = (
    "custom_id", "pair_id", "id", "item_id", "question_id", "doc_id", "index",
    "image", "img", "image_name", "filename", "file_name", "file",
)  # fmt: skip
# Beside any name before it, `answer` is the truth. Those after it may as well be the question.
REPLY_COLUMNS = (
    "raw_text", "filtered_resps", "full_answer", "gpt_answer", OPENAI_REPLY,
    "prediction", "predictions", "pred", "predicted", "predicted_answer", "pred_answer",
    "model_answer", "model_output", "model_response", "response", "responses", "reply", "replies",
    "output", "completion", "generation", "generated_text", "output_text", "response_text",
    "answer", "text", "content", "message", "result",
)  # fmt: skip
_BEFORE_ANSWER = REPLY_COLUMNS[: REPLY_COLUMNS.index("answer")]
# A column named like this may hold the replies, which would make `answer` the truth.
_LIKE_A_REPLY = ("pred", "response", "output", "reply", "guess", "generat", "answer", "raw")
_LIKE_THE_TRUTH = ("gt", "true", "truth", "correct", "gold", "target", "label", "human")
# Columns that may name an option without being anybody's reply.
_ASIDES = words(
    "id index split scene group frame category type question prompt query input hint options "
    "choices note notes comment comments reason reasoning rationale explanation confidence score "
    "time seconds latency duration cost tokens seed run trial attempt temperature version path"
)


def cell(row: Any, column: str) -> Any:
    """A cell by its name, or by a dotted path, which goes into every entry of a list."""
    if isinstance(row, list):
        index, _, rest = column.partition(".")
        if not index.isdecimal():
            return [cell(entry, column) for entry in row if not isinstance(entry, list)]
        row, column = dict(enumerate(row)).get(int(index)), rest
    if not column:
        return row
    if not isinstance(row, dict):
        return None
    if column in row:
        return row[column]
    head, _, rest = column.partition(".")
    return cell(next((v for key, v in row.items() if plain_key(key) == head), None), rest)


def named(column: str | None) -> str | None:
    """The user's spelling, with choices[0].text as choices.0.text."""
    return column and plain_key(column).replace("[", ".").replace("]", "")


def id_column(where: str, row: Collection[str], chosen: str | None) -> str:
    return _first(where, row, [chosen] if chosen else ID_COLUMNS, "ids", "--id-column")


def reply_column(where: str, row: dict[str, Any], chosen: str | None) -> str:
    if chosen:
        return _first(where, row, [chosen], "replies", "--answer-column")
    if "custom_id" in row and isinstance(row.get("response", ""), dict | None):
        return OPENAI_REPLY
    if "question_id" in row and "text" in row and row.keys().isdisjoint(_BEFORE_ANSWER):
        return "text"  # As LLaVA writes.
    known = [column for column in REPLY_COLUMNS if column != OPENAI_REPLY]
    column = _first(where, row, known, "replies", "--answer-column")
    others = [
        name
        for name in row
        if name != "answer"
        and any(word in name for word in _LIKE_A_REPLY)
        and not any(word in name for word in (*_LIKE_THE_TRUTH, "time", "type", "tokens"))
    ]
    if column == "answer" and others:
        raise maybe_the_truth(where, others[0])
    return column


def may_hold_replies(name: str) -> bool:
    """Whether a column beside `answer` has to be judged by what it holds."""
    harmless = _ASIDES.union(_LIKE_THE_TRUTH)
    return (
        name != "answer"
        and name not in ID_COLUMNS
        and name.split("_")[-1] not in harmless
        and not name.startswith(_LIKE_THE_TRUTH)
    )


def maybe_the_truth(where: str, other: str) -> UserError:
    return UserError(
        f"{where}: has the columns 'answer' and {other[:40]!r}, so 'answer' may be the truth. "
        "Name the one that holds the method's replies with --answer-column."
    )


def reply_in(row: dict[str, Any], column: str) -> Any:
    """OpenAI's Responses endpoint lists a message's parts among its reasoning and tool calls."""
    if column != OPENAI_REPLY or not isinstance(output := cell(row, "response.body.output"), list):
        return cell(row, column)
    messages = [entry for entry in output if cell(entry, "type") == "message"]
    return "\n".join(texts_in(cell(messages, "content.text")))


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a cell, however it nests."""
    waiting = [value]
    while waiting:
        if isinstance(entry := waiting.pop(), str):
            yield entry
        elif isinstance(entry, list | dict):
            waiting += reversed(entry.values() if isinstance(entry, dict) else entry)


def _first(where: str, row: Collection[str], columns: Sequence[str], what: str, flag: str) -> str:
    for column in columns:
        if column in row or column.partition(".")[0] in row:
            return column
    like = (
        f"such as {('id' if what == 'ids' else 'answer')!r}"
        if len(columns) > 1
        else repr(columns[0])
    )
    raise UserError(
        f"{where}: has no column of {what}, {like}. Its columns are "
        f"{examples((repr(name[:40]) for name in row), 12)}. Name one with {flag}."
    )


def samples_in(value: Any) -> list[str]:
    """A reply, or several samples of one, as text. Nothing at all is one empty reply."""
    samples: list[str] = []
    waiting = [value]
    while waiting:
        match entry := waiting.pop():
            case str():
                samples.append(entry)
            case list() | tuple():
                waiting += reversed(entry)
            case None:
                samples.append("")
            case bool() | int() | float():
                samples.append(str(entry))
            case _:
                raise Fault(
                    "the reply should be text, or a list of texts, and is "
                    f"{'an object' if isinstance(entry, dict) else type(entry).__name__}. "
                    "Name the field with the text, as in --answer-column response.text."
                )
    if len(samples) > limits.SAMPLES_AN_ITEM:
        raise Fault(
            f"has {len(samples)} samples, over the limit of {limits.SAMPLES_AN_ITEM}. Keep fewer."
        )
    if any(len(text.encode(errors="replace")) > limits.REPLY_BYTES for text in samples):
        raise Fault("a reply is over the limit of 1 MiB. Shorten its reasoning.")
    return samples or [""]
