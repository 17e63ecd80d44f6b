"""Finds where a text names an item's options, and writes it in the form that the rules read.

That form has one space around each word, sign and line break, and one character, its mark, for
each option however it was named: "**(B)** Move right." becomes "option ② ② .".
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Marks are Unicode's private characters. One of them stands for no single option.
NO_OPTION, FIRST_MARK, MARK = "\ue000", "\ue001", "[\ue000-\uf8ff]"
NOUN = "(?:option|choice|letter|label|label?led|marked|numbered|number|marker|point|object|box)"
_OPPOSED = (
    ("farther farthest further furthest behind", "closer closest nearer nearest front foreground"),
    ("larger largest bigger biggest", "smaller smallest"),
    ("taller tallest longer longest", "shorter shortest"),
    ("higher highest", "lower lowest"),
    ("wider widest", "narrower narrowest"),
)
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NUMBERS += " fifteen sixteen seventeen eighteen nineteen twenty"
_ALIKE = [["yes", "true"], ["no", "false"], ["gray", "grey"]]
_ALIKE += [["1", "first marker", "first point"], ["2", "second marker", "second point"]]
_ALIKE += [[str(number), word] for number, word in enumerate(_NUMBERS.split())]
_INPUTS = ("image", "view", "frame", "photo", "picture", "figure", "step", "angle", "corner")

# A question for all things of a kind. To "How many cubes are red?", "5 cubes" is only a step.
_HOW_MANY = re.compile(
    r"how many ((?:[a-z]+ ){0,2}?[a-z]+?)e?s? (?:(?:are|can|do|you|see|there|visible|shown) )+"
    r"(?:in th\w+ (?:image|picture|photo|scene|room) )?\?"
)
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_PLAIN |= str.maketrans("\u2019\u2212\u3002–—", "'-.--")
# The commonest tokens come first, for speed. Characters that none of these match are dropped.
_TOKEN = re.compile(
    r"[A-Za-z]++(?![\w'/.-])|\.(?<![^ ~=$].)\d++|[\n.,:;!?)\]{}>=+/%×|\u3040-\u9fff]"
    r"|(?i:it's|that's|there's|n/a\b)"
    r"|[(\[](?:(?<![A-Za-z\d].)[A-Za-z][)\]])?|(?:-(?<![\w)-]-))?\d++(?:[.,/]\d+)*+(?:[A-Z]\b)?"
    r"|[a-z]\.[a-z]\.|∠?[^\W\d_\u3040-\u9fff]++(?:\d+|'(?!s\b)[a-z]+|-[A-Za-z]+)*+"
    r"|\x1b\[[\d;]{0,20}m|<\|\w{1,30}\|>|</?(?:b|strong|em|p|s)>|'s\b"
    r"|\^?\\(?:text\w*|math\w*|left|right|circ|degree|[^a-zA-Z\n])|[-<^]"
)
_AMOUNT = re.compile(r"(\d\S*) \D+$")
# A small letter is a label only where it stands alone, or where an answer is expected.
_SMALL_LABEL = re.compile(
    r"(?:^\n|answer [:=]|answer is|it is|option|[{>]) [a-z](?= (?:[\n.,)}<]|because))"
)
_AFTER_LABEL = "is|has|appears|seems|looks|moves|moved|does|doesn't|isn't|because|since|or"
# The words "A", "I", "no", "right" and "one" as grammar uses them, under what replaces them.
_GRAMMAR = {
    " a ": rf" A (?<![a-z] A )(?<![A-Z] , A )(?=[a-z\d]|{MARK})(?!(?:{_AFTER_LABEL}|and|was|as) )",
    " i ": rf" I (?<!option I )(?=[a-z])(?!(?:{_AFTER_LABEL}) )",
    " not ": r" no (?=\w)(?<!option . no )(?!(?:because|since|there|it|the|they|i|or|and|as) )",
    " so ": r" (?:all right|true that) ",
    " farther ": r" (?:more distant|at a greater (?:distance|depth)) ",
    " ones ": r" one (?:(?<![\n:] one )(?<! is one )(?<!only one )(?<!marker one )|(?=of ))",
}


@lru_cache(maxsize=2**16)
def _word(token: str) -> str:
    # Colour codes, HTML, LaTeX and the "'s" of "B's" are markup.
    if len(token) > 1 and token[0] in "\x1b<'^\\":
        return ""
    if len(token) == 3 and token[0] in "([":
        return f"option {token[1].upper()}"
    token = f"0{token}" if token[0] == "." and token[1:] else token
    if "." in token and token[-1] == "0":
        return token.rstrip("0").removesuffix(".")
    return token.lower().replace("'s", " is") if len(token) > 1 else token


def _spaced(text: str) -> str:
    """In lower case, but for single letters: "A" may be a label, and "a" is an article."""
    tokens = _TOKEN.findall(text if text.isascii() else text.translate(_PLAIN))
    return " ".join(filter(None, map(_word, tokens)))


def _name(text: str) -> str:
    name = re.sub(r"^(?:[Aa]n?|the) (?=[a-z]{2})|^option (?=.$)| \.$", "", _spaced(text))
    return name.upper() if len(name) == 1 else name


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    marks: dict[str, str] = {}
    for name, mark in pairs:
        marks[name] = mark if marks.get(name, mark) == mark else NO_OPTION
    return marks


class Vocabulary:
    """The names of one item's options, and what its question asks."""

    def __init__(
        self, options: Mapping[str, str], synonyms: Iterable[Iterable[str]], ask: str, prompt: str
    ) -> None:
        self.labels = {chr(ord(FIRST_MARK) + at): label for at, label in enumerate(options)}
        # A text such as "Point A" or "A is closer" only repeats its label.
        texts = _unique(
            (_name(options[label]).replace(" ,", comma), mark)
            for mark, label in self.labels.items()
            if not re.fullmatch(rf"(\w+ )?{re.escape(label)}( is \w+er)?", options[label])
            for comma in (" ,", "")
        )
        # A label outranks an option's text, which outranks a synonym.
        named = texts | _unique((_name(label), mark) for mark, label in self.labels.items())
        alike = [*_ALIKE, *([_name(name) for name in group] for group in synonyms)]
        others = ((n, named[k]) for group in alike for k in group if k in named for n in group)
        self.names = {name: mark for name, mark in (_unique(others) | named).items() if name}
        self.numbers = {mark for name, mark in named.items() if re.match(r"-?\d", name)}
        # A stated answer may leave out its unit, as "0.5" does for "0.5 m".
        self.amounts = _unique((m[1], texts[m[0]]) for m in map(_AMOUNT.match, texts) if m)

        self.asked = words(ask := _spaced(ask))
        # The words like the one that a "which" question compares by, and their opposites.
        sides = [(words(a), words(b)) for pair in _OPPOSED for a, b in (pair, pair[::-1])]
        compared = {word for word in self.asked if word.endswith(("er", "est")) and "which" in ask}
        sides = [(own, other) for own, other in sides if own & compared and not other & compared]
        self.own, self.opposite = sides[0] if len(sides) == 1 else (words(""), words(""))
        # What a clause repeats to answer "Which point corresponds?" or "Is the camera moving left?"
        verb = re.search(r"(?:which \w+ (\w{3,})(?:s|ed)|^is the (\w+) (\w{3,})ing) [^.]*\?", ask)
        self.verb = verb and (verb[1] or rf"{verb[2]} (?:\w+ ){{0,4}}{verb[3]}\w* .{{0,40}}{MARK}")
        odd = re.search(r"(?:which|one of) [^.?]* is ((?:in|un|mis)\w{5,}) ", ask)
        self.verb = self.verb or (odd and odd[1])
        if "camera" in self.asked and self.names.keys() & {"left", "up"}:
            self.verb = self.verb or rf"camera (?:\w+ ){{0,2}}mov\w+ (?:to the )?{MARK}"
        # Where the odd one out is asked for, "B does not fit" picks B.
        self.wants_odd_one = not re.search(r"correspond|match|fit|accura|best|better", ask)
        # "Image 2" is no option unless the question asks which image, and no marker is "2 metres".
        inputs = "|".join(word for word in _INPUTS if not re.search(f"which.{{,16}} {word}", ask))
        units = r"| (?:\d+|two)(?= (?:c?m|met\w+|feet|seconds|markers|points) )" * bool(self.own)
        self.lookalikes = [(re.compile(p), w) for w, p in _GRAMMAR.items()]
        self.lookalikes.append((re.compile(rf" (?:{inputs}) [A-Z\d](?= ){units}"), " it"))
        self.counted = found[1] if (found := _HOW_MANY.search(ask)) else ""
        things = f"(?= (?:{self.counted}|{self.counted.rpartition(' ')[2]}))"
        for word, number in (("no", " 0"), ("one|a single", " 1")) if found else ():
            self.lookalikes.insert(0, (re.compile(f" (?:{word}){things}"), number))
        # The scene shifts against the camera's move.
        if {"camera", "move"} <= self.asked and not self.asked & {"objects", "object"}:
            shift = rf" (?:objects|scene|background) (?:(?!camera|you)\w+ ){{0,4}}{MARK}"
            self.lookalikes.append((re.compile(shift), " it"))

        # A question with "which" or "or" may name options in order to offer them.
        given = [] if self.asked & {"which", "or"} else ask.split()
        self.given = {self.names[w] for w in given if w in self.names and not w.isupper()}
        phrases = sorted((name for name in self.names if " " in name), key=len, reverse=True)
        self.phrases = dict.fromkeys(self._echoes(given, prompt), "it")
        self.phrases |= {phrase: self.names[phrase] for phrase in phrases}

    def _echoes(self, given: list[str], prompt: str) -> list[str]:
        """The prompt's sentences, and what the question gives, such as "the red cube"."""
        sentences = re.split(r" [.?\n](?= |$)", _spaced(prompt))
        named = [(w in self.names or w[0].isdigit()) and not w.isupper() for w in given]
        # The longest first, lest "the red" leave the "cube" of "the red cube" behind.
        return [sentence.strip() for sentence in sentences if sentence.count(" ") > 3] + [
            " ".join(given[at : at + length])
            for length in (5, 4, 3, 2)
            for at in range(len(given) - length + 1)
            if all(named[at + 1 : at + length])
            if not re.fullmatch(rf"{NOUN}|an?|is|are|there|\W", given[at])
        ]

    def marked(self, text: str) -> str:
        text = _SMALL_LABEL.sub(lambda m: m[0][:-1] + m[0][-1].upper(), f"\n {_spaced(text)} \n")
        for phrase, mark in self.phrases.items():
            text = text.replace(f" {phrase} ", f" {mark} ")
        for pattern, word in self.lookalikes:
            text = pattern.sub(word, text)
        return " ".join(map(self.names.get, tokens := text.split(" "), tokens))
