"""Turns a method's replies into one of an item's options. One parser serves all methods."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from pydantic import Field

from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.items import Item
from spatialboard.forms.answers.rules import ReadReply, read
from spatialboard.forms.answers.vocabulary import Vocabulary

ANSWER_FORMAT = "End your reply with 'Final answer:' and one option."
# Short replies recur from item to item and from method to method.
_REMEMBERED_LENGTH, _MOST_REMEMBERED = 80, 256
Options = tuple[tuple[str, str], ...]
Synonyms = tuple[tuple[str, ...], ...]


class AnswerSettings(TaskSpec):
    synonyms: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class QuestionItem(Item):
    """An item that is answered in words."""

    def asks(self, prompt: str) -> str:
        """The question that its replies answer."""
        return self.question or prompt


class _Parser:
    def __init__(self, options: Options, synonyms: Synonyms, question: str, prompt: str) -> None:
        self.vocabulary = cache(lambda: Vocabulary(dict(options), synonyms, question, prompt))
        self.known = {label: ReadReply(label, "label") for label, _ in options}

    def one(self, reply: str) -> ReadReply:
        if (reading := self.known.get(reply := reply.strip())) is None:
            reading = read(reply, self.vocabulary())
            if len(reply) <= _REMEMBERED_LENGTH and len(self.known) < _MOST_REMEMBERED:
                self.known[reply] = reading
        return reading

    def vote(self, samples: Sequence[str]) -> str | None:
        if len(samples) == 1:
            return self.one(samples[0]).label
        votes = Counter(label for label, _ in map(self.one, samples) if label is not None)
        # Of equal counts, `max` keeps the one that was met first.
        return max(votes, key=votes.__getitem__, default=None)


_shared = lru_cache(maxsize=4096)(_Parser)


def _parser(item: Item, spec: TaskSpec) -> _Parser:
    assert isinstance(item, QuestionItem) and isinstance(spec, AnswerSettings)
    synonyms = tuple((name, *others) for name, others in spec.synonyms.items())
    prompt = f"{item.question or spec.prompt}\n{ANSWER_FORMAT}"
    return _shared(tuple(item.choices.items()), synonyms, item.asks(spec.prompt), prompt)


def parser_for(item: Item, spec: TaskSpec) -> Callable[[Sequence[str]], str | None]:
    """A function from an item's samples to the label that most of them give.

    A tie goes to the earliest, and samples with no answer do not vote. None is no answer.
    """
    return _parser(item, spec).vote


def explain(item: Item, spec: TaskSpec, reply: str) -> ReadReply:
    """The label that one reply gives, with the name of the rule that decided it."""
    return _parser(item, spec).one(reply)
