"""What `items` prints."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from typing import Any

from spatialboard.packing.inputs import Input
from spatialboard.text import never_a_formula, one_line


def _records(items: Sequence[Input]) -> list[dict[str, Any]]:
    return [{k: v for k, v in vars(item).items() if v is not None and v != ()} for item in items]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _columns(records: list[dict[str, Any]]) -> list[str]:
    present = {name for record in records for name in record}
    return [name for name in Input.__annotations__ if name in present]


def _readable(name: str, value: Any) -> str:
    if isinstance(value, dict):
        return " | ".join(f"{label}: {text}" if text else label for label, text in value.items())
    if name in ("points", "queries", "sizes"):
        return " ".join(f"({x:g}, {y:g})" for x, y in value)
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def to_text(items: Sequence[Input]) -> str:
    """A line an item, in aligned columns. A prompt that all share is said once."""
    records = _records(items)
    columns, prompts = _columns(records), {item.prompt for item in items}
    above = ""
    if len(prompts) == 1 and (prompt := prompts.pop()):
        above = f"Prompt: {one_line(prompt)}\n\n"
        columns.remove("prompt")
    rows = [
        [one_line(_readable(name, record[name])) if name in record else "" for name in columns]
        for record in records
    ]
    widths = [min(max(map(len, cells)), 80) for cells in zip(columns, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in (columns, *rows))
    return above + "".join(f"{line}\n" for line in lines)


def to_csv(items: Sequence[Input]) -> str:
    """Cells that hold several values are JSON."""
    records, out = _records(items), io.StringIO()
    writer = csv.DictWriter(out, _columns(records), lineterminator="\n")
    writer.writeheader()
    for record in records:
        cells = {k: _json(v) if isinstance(v, tuple | dict) else str(v) for k, v in record.items()}
        writer.writerow({name: never_a_formula(text) for name, text in cells.items()})
    return out.getvalue()


LISTINGS: dict[str, Callable[[Sequence[Input]], str]] = {
    "text": to_text,
    "csv": to_csv,
    "json": lambda items: "[\n" + ",\n".join(map(_json, _records(items))) + "\n]\n",
    "jsonl": lambda items: "".join(f"{_json(record)}\n" for record in _records(items)),
}
