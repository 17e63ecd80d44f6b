"""The rules by which one reply gives an option, or none. A wrong option is worse than none.

They read the text that `Vocabulary.marked` writes, in which each option is one character.
"""

import re
from typing import NamedTuple

from spatialboard import limits
from spatialboard.forms.answers.clauses import FILLER, Clause, clauses_of, marks_in
from spatialboard.forms.answers.excerpt import two_ends, without_thoughts
from spatialboard.forms.answers.vocabulary import FIRST_MARK, MARK, NO_OPTION, NOUN, Vocabulary

_REFUSAL = re.compile(
    r" (?:(?:cannot|can't|can not|(?:unable|not able|impossible|not possible|hard) (?:for me )?to)"
    r" (?:\w+ ){0,2}(?:tell|determined?|say|answer|see|decide|find|help|assist)|not sure|unclear"
    r"|(?:not|don't) know|none of|neither|please|not among|(?:little|enough) information) "
)
# A mark, and the place in the text where the reply has given it.
Pick = tuple[str, int]


class ReadReply(NamedTuple):
    # None is no answer.
    label: str | None
    rule: str


def read(reply: str, item: Vocabulary) -> ReadReply:
    """The first rule that applies decides, unless the reply then withdraws its answer."""
    shown, rules = without_thoughts(reply), RULES
    if is_cut := len(shown) > limits.READ_CHARACTERS:
        start, end = two_ends(shown)
        shown, rules = start + end, RULES[:-2] if start else [statement, last_line, conclusion]
    text = item.marked(shown)
    for rule in rules:
        if pick := rule(text, item):
            name = rule.__name__.replace("_", " ")
            if rest := _after_withdrawal(text, *pick, item):
                pick, name = only_verdict(rest, item), "withdrawal"
            return ReadReply(pick and item.labels.get(pick[0]), name)
    return ReadReply(None, "too long" if is_cut else "no rule")


_CUE = re.compile(
    rf" (?:({MARK}) (?:\) )?is (?:the|my) (?:(?:correct|right|best|final) (?:option|choice|answer)"
    r"|answer)|(?:answer(?: to \w+ question| here| option)?|(?:correct|right|best|final|closest|my)"
    r" (?:option|choice)(?: letter)?) (?:[-:=]|is|being|(?:would|should|must|will|\w+s to) be"
    r"|(?<=\n answer )\n)|final answer(?! is| :)|boxed \{|< answer >|(?:答 案|选 项) [是为:]"
    r"|i(?: will| would|'ll|'d)? (?:choose|pick|select|go with|lean towards?))(?= )"
)
# A statement that is supposed, quoted from the prompt or explained, or that names a runner-up.
_ASIDE = re.compile(
    r" (?:(?:if|whether|unless|wrong|incorrect|not|might|why|how (?:i|we)|i thought"
    r"|(?:at first|initially)(?: ,)?|(?:explanation|reason\w*) (?:of|for|behind))(?: \w+){0,3}"
    r"|with(?: final)?"
    r"|(?:second|next|another|other|alternative|tempting|initial|previous"
    rf"|(?<!only )(?<!most )p(?:oss|laus)ible)(?: \w+)?|{MARK} (?:n?or|and)(?: option)?)$"
)
_STATED = re.compile(rf" {FILLER}(\S+) (?=([^.\n]{{0,300}}))")


def statement(text: str, item: Vocabulary) -> Pick | None:
    """The last explicit statement of the answer, such as "Answer: B" or "I choose B"."""
    # Only a model that is caught in a loop has more than eight.
    for cue in reversed(list(_CUE.finditer(text))[-8:]):
        before, said = text[max(cue.start() - 40, 0) : cue.start()], _STATED.match(text, cue.end())
        if _ASIDE.search(before):
            continue
        if cue[1]:
            return cue[1], cue.end()
        if not said or ("\n" in cue[0] + said[0] and _heads_list(text, said.start(1))):
            continue
        word, rest, end = item.amounts.get(said[1], said[1]), said[2], said.end()
        if "{" in cue[0] and "}" not in text[end : end + 300]:
            return NO_OPTION, end
        # In "Answer: marker 1 is closer", the option is only a sentence's subject.
        is_subject = item.own and re.match(r"(\(.*\) )?(is|appears|seems|looks) ", rest)
        if marks_in(said[1]) and not is_subject:
            return _alone(text, said.start(1), item), end
        if marks_in(word) and rest[:1] in "}":
            return word, end
        sentence = f" {said[1]} {rest}\n"
        if (cue[0][-1] in ":>\n" or said[0].startswith(" the ")) and marks_in(sentence):
            pick = only_verdict(sentence, item) or only_named(sentence, item)
            return pick[0] if pick else NO_OPTION, end + len(rest)
        # Anything else ends the search if it is meant as an answer. "<letter>" is a placeholder.
        is_final = re.search(r"(?:final answer (?::|is)|[{>])$", before + cue[0]) and word != "<"
        is_other = re.fullmatch(r"[A-Z]|-?\d.*|none|either|both|unknown", said[1])
        if is_final or is_other or is_subject or _REFUSAL.search(sentence):
            return NO_OPTION, end
    return None


