"""Every name and every choice of a mint comes from one secret seed."""

import hmac
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.random import Generator

T = TypeVar("T")

# Letters alone, and no vowels: a spreadsheet reads no such name as a number, a date or a word.
ALPHABET = "bcdfghjkmnpqrstvwxz"
NAME_LENGTH = 12


@dataclass(frozen=True)
class SecretSeed:
    seed: bytes = field(repr=False)

    def _number(self, *purpose: object) -> int:
        return int.from_bytes(hmac.digest(self.seed, json.dumps(purpose).encode(), "sha256"))

    def name(self, *purpose: object) -> str:
        """A public name that says nothing of what it names."""
        number, base = self._number("name", *purpose), len(ALPHABET)
        return "".join(ALPHABET[number // base**place % base] for place in range(NAME_LENGTH))

    def random(self, *purpose: object) -> Generator:
        """A separate stream for each purpose, so that published choices reveal no others."""
        return np.random.default_rng(self._number("stream", *purpose))


def shuffled(things: Iterable[T], random: Generator) -> list[T]:
    listed = list(things)
    return [listed[at] for at in random.permutation(len(listed))]


def grouped(things: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return list(groups.values())


def balanced_draw(choices: Sequence[T], count: int, random: Generator) -> list[T]:
    """`count` values in random order. Each choice occurs equally often, to within one."""
    order = shuffled(choices, random)
    return shuffled((order[at % len(order)] for at in range(count)), random)


def in_equal_numbers(
    things: Sequence[T], key: Callable[[T], Hashable], kinds: int, random: Generator
) -> list[T]:
    """Equally many things of each kind, taking turns. Empty unless all `kinds` kinds occur."""
    groups = grouped(shuffled(things, random), key)
    return [thing for row in zip(*groups, strict=False) for thing in row if len(row) == kinds]


def with_flips(
    things: Iterable[T], key: Callable[[T], Hashable], share: float, random: Generator
) -> Iterator[tuple[T, bool]]:
    """Each thing, and whether it goes to the flipped split. On average, `share` of a group do."""
    for group in grouped(things, key):
        count = int(len(group) * share + random.random())
        flips = shuffled((at < count for at in range(len(group))), random)
        yield from zip(group, flips, strict=True)
