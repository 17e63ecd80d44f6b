"""Turns a method's replies into one of an item's options. One parser serves all methods."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from spatialboard.answers.rules import Rules
from spatialboard.answers.vocabulary import vocabulary, words
from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.items import Item

_NEAR = words("closer closest nearer nearest")
_OPPOSED = (
    (words("farther farthest further furthest"), _NEAR),
    (words("larger largest bigger biggest"), words("smaller smallest")),
    (words("taller tallest longer longest"), words("shorter shortest")),
    (words("higher highest"), words("lower lowest")),
    (words("wider widest"), words("narrower narrowest")),
)
# Short replies recur from item to item and from method to method.
_REMEMBERED_LENGTH, _MOST_REMEMBERED = 32, 256

Pairs = tuple[tuple[str, str], ...]
Synonyms = tuple[tuple[str, tuple[str, ...]], ...]


class _Parser:
    def __init__(
        self, options: Pairs, synonyms: Synonyms, opposites: frozenset[str], asked: frozenset[str]
    ) -> None:
        self.options, self.synonyms = options, synonyms
        self.opposites, self.asked = opposites, asked
        self.known: dict[str, str | None] = {label: label for label, _ in options}

    @cached_property
    def rules(self) -> Rules:
        found = vocabulary(self.options, dict(self.synonyms), self.asked)
        own = {word for each in found.phrases.values() for phrase, _ in each for word in phrase}
        return Rules(found, self.opposites - own)

    def one(self, reply: str) -> str | None:
        if (bare := reply.strip()) in self.known:
            return self.known[bare]
        label = self.rules.answer(bare)
        if len(bare) <= _REMEMBERED_LENGTH and len(self.known) < _MOST_REMEMBERED:
            self.known[bare] = label
        return label

    def vote(self, samples: Sequence[str]) -> str | None:
        if len(samples) == 1:
            return self.known.get(samples[0]) or self.one(samples[0])
        votes = Counter(label for label in map(self.one, samples) if label is not None)
        # Of equal counts, `max` keeps the one that was met first.
        return max(votes, key=votes.__getitem__, default=None)


_shared = lru_cache(maxsize=4096)(_Parser)


@lru_cache(maxsize=4096)
def _from_question(question: str) -> tuple[frozenset[str], frozenset[str]]:
    """The opposites of its words, and what it asks "which" of."""
    said = re.findall(r"[a-z]+", question.lower())
    opposites: frozenset[str] = frozenset()
    for one, other in _OPPOSED:
        if one.isdisjoint(said) != other.isdisjoint(said):
            opposites |= one if one.isdisjoint(said) else other
    asked = re.findall(r"\bwhich (?:of the (?:\w+ )?)?(\w+?)s?\b", question.lower())
    return opposites, frozenset(asked)


def parser_for(item: Item, spec: TaskSpec) -> Callable[[Sequence[str]], str | None]:
    """A function from an item's samples to the label that most of them give.

    A tie goes to the earliest, and samples with no answer do not vote. None is no answer.
    """
    opposites, asked = _from_question(item.question or spec.prompt)
    if spec.kind == "depth-order":
        # Its answer is the farther point, even where the task states no question.
        opposites = _NEAR
    return _shared(tuple(item.choices.items()), tuple(spec.synonyms.items()), opposites, asked).vote
