"""Which item a prediction's name means, and whether every item has exactly one prediction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.text import composed

T = TypeVar("T")

_IMAGE_SUFFIX = re.compile(r"\.(jpe?g|png|webp|bmp|tiff?|ppm|heic)$", re.IGNORECASE)
_LEADING_ZEROS = re.compile(r"(?<![^/])0+(?=\d)")
# A spreadsheet or a data frame turns the id 7 into 7.0.
_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0+$")
_NUMBER = re.compile(r"\d{1,18}")

Index = dict[str, list[int]]


def _stem(name: str) -> str:
    return _IMAGE_SUFFIX.sub("", composed(name).replace("\\", "/"))


def _unpadded(name: str) -> str:
    return _LEADING_ZEROS.sub("", _WHOLE_NUMBER.sub(r"\1", name))


def path_ends(path: str) -> Iterator[str]:
    """a/b/c, b/c, c."""
    while path:
        yield path
        path = path.partition("/")[2]


def _full_names(item: Item) -> list[str]:
    others = item.attribute("other_names")
    return [
        *map(
            _stem, (item.id, *item.images, *(map(str, others) if isinstance(others, list) else ()))
        )
    ]


def _short_names(item: Item) -> Iterator[str]:
    for name in _full_names(item):
        yield from path_ends(name)
    # A frame of a video is in several groups, so only its group's folder tells them apart.
    for image in item.images[:1]:
        stem = _stem(image).rpartition("/")[2]
        yield from (composed(f"{unit}/{stem}") for unit in (item.split, *unit_names(item)))
    if len(item.images) == 2:
        first, second = (_stem(image).rpartition("/")[2] for image in item.images)
        yield f"{first}_{second}"


def unit_names(item: Item) -> list[str]:
    """What the folder or the stack of an item's group, or else of its scene, may be called."""
    if item.group is None:
        return [] if item.scene is None else [item.scene, f"{item.split}/{item.scene}"]
    return [item.group] if item.scene is None else [f"{item.scene}/{item.group}", item.group]


def units(items: Sequence[Item], positions: Iterable[int]) -> list[list[int]]:
    """The positions by group, or else by scene, each in the order that a stack of maps takes."""
    found: dict[tuple[str, str | None, str | None], list[int]] = {}
    for position in positions:
        item = items[position]
        found.setdefault((item.split, item.scene, item.group), []).append(position)
    for unit in found.values():
        if all(items[position].frame is not None for position in unit):
            unit.sort(key=lambda position: items[position].frame or 0)
    return list(found.values())


class Names:
    """Finds the items of a task, or of one split. Looser spellings are indexed only if needed."""

    def __init__(self, task: Task, split: str | None = None) -> None:
        self.task, self.whole = task, split is None
        self.ids = {i.id: at for at, i in enumerate(task.items) if split in (None, i.split)}

    def _index(self, names: Callable[[Item], Iterable[str]]) -> Index:
        index: Index = {}
        for position in self.ids.values():
            for name in set(names(self.task.items[position])):
                index.setdefault(name, []).append(position)
        return index

    @cached_property
    def _composed(self) -> Index:
        return self._index(lambda item: [composed(item.id)])

    @cached_property
    def _short(self) -> Index:
        return self._index(_short_names)

    @cached_property
    def _without_zeros(self) -> Index:
        return self._index(lambda item: map(_unpadded, _short_names(item)))

    @cached_property
    def _full(self) -> Index:
        return self._index(_full_names)

    @cached_property
    def _images(self) -> Index:
        return self._index(
            lambda item: (t for image in item.images for t in path_ends(_stem(image)))
        )

    def showing(self, image: str) -> Sequence[int]:
        """The items with an image whose path ends most like this one."""
        # An image may be written out in place of its path.
        tails = () if image.startswith("data:") else path_ends(_stem(image))
        return next((self._images[tail] for tail in tails if tail in self._images), ())

    def as_spelled(self, name: str) -> Sequence[int]:
        """The items that have the name as their id, or as the end of their id or image."""
        if (position := self.ids.get(name)) is not None:
            return (position,)
        return self._composed.get(composed(name)) or self._short.get(_stem(name), ())

    def fitting(self, name: str) -> Sequence[int]:
        """The items that the name fits best, if need be without its leading zeros."""
        return self.as_spelled(name) or self._without_zeros.get(_unpadded(_stem(name)), ())

    def within(self, name: str) -> Sequence[int]:
        """The items whose whole id or image path ends a longer path."""
        tails = path_ends(_stem(name).lstrip("/"))
        return next((self._full[tail] for tail in tails if tail in self._full), ())

    def only(self, fitting: Sequence[int], name: str, where: str) -> int:
        if len(fitting) > 1:
            items = [self.task.items[position] for position in fitting]
            splits = dict.fromkeys(item.split for item in items)
            fix = "Name each prediction by its item's whole id."
            if len(splits) == len(items):
                fix = f"Pass a path for each split, as {' '.join(f'{s}=PATH' for s in splits)}."
            raise UserError(
                f"{where}: {name!r} could be any of the items "
                f"{examples(item.id for item in items)}. {fix}"
            )
        return fitting[0]


