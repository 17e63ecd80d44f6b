"""The rules by which one reply gives an option, or none. They never guess.

Every step passes over the text a bounded number of times, so a reply's length cannot be abused.
"""

import re
from collections import deque
from dataclasses import dataclass
from enum import Enum
from itertools import islice

from spatialboard.forms.answers.comparisons import Comparison
from spatialboard.forms.answers.vocabulary import (
    NOUNS,
    Mention,
    Token,
    Vocabulary,
    has_aside,
    past_aside,
    predicate,
    runs_on,
    tokens_of,
    words,
)

_PLAIN = {0x2019: "'", 0x2212: "-", 0x3002: ".", 0xA0: " ", 0x0D: "\n"} | {
    wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)
}
_THINK = re.compile(r"[<\[](/?)think(?:ing)?[>\]]", re.IGNORECASE)
_MARKUP = re.compile(
    r"\x1b\[[\d;]{0,20}m|\\(?!boxed)[A-Za-z]+|<\|\w{1,30}\|>|</?(?:b|strong|em|p|s)>|[*`$]"
)
_CUE = re.compile(
    r"(?P<closed><answer>|\\boxed\s{0,3}\{|[\"'](?:final[_ ]?)?answer[\"']\s{0,9}:)"
    r"|(?P<label>(?<![a-z])(?:answer|(?:correct|best|final) (?:option|choice))"
    r"_{0,2} {0,3}(?:[:=]|[-–—] )|final answer {0,3}(?=\n)"
    r"|(?<![^\n])[# ]{0,9}answer {0,3}(?=\n)|答案[是为]?:?)"
    r"|(?P<verb>\b(?:answer(?: to (?:the|this|your) question| here)?"
    r"|(?:correct|best|right|final) (?:option|choice))"
    r" (?:is|(?:would|should|must|will|seems to|appears to) be)\b|\bfinal answer(?= (?-i:[A-Z\d(]))"
    r"|\bI(?: will| would|'ll|'d)? (?:choose|pick|select|go with)\b)"
    r"|(?P<after>\b\w{1,20}\)? is (?:the|my) (?:correct |right |final |best )?answer\b(?! ?:))",
    re.IGNORECASE,
)
_CLOSED_VALUE = re.compile(r"\s*(?:\"([^\"]*)\"|'([^']*)'|\[([^\]]*)\]|([^,}\n]*))")
_DOUBTED = re.compile(r"\b(?:if|whether|unless|wrong|incorrect|not)\b[a-z ]{0,16}$", re.IGNORECASE)
# "The second best option is C" does not take back an answer.
_RUNNER_UP = re.compile(
    r"\b(?:second|2nd|third|next|another|other|alternat\w+|tempting|naive|initial|previous|earlier"
    r"|less|least|(?<!only )(?<!best )(?<!most )(?:possible|plausible))"
    r"[ -](?:(?:best|most|likely|possible|plausible|good|reasonable)[ -]){0,2}$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"\n|[.!?](?:\s|$)")
_REFUSAL = re.compile(
    r"\b(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to)"
    r" (?:\w{1,20} )?(?:tell|determine|determined|say|answer|see|decide|identify|help|assist)\b"
    r"|\b(?:not sure|don't know|do not know|unclear|none of)\b",
    re.IGNORECASE,
)

# A model that is caught in a loop fills its whole allowance. These keep such a reply cheap.
_MOST_CUES = 200
_MOST_MENTIONS = 1000
_PASSAGE = 4000

_FILLERS = NOUNS | words(
    "the a an is it i think believe clearly probably definitely likely most therefore thus "
    "obviously certainly actually indeed simply then still also of course exactly to be"
)
_NEGATIONS = words("not no isn't aren't wasn't neither nor never except than")
_BELIED = (("is", "not"), ("isn't",), ("is", "wrong"), ("is", "incorrect"), ("cannot", "be"))
# Where the odd one out is asked for, "B does not fit" picks B.
_FITTING = words("consistent in where aligned align match fit belong")
_NO_OPTION = words("none neither both either unknown null")


class Said(Enum):
    """What a passage holds, if not an option."""

    NOTHING = 1
    # Several options, a denial, or something that is no option.
    NO_ANSWER = 2


@dataclass(frozen=True)
class Rules:
    vocabulary: Vocabulary
    comparison: Comparison

    def answer(self, reply: str) -> str | None:
        text = _without_thoughts(reply)
        text = _MARKUP.sub("", text if text.isascii() else text.translate(_PLAIN)).strip()
        denied: set[str | None] = set()
        said: str | Said | None = self._stated(text, denied)
        if said is Said.NOTHING:
            start = tokens_of(text[:_PASSAGE])
            if not (said := self._opening(start)):
                tokens = start if len(text) <= _PASSAGE else tokens_of(text)
                claimed = self.comparison.claimed(self.vocabulary, tokens)
                said = claimed or self._only_named(text, tokens)
        return said if isinstance(said, str) and said not in denied else None

    def _stated(self, text: str, denied: set[str | None]) -> str | Said:
        """The last explicit statement. Each is read only as far as the next."""
        end = len(text)
        # The prose in a JSON object's other fields is no statement.
        in_json = (
            text.startswith(("{", "json")) and text.endswith("}") and 'answer"' in text.lower()
        )
        for cue in reversed(deque(_CUE.finditer(text), _MOST_CUES)):
            passage, end = text[cue.end() : end].lstrip()[:_PASSAGE], cue.start()
            before = text[max(end - 30, 0) : end]
            if cue["closed"]:
                said = self._enclosed(cue["closed"], passage)
            elif (
                in_json
                or _DOUBTED.search(before)
                or (not cue["after"] and _RUNNER_UP.search(before))
            ):
                continue
            elif cue["after"]:
                either = before.rstrip(" (").endswith((" or", " nor", " and", "/"))
                said = (not either and self._just(tokens_of(cue[0].split()[0]))) or Said.NOTHING
            else:
                described = bool(cue["label"]) or passage.startswith("the ")
                said = self._following(passage, denied, freely=described)
            if said is not Said.NOTHING:
                return said
        return Said.NOTHING

    def _enclosed(self, opener: str, passage: str) -> str | Said:
        if opener.startswith("\\"):
            depth = 1
            for brace in re.finditer(r"[{}]", passage):
                if not (depth := depth + (1 if brace[0] == "{" else -1)):
                    return self._just(tokens_of(passage[: brace.start()])) or Said.NO_ANSWER
            return Said.NO_ANSWER
        if opener.startswith("<"):
            value = passage.partition("</")[0]
        else:
            match = _CLOSED_VALUE.match(passage)
            value = match[match.lastindex or 0] if match else ""
        tokens = tokens_of(value)
        said = self._opening(tokens) or self._following(value, set(), freely=True)
        return said if isinstance(said, str) else Said.NO_ANSWER

    def _following(self, passage: str, denied: set[str | None], *, freely: bool) -> str | Said:
        """The option that opens a passage; or, `freely`, the only one in its first sentence."""
        sentence = _SENTENCE_END.split(passage.lstrip(" \n\t:"), maxsplit=1)[0]
        tokens, negated = tokens_of(sentence), False
        for at, token in enumerate(tokens):
            if found := self.vocabulary.mention_at(tokens, at, stated=True):
                if negated:
                    denied.add(found.label)
                    return Said.NOTHING
                return (self._stands(tokens, found) and found.label) or Said.NO_ANSWER
            if token.word == "not":
                negated = True
            elif token.word not in _FILLERS or not tokens[at + 1].word:
                break
        lone = (len(token.raw) == 1 and token.raw.isupper()) or token.word.lstrip("-")[:1].isdigit()
        if token.word in _NO_OPTION or _REFUSAL.search(sentence):
            return Said.NO_ANSWER
        if lone and not runs_on(tokens[at + 1]):
            return Said.NO_ANSWER
        if freely and next(self.vocabulary.mentions(tokens), None):
            return self._only_named(sentence, tokens) or Said.NO_ANSWER
        return Said.NOTHING

    def _stands(self, tokens: list[Token], found: Mention) -> bool:
        """Whether an option is not taken back at once, or offered with another."""
        at = found.end
        # The label may be followed by its own text.
        if (again := self.vocabulary.phrase_at(tokens, at)) and again.label == found.label:
            at = again.end
        said = predicate(tokens, found._replace(end=at))
        if _belied(tokens, at) or self.comparison.opposites.intersection(said):
            return False
        # As in "Answer: marker 1 is on the road, and marker 2 is farther".
        if said and self.comparison.claimed(self.vocabulary, tokens) not in (None, found.label):
            return False
        joint = tokens[at].word if tokens[at].word in ("or", "and") else ""
        start = at + bool(joint)
        for other in range(start, min(start + 3, len(tokens))):
            if rival := self.vocabulary.mention_at(tokens, other, stated=other == start):
                # "B, and C is fixed" starts a new clause, and "1 cube" is a count.
                new_clause = joint != "or" and runs_on(tokens[rival.end])
                counted = (
                    tokens[found.start].word.isdigit() and not joint and runs_on(tokens[other])
                )
                return rival.label == found.label or new_clause or counted
            if not joint or tokens[other].word not in _FILLERS | {"maybe", "perhaps", "possibly"}:
                break
        return True

    def _leading(self, tokens: list[Token], at: int = 0) -> Mention | None:
        """The option at the very start, as in "option B" or "B: its text"."""
        for start in range(at, min(at + 3, len(tokens))):
            if found := self.vocabulary.phrase_at(tokens, start):
                again = self.vocabulary.phrase_at(tokens, found.end)
                if again and again.label == found.label and "\n" not in tokens[found.end].gap:
                    return found._replace(end=again.end)
                return found
            if tokens[start].word not in NOUNS | {"the"}:
                break
        return None

    def _just(self, tokens: list[Token]) -> str | None:
        found = self._leading(tokens)
        return found.label if found and found.end == len(tokens) - 1 else None

    def _opening(self, tokens: list[Token]) -> str | None:
        """An option that is the whole text, or its first line, sentence or clause."""
        if (found := self._leading(tokens)) is None:
            return None
        # In "marker 1 (red) is on the car", the option is only a sentence's subject.
        if has_aside(tokens, found.start, found.end) and predicate(tokens, found):
            return None
        after = tokens[found.end]
        mark = after.gap.strip(" \t\"'_]")
        if not after.word or ("\n" in mark and ":" not in mark and not found.start):
            return found.label
        ends = _SENTENCE_END.search(after.gap) is not None
        pauses = mark[:1] in tuple(":)(–—") or after.gap.startswith(" - ")
        explains = mark == "," and (
            after.word in ("because", "since", "as") or tokens[found.start].word in ("yes", "no")
        )
        if not (ends or pauses or explains) or self._is_a_list(tokens, found):
            return None
        # "1." may number a step, "A:" may stand for "Answer:", and "Object B:" may be a heading.
        opener = tokens[0].word + mark[:1] if found.end == 1 and "\n" not in mark else ""
        closing = tokens[past_aside(tokens, found.start, found.end)].gap
        heads = found.start and not (ends or explains or _SENTENCE_END.search(closing))
        doubtful = opener in ("1.", "1)", "a:") or heads
        if doubtful and self._goes_on(tokens, found):
            return None
        if ends:
            # "A. move right", where that is B's text, contradicts itself.
            rival = self.vocabulary.phrase_at(tokens, found.end)
            return None if rival and rival.end > rival.start + 1 else found.label
        return found.label if explains or self._stands(tokens, found) else None

    def _goes_on(self, tokens: list[Token], first: Mention) -> bool:
        """Whether another option is named, and not just to rule it out."""
        return any(
            other.label != first.label
            and not _negated(tokens, other.start)
            and not self.comparison.opposites.intersection(predicate(tokens, other))
            for other in self.vocabulary.mentions(tokens)
        )

    def _is_a_list(self, tokens: list[Token], first: Mention) -> bool:
        """Whether the text goes through the options, or through numbered steps."""
        mark = tokens[first.end].gap.lstrip(" ")[:1]
        for at in range(first.end, len(tokens) - 1):
            if "\n" in tokens[at].gap or (mark in ":)(" and not runs_on(tokens[at])):
                other = self._leading(tokens, at)
                alike = other is not None and tokens[other.end].gap.lstrip(" ")[:1] == mark
                if other and alike and other.label != first.label:
                    return True
        return False

    def _only_named(self, text: str, tokens: list[Token]) -> str | None:
        named = list(islice(self.vocabulary.mentions(tokens), _MOST_MENTIONS))
        if len({mention.label for mention in named}) != 1 or len(named) == _MOST_MENTIONS:
            return None
        if any(token.word in self.comparison.opposites for token in tokens):
            return None
        if any(
            _negated(tokens, m.start) or _belied(tokens, m.end) or _denies(tokens, m) for m in named
        ):
            return None
        refusal = _REFUSAL.search(text)
        if refusal and not re.search(r"\b(?:but|[Hh]owever)\b", text[refusal.end() :]):
            return None
        return named[0].label


def _negated(tokens: list[Token], at: int) -> bool:
    for before in range(at - 1, max(at - 6, -1), -1):
        word = tokens[before].word
        if tokens[before + 1].gap.strip(" (\"'") or word not in _FILLERS | _NEGATIONS:
            return word.endswith("n't") and runs_on(tokens[before + 1])
        if word in _NEGATIONS:
            return True
    return False


def _belied(tokens: list[Token], at: int) -> bool:
    """As in "B is not it". But "B is not consistent with the others" picks B."""
    following = tuple(token.word for token in tokens[at : at + 4])
    for start in _BELIED:
        if following[: len(start)] == start:
            rest = following[len(start) :]
            return not rest or rest[0] not in _FITTING
    return False


def _denies(tokens: list[Token], found: Mention) -> bool:
    """As in "the chair has not moved"."""
    said = predicate(tokens, found)
    negated = any(word in ("not", "never") or word.endswith("n't") for word in said[:3])
    return negated and _FITTING.isdisjoint(said[1:5])


def _without_thoughts(reply: str) -> str:
    """Empty if a thought is left open. A template may have opened the first one."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINK.finditer(reply):
        if not tag[1] and not thinking:
            kept.append(reply[start : tag.start()])
        elif tag[1] and not thinking:
            kept.clear()
        start, thinking = tag.end(), not tag[1]
    return "" if thinking else "\n".join([*kept, reply[start:]])