_HEAD = re.compile(rf"\n ((?:[-(\[] )?(?:(?:{NOUN}|the|an?) ){{0,2}})({MARK}) (?=(\S+|\n))")
# In "Marker 1 (red) is" and "Marker 1, which", the option is only a sentence's subject.
_SUBJECT = r"\( [^()]{,40}\) [a-z]|, (?:which|label|locat|on )"


def last_line(text: str, item: Vocabulary) -> Pick | None:
    """A last line that is just an option, or that starts with one after a colon."""
    head = _HEAD.match(text, text.rfind("\n", 0, len(text.rstrip(" \n"))))
    if not head or not (above := text[: head.start()].rstrip(" \n")):
        return None
    # "The closer marker is:" leads to the answer to another question.
    if above[-1] == ":" and not item.opposite.isdisjoint(re.split("[.,\n]", above)[-1].split()):
        return None
    is_bare = re.fullmatch(rf"(?:(?:[.:()\n]|{NOUN}|{MARK}) ?)*+", text[head.end() :])
    previous, own = (f"\n {head[1]}{chr(ord(head[2]) - step)}" in above for step in (1, 0))
    # After the option before it, it may only be the end of a list.
    if _is_set_apart(head) if above[-1] == ":" else is_bare and (own or not previous):
        return _alone(text, head.start(2), item), head.end()
    return None


def opening(text: str, item: Vocabulary) -> Pick | None:
    """An option that opens the reply and is set apart from the rest: "B. It ...", "Yes, ..."."""
    head = _HEAD.match(text)
    if not head or not _is_set_apart(head) or _heads_list(text, head.start(2)):
        return None
    after = text[head.end() :]
    # "1." may number a step, "A:" may stand for "Answer:", and "Object B:" may be a heading.
    lead = item.labels.get(head[2], "") + head[3]
    if lead in ("1.", "1)", "A:") or (head[1] and head[3] in ":-"):
        said = (clause.text for clause in clauses_of(text, item))
        claims = "".join(each for each in said if item.opposite.isdisjoint(each.split()))
        if marks_in(claims) != {head[2]} or _is_unfinished(after):
            return None
    is_subject = "option" not in head[1] and re.match(_SUBJECT, after)
    # "Marker 1 (closer)" answers another question.
    is_off = item.opposite.intersection(re.findall(r"^[-(,] (?:the |in )?(\w+)", after))
    if is_off or is_subject or _REFUSAL.match(after.removeprefix(", i")):
        return None
    return _alone(text, head.start(2), item), head.end()


def _is_set_apart(head: re.Match[str]) -> bool:
    is_label = head[1].endswith("option ") and not re.fullmatch(r"\w+(?:s|n't)", head[3])
    return is_label or head[3] in (*".:,;()]-!\n", head[2], "because", "since", "it")


def _heads_list(text: str, at: int) -> bool:
    """Whether the next line starts so with another option, or a later one so with the second."""
    lead, sign = text[text.rfind("\n", 0, at) : at], text[at + 2].strip(text[at])
    sign = sign if sign in ".:()-\n" else ""
    below = text[text.find("\n", at) :].removeprefix(lead)[:3]
    is_next = sign.strip() and below[1:] == f" {sign}" and marks_in(below[0]) - {text[at]}
    second = f"{lead}{chr(ord(FIRST_MARK) + 1)} {sign}"
    return bool(is_next) or (text[at] == FIRST_MARK and second in text[at:])


_JOINT = rf"(?:(?:[,/:.()-]|or|and|maybe|perhaps|possibly|{NOUN}) ){{0,4}}+"
_RIVAL = re.compile(
    rf"({MARK}) (?:(?:[+×^%?]|(?:- )?(?:frac|sqrt|pi)|is not|isn't) (?!consistent)"
    rf"|(?:{_JOINT}\1 ){{0,3}}+({_JOINT})({MARK}) ((?!or |and |are |{NOUN} )\w)?)"
)


def _alone(text: str, at: int, item: Vocabulary) -> str:
    """The mark at a place, unless it is offered with another option, denied or part of a sum."""
    if not (rival := _RIVAL.match(text, at)):
        return text[at]
    mark, joint, other, word = rival.groups("")
    # "B, and C is fixed" starts a new clause, and "1 cube" is a count.
    is_clause = word and "or " not in joint and not joint.startswith("and")
    is_count = other and not joint and item.labels.get(mark, "").isdigit()
    return mark if is_clause or (is_count and other not in item.numbers) else NO_OPTION


def conclusion(text: str, item: Vocabulary) -> Pick | None:
    """The last verdict, if a word like "therefore" leads to it and no opening verdict differs."""
    clauses = [clause for clause in clauses_of(text, item) if clause.mark]
    last = next((clause for clause in reversed(clauses) if clause.is_verdict), None)
    if not last or not last.concludes or _unsettled(last.text + text[last.end :], last.mark, item):
        return None
    # Below the first line, "The top square is red" is a step on the way to the reply's last words.
    is_step = "\n" in text[1 : clauses[0].end] and not text[last.end :].strip(" .\n")
    differs = clauses[0].is_verdict and clauses[0].mark != last.mark and not is_step
    return NO_OPTION if differs and last.mark not in item.numbers else last.mark, last.end