class Checklist(Generic[T]):
    """Each item's prediction, as the sources are gone through."""

    def __init__(self, task: Task, problems: Problems) -> None:
        self.task, self.problems = task, problems
        self.found: dict[int, T] = {}
        self.places: dict[int, str] = {}
        self.strangers: list[str] = []
        # How many predictions are for items that are not to be read.
        self.set_aside = 0

    def put(self, position: int, where: str, prediction: T) -> None:
        if position in self.found:
            self.problems.add(
                f"{where}: item {self.task.items[position].id!r} is repeated; it is also at "
                f"{self.places[position]}. Keep one."
            )
        else:
            self.found[position], self.places[position] = prediction, where

    def enter(self, names: Names, name: str, where: str, prediction: T) -> None:
        if not (fitting := names.fitting(name) or names.within(name)):
            self.strangers.append(name)
            return
        try:
            self.put(names.only(fitting, name, where), where, prediction)
        except UserError as error:
            self.problems.found.extend(error.problems)

    def narrow(self, fewer: Task, where: str) -> None:
        """From here on, positions are those of a task with only some of the items."""
        now = {old: new for new, old in enumerate(self.task.positions_of(fewer))}
        others = [self.task.items[at].split for at in self.found if at not in now]
        self.found = {now[at]: each for at, each in self.found.items() if at in now}
        self.places = {now[at]: place for at, place in self.places.items() if at in now}
        self.task, self.set_aside = fewer, len(others)
        if others and not self.found:
            self.problems.add(
                f"{where}: has predictions for {examples(dict.fromkeys(others))}, but none for "
                f"{examples(fewer.spec.splits)}, which is scored here. `spatialboard items "
                f"{fewer.id} --split {fewer.spec.splits[0]}` lists its items."
            )

    def _look_shifted(self, absent: list[str]) -> bool:
        """Whether the numbers run on past the items' own, as a count from the wrong start does."""
        numbered = [found for name in self.strangers if (found := _NUMBER.findall(name))]
        if not numbered:
            return False
        names = (name for at in self.found for name in _full_names(self.task.items[at]))
        own = {int(last) for name in names for last in _NUMBER.findall(name)[-1:]}
        if len(self.found) + len(numbered) > len(self.task.items):
            # They are a larger set's, so a shift shows only where it misses that set's end.
            given = own | {int(found[-1]) for found in numbered}
            missed = {int(last) for name in absent for last in _NUMBER.findall(name)[-1:]}
            return missed in ({min(given) - 1}, {max(given) + 1})
        return any(int(n) + step in own for found in numbered for n in found for step in (-1, 1))

    def close(self, where: str, missing: str) -> dict[str, str]:
        """Notes missing items as a mistake, unless they count as wrong. Gives the account."""
        items = self.task.items
        absent = [item.id for at, item in enumerate(items) if at not in self.found]
        strangers = examples(repr(name[:80]) for name in self.strangers)
        if not self.found and not self.problems.found:
            has = f"Its ids are {strangers}, and the" if strangers else "The"
            self.problems.add(
                f"{where}: has no prediction for any item of {self.task.id}. {has} task's ids are "
                f"{examples(map(repr, absent))}. {self.task.how_to_list}"
            )
        elif (
            absent
            and ((shifted := self._look_shifted(absent)) or missing != "wrong")
            and self.found
        ):
            if shifted:
                fix = (
                    f"The task does not have {strangers}, so the ids look shifted, or like row "
                    "numbers, and every prediction may be on the wrong item. Name each by its "
                    "item's id. If the others are right, remove those that the task does not have."
                )
            elif strangers:
                fix = f"The task does not have {strangers}. Correct those ids, or remove them."
            elif self.problems.found:
                fix = "Add them."
            else:
                fix = "Add them, or pass --missing wrong to have them scored as failures."
                fix += self.task.how_to_narrow
            self.problems.add(
                f"{where}: {len(absent):,} of {len(items):,} items are missing: "
                f"{examples(absent, 10)}. {fix}"
            )
        account = {"items": f"{len(self.found):,} of {len(items):,}"}
        if absent:
            account["missing"] = f"{len(absent):,}, scored as failures: {examples(absent)}"
        if self.set_aside:
            account["not read"] = f"{self.set_aside:,} more, whose items are not scored here"
        if strangers:
            account["left out"] = (
                f"{len(self.strangers):,} that the task does not have: {strangers}"
            )
        return account
