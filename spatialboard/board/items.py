"""items.jsonl: the public questions of a task."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from spatialboard import limits
from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.records import explain
from spatialboard.errors import Problems, UserError, suggestion
from spatialboard.text import open_text

Pixel = tuple[float, float]
Size = tuple[PositiveInt, PositiveInt]
Intrinsics = tuple[PositiveFloat, PositiveFloat, float, float]

DEPTH_ORDER_OPTIONS = {"1": "", "2": ""}
NEEDED = {
    "choice": ("options",),
    "depth-order": ("width", "height", "points"),
    "distance": ("scene", "width", "height", "points"),
    "dense": ("width", "height"),
    "matching": ("sizes",),
}


def _stays_inside(value: str) -> str:
    # Ids name prediction files, so one must not lead out of the researcher's folder.
    if not value.isprintable() or "\\" in value or {"", ".", ".."} & set(value.split("/")):
        raise ValueError("should be printable text with no '\\', and no empty, '.' or '..' part")
    return value


class Line(BaseModel):
    """A line of items.jsonl or truth.jsonl. Unknown fields are attributes to slice by."""

    model_config = ConfigDict(
        extra="allow",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    id: Annotated[str, AfterValidator(_stays_inside)]

    def attribute(self, name: str) -> Any:
        return self.__dict__.get(name, (self.model_extra or {}).get(name))


L = TypeVar("L", bound=Line)


class Item(Line):
    split: str
    scene: str | None = None
    images: tuple[str, ...] = ()
    question: str | None = None
    group: str | None = None
    frame: int | None = None
    intrinsics: Intrinsics | None = None
    prior: str | None = None
    options: Annotated[dict[str, str], Field(min_length=2)] | None = None
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    points: tuple[Pixel, Pixel] | None = None
    sizes: tuple[Size, Size] | None = None
    queries: Annotated[tuple[Pixel, ...], Field(min_length=1, max_length=5)] | None = None

    @field_validator("options", mode="before")
    @classmethod
    def _bare_labels(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        labels = {str(label): "" for label in value}
        if len(labels) != len(value):
            raise ValueError("a label is listed twice")
        return labels

    @property
    def choices(self) -> dict[str, str]:
        """Label → text (empty for a bare label), for a choice or a depth-order item."""
        return self.options or DEPTH_ORDER_OPTIONS

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height, for the kinds that have them."""
        assert self.width is not None and self.height is not None
        return self.width, self.height


def read_lines(path: Path, record: type[L], problems: Problems) -> Iterator[tuple[str, L]]:
    """The well-formed lines of a JSON Lines file, each with where it stands."""
    seen: set[str] = set()
    with open_text(path) as file:
        for number, text in enumerate(file, start=1):
            if not text.strip():
                continue
            where = f"{path}, line {number}"
            if len(seen) == limits.TASK_ITEMS:
                raise UserError(f"{path}: has over {limits.TASK_ITEMS:,} items. Split the task.")
            try:
                line = record.model_validate_json(text)
            except ValidationError as error:
                problems.found.extend(explain(error, where, record).problems)
                continue
            if line.id in seen:
                problems.add(f"{where}: the id {line.id!r} is repeated. Give each item its own.")
            seen.add(line.id)
            yield where, line


def read_items(path: Path, spec: TaskSpec) -> tuple[Item, ...]:
    items = []
    with Problems() as problems:
        for where, item in read_lines(path, Item, problems):
            if fault := item_fault(item, spec):
                problems.add(f"{where}: item {item.id!r} {fault}")
            items.append(item)
    return tuple(items)


def item_fault(item: Item, spec: TaskSpec) -> str | None:
    """What keeps an item from belonging to the task, if anything does."""
    if item.split not in spec.splits:
        return f"has the unknown split {item.split!r}. {suggestion(item.split, spec.splits)}"
    if missing := [field for field in NEEDED[spec.kind] if getattr(item, field) is None]:
        return f"lacks {', '.join(missing)}, which a {spec.kind} task needs."
    if spec.kind == "choice":
        return None
    sizes = item.sizes or (item.size,)
    if any(width * height > limits.MAP_PIXELS for width, height in sizes):
        return f"is over the limit of {limits.MAP_PIXELS // 10**6} megapixels."
    width, height = sizes[0]
    for x, y in item.points or item.queries or ():
        if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
            return f"marks ({x:g}, {y:g}), outside its {width}×{height} image. Pixels are (x, y)."
    return None


def items_fingerprint(items: Sequence[Item]) -> str:
    """A digest of just what a prediction depends on, whatever the order of the lines.

    Bundles store it, so its recipe is part of their format.
    """
    parts = [
        (i.id, i.width, i.height, i.points, i.sizes, i.queries, _labels_by_text(i))
        for i in sorted(items, key=lambda item: item.id)
    ]
    return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).hexdigest()[:32]


def _labels_by_text(item: Item) -> list[str]:
    """Swapping two options' texts changes this order, and fixing a typo as a rule does not."""
    options = item.options or {}
    return sorted(options, key=lambda label: (options[label].lower(), label))


def json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(r, ensure_ascii=False, allow_nan=False) + "\n" for r in records)