_COUNTS = r"[.\n] (?:in [^.]{,20}, )?(?:there \w+|the image \w+|i(?: can)? count) (?:a total of )?"
# What makes a count only a part of the whole: a place after it, or a later sum.
_PARTIAL = re.compile(
    r"(?s)(?:\w+ )?(?:on|at|to|by|near|behind|and|in(?! total| \w+ image)) "
    r"|.*(?<!in) total |[^.]*+\..* (?:more|another|additional|also|plus|total|altogether) "
)


def count(text: str, item: Vocabulary) -> Pick | None:
    """A finished reply's first count of the things asked for: "There are 4 chairs: 2 are red"."""
    found = item.counted and re.search(rf"{_COUNTS}({MARK}) {item.counted}\w* ", text)
    if not found or _is_unfinished(text) or _PARTIAL.match(text, found.end()):
        return None
    return None if _REFUSAL.search(text) else (found[1], found.end())


def only_verdict(text: str, item: Vocabulary) -> Pick | None:
    """The only option that any verdict gives: "Marker 2 is farther than marker 1"."""
    return _only([clause for clause in clauses_of(text, item) if clause.is_verdict], text, item)


def only_label(text: str, item: Vocabulary) -> Pick | None:
    """The only label that stands in brackets or after "option", unless it starts its clause."""
    labelled = [c for c in clauses_of(text, item) if re.search(f"option {MARK}", c.text)]
    is_named = any(re.search(f"[^-] option {c.mark}", c.text) for c in labelled)
    return _only(labelled, text, item) if is_named else None


def only_named(text: str, item: Vocabulary) -> Pick | None:
    """The only option that a finished reply names, unless the question compares two."""
    # "Marker 1 is on the car" does not say which marker is farther.
    if (item.own and len(item.labels) == 2) or _is_unfinished(text):
        return None
    clauses = clauses_of(text, item)
    return None if clauses and clauses[0].mark in item.given else _only(clauses, text, item)


def _only(clauses: list[Clause], text: str, item: Vocabulary) -> Pick | None:
    marks = {clause.mark for clause in clauses}
    if len(marks) != 1 or "" in marks or _unsettled(text, clauses[0].mark, item):
        return None
    return clauses[0].mark, clauses[0].end


def _unsettled(text: str, mark: str, item: Vocabulary) -> bool:
    """Whether the reply declines to answer, or its number may be only a step in some working."""
    if refusal := _REFUSAL.search(text):
        after = re.split(" (?:but|however) ", text[refusal.start() :], maxsplit=1)[1:]
        if mark not in "".join(after):
            return True
    if mark not in item.numbers or item.own:
        return False
    said = set(text.split()) - {mark} - item.asked
    return _is_unfinished(text) or any(word in item.numbers or word[-1].isdigit() for word in said)


def _is_unfinished(text: str) -> bool:
    return bool(re.search(r"(?:\. [^.!?]*[a-z]| (?:[-,:=+(]|the|and|of|to)) \n$", text[-300:]))


RULES = [statement, last_line, opening, conclusion, count, only_verdict, only_label, only_named]

_RETRACTION = re.compile(
    r" (?:(?:that|this|which) (?:(?:is|was) (?:wrong|incorrect|a mistake)|(?:is not|isn't|can't be)"
    r" (?:right|correct|among))|i was wrong|my mistake|take (?:that|it) back|scratch that"
    r"|i (?:retract|withdraw)|(?:ignore|disregard) (?:that|my)|answer is not (?:in|among)) "
)
_SECOND_THOUGHT = re.compile(
    r" (?:wait|(?<=[.,\n] )(?:actually|hmm|no ,)|on (?:second thoughts?|reflection)|correction"
    r"|(?:edit|update) :|changed? my (?:mind|answer)|reconsider\w*"
    rf"|i(?= meant?)|looking again|but(?= it (?:is|must be) (?:{NOUN} )?{MARK})) "
)


def _after_withdrawal(text: str, mark: str, end: int, item: Vocabulary) -> str:
    """What follows where a reply denies its pick, or has second thoughts and names another."""
    rest = text[end - 2 :]
    for denial in ("answer is not {}", "answer is not option {}", "{} is wrong", "{} is incorrect"):
        if denial.format(mark) in rest:
            return rest.rpartition(denial.format(mark))[2]
    # After another option, "that is wrong" speaks of that one.
    if (found := _RETRACTION.search(rest)) and not marks_in(rest[2 : found.start()]) - {mark}:
        return rest[found.end() - 1 :]
    if (found := _SECOND_THOUGHT.search(rest)) and marks_in(rest[found.end() :]) - {mark}:
        return rest[found.end() - 1 :]
    # A closer look also leads to mere detail, so it counts only before another verdict.
    later = re.split(" (?:closer look|closer inspection|looking closer)(?= )", rest, maxsplit=1)[1:]
    other = later and only_verdict(later[0], item)
    return later[0] if other and other[0] != mark else ""
