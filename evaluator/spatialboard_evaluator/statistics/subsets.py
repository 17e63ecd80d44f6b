"""The sets of items that get a score of their own: each split, and each slice of a split."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.benchmarks import Slice
from spatialboard.errors import UserError
from spatialboard.metrics.pooling import Scenes
from spatialboard_evaluator.truth import Truth

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Subset:
    split: str
    # Empty for the whole split, else "slice=level".
    slice: str
    # Items, in order of unit and then of id. In a list slice an item stands once an entry.
    positions: Positions
    # The unit (scene, else item) of every item of the task.
    unit_of: Positions

    @cached_property
    def scenes(self) -> Scenes:
        units = self.unit_of[self.positions]
        starts = np.flatnonzero(np.diff(units, prepend=-1))
        return Scenes(starts, np.diff(starts, append=len(units)))

    @cached_property
    def items(self) -> Positions:
        return np.unique(self.positions)

    @property
    def independent(self) -> bool:
        return len(self.scenes.starts) == len(self.positions)

    @cached_property
    def seed(self) -> int:
        """Groups over the same units share their draws, so that they can be compared in pairs."""
        units = self.unit_of[self.positions[self.scenes.starts]].astype("<i8")
        return int.from_bytes(hashlib.sha256(units.tobytes()).digest()[:8], "little")

    def units_in(self, items: NDArray[Any]) -> int:
        return len(np.unique(self.unit_of[items]))

    def within(self, covered: NDArray[np.bool_]) -> "Subset":
        kept = covered[self.positions]
        return (
            self
            if kept.all()
            else Subset(self.split, self.slice, self.positions[kept], self.unit_of)
        )


@lru_cache(maxsize=4)
def make_subsets(truth: Truth) -> list[Subset]:
    """Each split that has items, followed by its slices' levels in their order."""
    task, items = truth.task, truth.task.items
    names = [("scene", i.scene) if i.scene is not None else ("item", i.id) for i in items]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    unit_of = np.array([numbers[name] for name in names], np.intp)
    ordered = np.array(task.by_id)[np.argsort(unit_of[task.by_id], kind="stable")].tolist()
    levels = {name: _levels(truth, name, spec) for name, spec in task.spec.slices.items()}
    subsets = []
    for split in task.spec.splits:
        members = [position for position in ordered if items[position].split == split]
        if members:
            subsets.append(Subset(split, "", np.array(members), unit_of))
        for name, of_item in levels.items():
            found = defaultdict(list)
            for position in members:
                for level in of_item[position]:
                    found[level].append(position)
            for level in _in_order(list(found), task.spec.slices[name]):
                subsets.append(Subset(split, f"{name}={level}", np.array(found[level]), unit_of))
    return subsets


def _levels(truth: Truth, name: str, spec: Slice) -> list[list[str]]:
    """The levels that each item counts under. An item without the field counts under none."""
    where = f"{truth.task.benchmark.folder / 'benchmark.yml'}: slice {name!r} of {truth.task.id}"
    bin_names = spec.bin_names

    def named(value: Any) -> Iterator[str]:
        for entry in value if isinstance(value, list | tuple) else [value]:
            if entry is None or entry == "":
                continue
            if not spec.bins:
                text = _text(entry)
                yield spec.labels.get(text, spec.other or text)
                continue
            try:
                place = bisect_right(spec.bins, float(entry)) - 1
            except (TypeError, ValueError):
                raise UserError(f"{where} has bins, but some values are not numbers.") from None
            yield bin_names[min(max(place, 0), len(bin_names) - 1)]

    levels = [list(named(value)) for value in truth.attribute(spec.field or name)]
    if len({level for of_item in levels for level in of_item}) > limits.SLICE_LEVELS:
        raise UserError(f"{where} has over {limits.SLICE_LEVELS} levels. Give it bins or labels.")
    return levels


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _in_order(levels: list[str], spec: Slice) -> list[str]:
    """As `order` lists them, else as the bins or labels do, else by number or by name."""
    ordered = [spec.labels.get(entry, entry) for entry in spec.order]
    stated = [*ordered, *(spec.bin_names if spec.bins else spec.labels.values())]

    def key(level: str) -> tuple[int, float, str]:
        number = float(level) if level.removeprefix("-").replace(".", "", 1).isdecimal() else np.inf
        return stated.index(level) if level in stated else len(stated), number, level

    return sorted(levels, key=key)
