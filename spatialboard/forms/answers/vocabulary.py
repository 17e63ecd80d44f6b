"""The words by which a reply can name an item's options, and where a text names one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A number with its sign and decimals, a Chinese or Japanese character, or a word.
_TOKEN = re.compile(
    r"(?:(?<![\w-])-)?\d+(?:\.\d+|,\d{3})*(?![^\W_\u3040-\u9fff])|[\u3040-\u9fff]"
    r"|[^\W_\u3040-\u9fff]+(?:'(?!s\b)[a-z]+)?"
)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_NUMERALS = words(_NUMBERS) | {str(number) for number in range(100)}
_ALWAYS_ALIKE = (
    ("yes", "true"),
    ("no", "false"),
    ("gray", "grey"),
    ("1", "first marker", "first point"),
    ("2", "second marker", "second point"),
    *((str(number), word) for number, word in enumerate(_NUMBERS.split())),
)

# Words that introduce a label, as in "marker 2".
NOUNS = words("option choice letter label labeled labelled marked marker point object number")
# "Image 1" and "view B" are the input, unless the question asks which of them.
INPUTS = words("image view frame photo picture figure step")
# What follows a label, and never an article, a pronoun or a determiner.
_AFTER_A_LABEL = words("is has appears seems looks moves does doesn't isn't because since or")
_AFTER_A = _AFTER_A_LABEL | words("and was as but with would should must moved")
_AFTER_NO = words("because since there it the they i or and as")
_AFTER_A_NUMBER = _AFTER_A | words("lies sits stands than while whereas so on in at to")
_NEW_CLAUSE = words("because since as and but while whereas so than given")
_BEFORE_ONE = NOUNS | words("is only just exactly")


class Token(NamedTuple):
    # In lower case, and a whole number without its ".0".
    word: str
    raw: str
    # What lies between the token before and this one.
    gap: str


class Mention(NamedTuple):
    # None if the words fit several options.
    label: str | None
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    """The text's tokens, and an empty one that holds whatever follows the last."""
    tokens, last = [], 0
    for match in _TOKEN.finditer(text):
        raw = match[0]
        whole, point, decimals = raw.partition(".")
        word = whole if point and not decimals.strip("0") else raw.lower()
        tokens.append(Token(word, raw, text[last : match.start()]))
        last = match.end()
    return [*tokens, Token("", "", text[last:])]


def runs_on(token: Token) -> bool:
    """Whether the token continues the phrase before it, with only spaces between them."""
    return bool(token.word) and not token.gap.strip(" \t")


def has_aside(tokens: list[Token], start: int, end: int) -> bool:
    return any("(" in token.gap for token in tokens[start + 1 : end + 1])


def past_aside(tokens: list[Token], start: int, end: int) -> int:
    """The token after a mention and any words in brackets, as in "marker 1 (red) is"."""
    if has_aside(tokens, start, end):
        ahead = range(end, min(end + 12, len(tokens)))
        return next((at for at in ahead if ")" in tokens[at].gap), end)
    return end


def predicate(tokens: list[Token], found: Mention) -> list[str]:
    """The first words of what a clause says of the option that it starts with."""
    at = past_aside(tokens, found.start, found.end)
    said: list[str] = []
    for token in tokens[at : at + 12]:
        gap = token.gap if said else token.gap.replace(")", "")
        if not token.word or gap.strip(" \t") or token.word in _NEW_CLAUSE:
            break
        said.append(token.word)
    return said


