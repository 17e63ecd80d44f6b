"""From a row's nested fields to the text of its replies."""

import ast
import re
from typing import Any

from spatialboard import limits
from spatialboard.forms.faults import Fault
from spatialboard.text import plain_key

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LIKELIHOOD = re.compile(r"-?\d+\.\d+(e-?\d+)? (True|False)")


def cell(row: Any, path: str, between_parts: str = "") -> Any:
    """A cell by its name, or by a dotted path, which goes into every entry of a list.

    A list is several samples, unless it is the parts of one reply.
    """
    head, _, rest = path.partition(".")
    if not path:
        return row
    if isinstance(row, list):
        if head.isdecimal():
            return cell(dict(enumerate(row)).get(int(head)), rest, between_parts)
        return [cell(entry, path, between_parts) for entry in row if not isinstance(entry, list)]
    if not isinstance(row, dict):
        return None
    if path in row:
        head, rest = path, ""
    value: Any = row.get(head) or next(
        (v for key, v in row.items() if plain_key(key) == head), None
    )
    if rest in ("", "text", "content.text") and _are_parts(head, value):
        return joined(value, between_parts)
    return cell(value, rest, between_parts)


def _are_parts(name: str, value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(part, dict) and (name in ("content", "parts") or "type" in part)
        for part in value or [None]
    )


def joined(parts: list[Any], between: str) -> str:
    """The text of one reply. A thought or a tool call is dropped, and leaves a line break."""
    texts = []
    for part in parts:
        kind, text = cell(part, "type") or "text", cell(part, "text")
        if kind == "message":
            texts.append(f"\n{cell(part, 'content') or ''}\n")
        elif kind in ("text", "output_text") and isinstance(text, str) and not part.get("thought"):
            texts.append(text)
        else:
            texts.append("\n")
    return between.join(texts).strip("\n")


def as_list(reply: Any) -> Any:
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


def leaves(value: Any, nesting: tuple[type, ...] = (list, tuple)) -> list[Any]:
    """Every value in a cell, however it nests."""
    found, waiting = [], [value]
    while waiting:
        if isinstance(entry := waiting.pop(), nesting):
            waiting += reversed(entry.values() if isinstance(entry, dict) else entry)  # type: ignore[call-overload]
        else:
            found.append(entry)
    return found


def samples_in(value: Any) -> list[str]:
    """A reply, or several samples of one, as text. Nothing at all is one empty reply."""
    samples: list[str] = []
    for entry in leaves(value):
        if not isinstance(entry, str | int | float | None):
            raise Fault(
                "the reply should be text, or a list of texts, and is "
                f"{'an object' if isinstance(entry, dict) else type(entry).__name__}. "
                "Name the field with the text, as in --answer-column response.text."
            )
        samples.append("" if entry is None else str(entry))
    if len(samples) > 1 and _LIKELIHOOD.fullmatch(" ".join(samples[:2])):
        raise Fault(
            "holds log-likelihoods, not replies, and does not say which option each is for. Run "
            "the task with `output_type: generate_until`, or save each item's likeliest option."
        )
    if len(samples) > limits.SAMPLES_AN_ITEM:
        raise Fault(
            f"has {len(samples)} samples, over the limit of {limits.SAMPLES_AN_ITEM}. Keep fewer."
        )
    if any(len(text.encode(errors="replace")) > limits.REPLY_BYTES for text in samples):
        raise Fault("a reply is over the limit of 1 MiB. Shorten its reasoning.")
    return samples or [""]
