"""Turns a method's replies into one of an item's options. One parser serves all methods."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from pydantic import Field

from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.items import Item
from spatialboard.forms.answers.comparisons import OPPOSED, Comparison
from spatialboard.forms.answers.rules import Rules
from spatialboard.forms.answers.vocabulary import vocabulary

# Short replies recur from item to item and from method to method.
_REMEMBERED_LENGTH, _MOST_REMEMBERED = 32, 256

Pairs = tuple[tuple[str, str], ...]
Synonyms = tuple[tuple[str, tuple[str, ...]], ...]


class _Parser:
    def __init__(
        self, options: Pairs, synonyms: Synonyms, comparison: Comparison, asked: frozenset[str]
    ) -> None:
        self.options, self.synonyms = options, synonyms
        self.comparison, self.asked = comparison, asked
        self.known: dict[str, str | None] = {label: label for label, _ in options}

    @cached_property
    def rules(self) -> Rules:
        found = vocabulary(self.options, dict(self.synonyms), self.asked)
        own = {word for each in found.phrases.values() for phrase, _ in each for word in phrase}
        # Among more than two, "B is farther than A" does not say which is farthest.
        decisive = self.comparison.own - own if len(self.options) == 2 else frozenset()
        opposites = self.comparison.opposites - own
        return Rules(found, replace(self.comparison, own=decisive, opposites=opposites))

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
def _from_question(question: str) -> tuple[Comparison, frozenset[str]]:
    said = frozenset(re.findall(r"[a-z]+", question.lower()))
    sides = [
        (other, one) if one.isdisjoint(said) else (one, other)
        for one, other in OPPOSED
        if one.isdisjoint(said) != other.isdisjoint(said)
    ]
    comparison = Comparison(opposites=frozenset(word for _, other in sides for word in other))
    asked = re.findall(r"\bwhich (?:of the (?:\w+ )?)?(\w+?)s?\b", question.lower())
    if asked and len(sides) == 1:
        comparison = Comparison(*sides[0], said | {"away", "one"})
    return comparison, frozenset(asked)


class AnswerSettings(TaskSpec):
    synonyms: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class QuestionItem(Item):
    """An item that is answered in words."""

    def asks(self, prompt: str) -> tuple[Comparison, frozenset[str]]:
        """What its question compares by, and what it asks "which" of."""
        return _from_question(self.question or prompt)


def parser_for(item: Item, spec: TaskSpec) -> Callable[[Sequence[str]], str | None]:
    """A function from an item's samples to the label that most of them give.

    A tie goes to the earliest, and samples with no answer do not vote. None is no answer.
    """
    assert isinstance(item, QuestionItem) and isinstance(spec, AnswerSettings)
    options, synonyms = tuple(item.choices.items()), tuple(spec.synonyms.items())
    return _shared(options, synonyms, *item.asks(spec.prompt)).vote