@dataclass(frozen=True)
class Vocabulary:
    # By first word: the phrases that start with it, longest first, each with its label.
    phrases: dict[str, list[tuple[tuple[str, ...], str | None]]]
    # The words of INPUTS that do not introduce an option.
    inputs: frozenset[str]
    # What the options are, if they are things known by number. "2 metres" is then none of them.
    numbered: frozenset[str]

    def phrase_at(self, tokens: list[Token], at: int) -> Mention | None:
        """The longest phrase that starts at the token, whatever its part in the sentence."""
        for phrase, label in self.phrases.get(tokens[at].word, ()):
            if all(w == tokens[min(at + n, len(tokens) - 1)].word for n, w in enumerate(phrase)):
                return Mention(label, at, at + len(phrase))
        return None

    def mention_at(self, tokens: list[Token], at: int, *, stated: bool = False) -> Mention | None:
        """As `phrase_at`, but not an article or the like. `stated`: an answer is expected here."""
        found = self.phrase_at(tokens, at)
        if found is None or found.end > at + 1:
            return found
        token, after = tokens[at], tokens[at + 1]
        before = tokens[at - 1].word if at and runs_on(token) else ""
        if before in self.inputs or (after.gap == "-" and after.word.isalpha()):
            return None
        follows = after.word if runs_on(after) else ""
        if self.numbered and follows and not stated and token.word in _NUMERALS:
            named = tokens[at - 1].word in NOUNS | self.numbered or follows in _AFTER_A_NUMBER
            return found if named and (token.word != "one" or before in _BEFORE_ONE) else None
        if token.word == "no":
            return found if not follows or follows in _AFTER_NO else None
        if token.word == "one":
            counts = before in _BEFORE_ONE or (stated and not before)
            return found if counts and follows != "of" else None
        if len(token.word) == 1 and token.word.isalpha():
            return found if _is_letter(tokens, at, before, follows, stated) else None
        return found

    def mentions(self, tokens: list[Token]) -> Iterator[Mention]:
        end = 0
        for at, token in enumerate(tokens):
            if at >= end and token.word in self.phrases and (found := self.mention_at(tokens, at)):
                end = found.end
                yield found


def _is_letter(tokens: list[Token], at: int, before: str, follows: str, stated: bool) -> bool:
    token, after = tokens[at], tokens[at + 1]
    after_a_letter = len(tokens[at - 1].word) == 1
    # "N/A", and the end of the range "A-J".
    if (token.gap, tokens[at - 1].word) == ("/", "n") or (token.gap == "-" and after_a_letter):
        return False
    if token.raw.islower():
        if token.gap.endswith("(") and after.gap.startswith(")"):
            return True
        # Neither "e.g." nor "the object a chair hides".
        expected = stated or before in NOUNS or (before == "is" and not after.word)
        if not expected or (after.gap == "." and after.word):
            return False
        return token.word not in "ai" or not follows or follows in _AFTER_A_LABEL
    if token.word == "i":
        return not follows or follows in _AFTER_A_LABEL or (before in NOUNS and follows == "moved")
    if token.word == "a" and follows and not before and not (token.gap == ", " and after_a_letter):
        return follows in _AFTER_A
    return True


def vocabulary(
    options: Iterable[tuple[str, str]], synonyms: Mapping[str, Iterable[str]], asked: frozenset[str]
) -> Vocabulary:
    """A label outranks an option's text, which outranks a synonym."""
    listed = list(options)
    groups = [*_ALWAYS_ALIKE, *((name, *others) for name, others in synonyms.items())]
    alike = [{_phrase(name) for name in group} for group in groups]
    labels = [(_phrase(label), label) for label, _ in listed]
    texts = [(_phrase(text), label) for label, text in listed]
    others = [
        (other, label)
        for phrase, label in labels + texts
        for group in alike
        if phrase in group
        for other in group
    ]
    meaning: dict[tuple[str, ...], str | None] = {}
    for rank in (others, texts, labels):
        found: dict[tuple[str, ...], str | None] = {}
        for phrase, label in rank:
            found[phrase] = label if found.get(phrase, label) == label else None
        meaning |= found
    phrases: dict[str, list[tuple[tuple[str, ...], str | None]]] = {}
    for phrase in sorted(filter(None, meaning), key=len, reverse=True):
        phrases.setdefault(phrase[0], []).append((phrase, meaning[phrase]))
    by_number = all(label.isdigit() for label, _ in listed)
    return Vocabulary(phrases, INPUTS - asked, asked if by_number else frozenset())


def _phrase(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokens_of(text)[:-1])
