"""results/B/T/TRACK.json: all that is public about the scores on one track."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, ValidationError

from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, Format, Record, explain
from spatialboard.bundles.refusals import Reason
from spatialboard.errors import UserError

Source = Literal["scored", "reference", "reported"]

S = TypeVar("S", bound=BaseModel)

REFERENCE_NAMES = {
    "human": "Humans",
    "chance": "Chance",
    "sensor": "Raw sensor",
    "constant": "Constant guess",
}

# What each analysis holds, as Findings.
ANALYSES = {
    "robustness": "The headline metric on `split` against the split `against`: its drop if it is "
    "a share, else its ratio.",
    "head_to_head": "The ranking and headline metrics of `method` less those of the method "
    "`against`, which is placed no higher. For the first 30 of a split.",
    "reference_gap": "A metric of `method` less that of the reference `against`, on the items "
    "that the reference covers.",
    "agreement": "How alike `method` and the method `against` err. For the first 30 of a split.",
    "architecture": "Mean agreement with the humans of the methods whose architecture is "
    "`method`; `n` counts methods.",
    "true_intrinsics": "The metrics of the same bundle with the true intrinsics swapped in.",
    "true_intrinsics_change": "Those metrics less the method's own.",
    "sampling": "The metrics of the same bundle under the sampling mode `against`.",
    "all_splits": "A reported figure over all of a task's splits together.",
}


class Cell(NamedTuple):
    split: str
    # Empty for the whole split, else "slice=level".
    slice: str
    method: str
    source: Source
    metric: str
    value: float
    low: float | None
    high: float | None
    n: int | None


class Finding(NamedTuple):
    split: str
    method: str
    source: Source
    against: str
    metric: str
    value: float
    low: float | None
    high: float | None
    n: int | None


class BundleState(Record):
    state: Literal["scored", "waiting", "refused"]
    reason: Reason | None = None
    owner: str | None = None
    sha256: str | None = None


class Results(Record):
    format: Format = FORMAT
    task: str
    track: str
    # A digest of each thing that the scores depend on. See fingerprints.py.
    fingerprints: dict[str, str] = Field(default_factory=dict)
    bundles: dict[str, BundleState] = Field(default_factory=dict)
    # The split and slice of what may not be published: "" for the whole split, "slice=level"
    # for a level, and the slice's name alone for levels too small even to be named.
    withheld: list[tuple[str, str]] = Field(default_factory=list)
    cells: list[Cell] = Field(default_factory=list)
    analyses: dict[str, list[Finding]] = Field(default_factory=dict)


def results_file(board: Board, task: str, track: str) -> Path:
    return board.results / task / f"{track}.json"


def read_results(board: Board, task: str, track: str) -> Results | None:
    return read_stored(results_file(board, task, track), Results)


def read_stored(path: Path, record: type[S]) -> S | None:
    if not path.exists():
        return None
    try:
        return record.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = explain(error, str(path), record).problems[0]
        raise UserError(f"{first} Only `score` writes this file; restore it from git.") from None


def stored_text(record: BaseModel) -> str:
    """JSON with a cell a line, so that a diff shows which scores moved."""
    return _spread(record, 0) + "\n"


_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def _spread(value: Any, depth: int) -> str:
    if isinstance(value, BaseModel):
        value = {name: entry for name, entry in value if entry is not None}
    nested = (list, Mapping, BaseModel)
    if isinstance(value, Mapping) and any(isinstance(v, nested) for v in value.values()):
        parts = [f"{_compact(key)}: {_spread(entry, depth + 1)}" for key, entry in value.items()]
    elif isinstance(value, list) and value and not isinstance(value[0], str):
        parts = [_compact(e) if isinstance(e, tuple) else _spread(e, depth + 1) for e in value]
    else:
        return _compact(value)
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    indent = "\n" + " " * (depth + 1)
    return f"{opening}{indent}{(',' + indent).join(parts)}{indent[:-1]}{closing}"
