"""Questions that compare options, and replies that answer in their words: "2 is farther"."""

from dataclasses import dataclass
from itertools import dropwhile, islice

from spatialboard.forms.answers.vocabulary import (
    NOUNS,
    Token,
    Vocabulary,
    predicate,
    runs_on,
    words,
)

FAR = words("farther farthest further furthest")
NEAR = words("closer closest nearer nearest")
OPPOSED = (
    (FAR, NEAR),
    (words("larger largest bigger biggest"), words("smaller smallest")),
    (words("taller tallest longer longest"), words("shorter shortest")),
    (words("higher highest"), words("lower lowest")),
    (words("wider widest"), words("narrower narrowest")),
)

_LINKS = words(
    "is appears seems looks lies must to be the one that located positioned much far slightly "
    "clearly definitely likely probably significantly therefore thus"
)
_LEADS = NOUNS | words("the so therefore thus hence and while whereas i think believe")
_DOUBTS = words("if whether unless suppose assume assuming either or cannot can't unclear")
_SECOND_THOUGHTS = _DOUBTS | words("but however wait actually though although yet no wrong instead")
_MOST_MENTIONS = 200


@dataclass(frozen=True)
class Comparison:
    # The question's word, with its like and its opposites. Empty if it compares nothing.
    own: frozenset[str] = frozenset()
    opposites: frozenset[str] = frozenset()
    # What may follow the word: "farther from the camera" answers, and "farther left" does not.
    about: frozenset[str] = frozenset()

    def claimed(self, vocabulary: Vocabulary, tokens: list[Token]) -> str | None:
        """The one option that is plainly said to have the question's word, and not taken back."""
        claims: dict[str | None, int] = {}
        denied: set[str | None] = set()
        mentions = list(islice(vocabulary.mentions(tokens), _MOST_MENTIONS)) if self.own else []
        for found in mentions:
            said = predicate(tokens, found)
            word, *rest = list(dropwhile(_LINKS.__contains__, said)) or [""]
            if word in self.opposites or word in ("not", "isn't"):
                denied.add(found.label)
            elif word in self.own and word != said[0] and self.about.issuperset(rest):
                if _asserted(tokens, found.start):
                    claims.setdefault(found.label, found.end)
                else:
                    # It may be the question again, or a change of mind.
                    claims.clear()
        if len(claims) != 1 or denied & claims.keys() or len(mentions) == _MOST_MENTIONS:
            return None
        ((label, end),) = claims.items()
        unsure = any(token.word in _SECOND_THOUGHTS or "?" in token.gap for token in tokens[end:])
        return None if unsure else label


def _asserted(tokens: list[Token], at: int) -> bool:
    """Whether the token is its clause's subject, in a sentence that supposes nothing."""
    start = at
    while start and runs_on(tokens[start]) and tokens[start - 1].word in _LEADS:
        start -= 1
    if start and runs_on(tokens[start]):
        return False
    for before in range(start, max(start - 40, 0), -1):
        if not set(tokens[before].gap).isdisjoint(".!?\n"):
            break
        if tokens[before - 1].word in _DOUBTS:
            return False
    return True
