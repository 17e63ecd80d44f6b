"""What each clause of a reply in prose says of the options, in the text that names them by marks.

A verdict gives an option as the answer: "Box B fits better". "Box A is on the cat" only describes.
"""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from spatialboard.forms.answers.vocabulary import MARK, NOUN, Vocabulary, words
from spatialboard.limits import READ_CHARACTERS

# More clauses, or more that name options, are a loop or long working, and are costly to read.
_MOST_CLAUSES, _MOST_JUDGED = 200, 80
FILLER = (
    rf"(?:(?:{NOUN}|the|an?|it|is|i|think|believe|most|likely|probably|clearly|definitely|indeed"
    r"|therefore|thus|actually|still|approximately|about|to be|[-:({\[\n]) ){0,8}+"
)
_END = re.compile(
    r" (?:([.!?\n])(?: \n)*+|;|(?=(?:while|whereas|because|since|but|so|although|indicating"
    rf"|suggesting) )|, (?=(?:as|with|and|making) )|and (?<!{MARK} and )(?=(?:\w+ )?{MARK} ))"
)
_CONCLUDES = re.compile(
    r" (?:therefore|so|thus|hence|overall|in conclusion|the final|based on th(?:is|ese)"
    r"|this (?:means|suggests|indicates)|indicating|suggesting|(?:verdict|conclusion|total) :) "
)
_DOUBTS = words("if whether unless suppose assuming either neither both none let least")
# Other options that a clause only compares with, and remarks between commas.
_BESIDE_THE_POINT = re.compile(
    rf" (?:(?:than|compared to|compared with) [^\ue000-\uf8ff]{{0,90}}{MARK}[^,]*"
    rf"|(?:unlike|instead of|not|beside|near|behind|(?:front|left|right) of|next to)"
    rf" (?:(?:{NOUN}|the|an?) ){{0,3}}{MARK}|(?:over|under) {MARK}"
    rf"|(?<={MARK} ), (?:which is|located|labell?ed) [^,]*+,?)"
)
_ODD_ONE = re.compile(r"(?: not|n't) (?:consistent|fit|belong|match|align) ")
_DENIAL = re.compile(
    r"(?: (?:not|never|cannot|less|worse|wrong|incorrect|too|unlikely|ruled? out|eliminated?"
    r"|(?:is|remains|stays) (?:consistent|fixed|unchanged|stationary)|at(?= option)"
    r"|(?:is|looks|seems|appears) (?:fine|normal)|i thought|at first|initially)|n't) (?!it )"
)
_PICKS = re.compile(
    rf" (?:it is|(?:must|should) be|think|meant?|probably|so|(?:therefore|thus|so|hence) ,|verdict"
    rf"|conclusion|total) {FILLER}{MARK} $|{MARK} is correct|^ (?:[,:] )+{MARK} $"
)
_NAMES_THE_BEST = re.compile(
    rf" (?:(?:is|are|be|=) {FILLER}{MARK} (?:$|[,(])|(?:(?:is|be) {NOUN}|there (?:is|are|will be)"
    rf"(?: only)?) {MARK}|(?:better|best|(?:more|most) (?:accurate|precise|like|close|tight)\w*) )"
)
_COMPARES = re.compile(
    r"(?:^ the| (?:is|appears|seems|looks|be|lies|\w+(?:ly|ed|ing)(?<!thing)|much|is the|, the"
    r"|the ones))"
    r" (\w+(?:er|est)) (?:away )?(?:(?:from|to) (?:the )?(\S+)|(left|right|up|down) )?"
)


class Clause(NamedTuple):
    text: str
    end: int
    # The one option that it speaks of, if it neither doubts nor denies it.
    mark: str
    # Whether it gives that option as the answer, and does not just describe it.
    is_verdict: bool
    concludes: bool


def marks_in(text: str) -> set[str]:
    return set(re.findall(MARK, text))


@lru_cache(maxsize=4)
def clauses_of(text: str, item: Vocabulary) -> list[Clause]:
    """Those that name an option. A text that is too long to follow has none."""
    stops = list(islice(_END.finditer(text), _MOST_CLAUSES))
    # A question that supposes something is answered with the same "if".
    doubting = _DOUBTS - (item.asked & {"if"})
    clauses: list[Clause] = []
    start, doubts, concludes = 0, False, False
    for stop in stops if len(stops) < _MOST_CLAUSES and len(text) < 1.3 * READ_CHARACTERS else ():
        clause, start = f" {text[start : stop.start()].strip()} ", stop.end()
        doubts = doubts or stop[1] == "?" or not doubting.isdisjoint(clause.split())
        concludes = concludes or bool(_CONCLUDES.match(clause))
        if marks_in(clause):
            if len(clauses) == _MOST_JUDGED:
                return []
            mark, is_verdict = ("", False) if doubts else _judge(clause, item)
            clauses.append(Clause(clause, stop.start(), mark, is_verdict, concludes))
        if stop[1]:
            doubts = concludes = False
    return clauses


def _judge(clause: str, item: Vocabulary) -> tuple[str, bool]:
    """The one option that a clause speaks of, and whether it gives it as the answer."""
    main = f" {' '.join(_BESIDE_THE_POINT.sub(' ', clause).split())} "
    main = _ODD_ONE.sub(" inconsistent ", main) if item.wants_odd_one else main
    marks, said = marks_in(main), main.split()
    if len(marks) != 1 or _DENIAL.search(main) or not item.opposite.isdisjoint(said):
        return "", False
    if not item.own:
        repeats = item.verb and re.search(f" {item.verb}", main)
        return min(marks), bool(repeats or _PICKS.search(main) or _NAMES_THE_BEST.search(main))
    if not (claim := next((c for c in _COMPARES.finditer(main) if c[1] in item.own), None)):
        return min(marks), bool(_PICKS.search(main))
    # "Farther left" and "farther from the wall" answer another question, and so, among more than
    # two options, does "farther than A".
    is_off = (claim[2] or claim[3] or "camera") not in item.asked | {"camera", "viewer"}
    is_off = is_off or (len(item.labels) > 2 and " than " in clause)
    return ("", False) if is_off else (min(marks), True)
