"""Stops a sheet whose public cells tell its hidden answers.

Each simple way to guess from the public cells is tried. One that is nearly always right, and more
often than luck can explain, is a leak.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spatialboard.check.telling_options import telling_options
from spatialboard.errors import UserError
from spatialboard.sheets import Sheet
from spatialboard_evaluator.authoring.importers.install import Question

NEARLY_ALL = 0.9
# Ten right guesses between two options. A hidden split needs ten items.
LUCK = 0.001

_PUBLIC = ("id", "scene", "group", "question", "images", "prior")
_LENGTH = re.compile(r"(\d+(?:[.,]\d+)?)\s*(mm|cm|m)?(?![a-z\d])")
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1, "": 1}


def _public_cells(item: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for field in _PUBLIC:
        if value := item.get(field):
            yield field, (value if isinstance(value, str) else " ".join(value)).lower()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+|[^\w\s]", text.lower())


def _guesses(item: Mapping[str, Any], options: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each way to guess, worded to follow "the right option is", with the label that it picks."""
    words = {label: _words(text or label) for label, text in options.items()}
    names = [(f" {' '.join(n)} ", o) for o in options for n in (words[o], _words(o))]
    for field, text in _public_cells(item):
        spaced = f" {' '.join(_words(text))} "
        if named := [(name, label) for name, label in names if name in spaced]:
            first = min(named, key=lambda found: (spaced.find(found[0]), -len(found[0])))
            last = max(named, key=lambda found: (spaced.rfind(found[0]) + len(found[0]), found))
            yield f"the first one that `{field}` names", first[1]
            yield f"the last one that `{field}` names", last[1]
    counts = Counter(word for each in words.values() for word in set(each))
    for label, each in words.items():
        yield from ((f"the one with {word!r}", label) for word in set(each) if counts[word] == 1)
    yield from ((f"listed in place {n}", label) for n, label in enumerate(options, start=1))
    yield "listed last", list(options)[-1]


def refuse_told_answers(sheet: Sheet, questions: Sequence[Question]) -> None:
    asked = []
    for question in questions:
        options = question.item.get("options", ("1", "2"))
        asked.append(options if isinstance(options, dict) else dict.fromkeys(options, ""))
    if telling := telling_options(asked):
        raise UserError(
            f"{sheet.path}: the column 'option_{telling[0].lower()}' points to another option in "
            "every row, and options are public. Rename it, so that it stays with the truth."
        )
    hits: dict[str, list[tuple[str, str]]] = defaultdict(list)
    luck: dict[str, float] = defaultdict(float)
    for question, options in zip(questions, asked, strict=True):
        for way, label in _guesses(question.item, options):
            if label == question.truth["answer"]:
                hits[way].append((label, options[label]))
                luck[way] -= math.log(len(options))
    for way, right in hits.items():
        # Where every answer is the same, any guess fits, and no cell is to blame.
        if len(right) >= NEARLY_ALL * len(questions) and len(set(right)) > 1:
            ways_to_miss = math.comb(len(questions), len(right))
            if luck[way] + math.log(ways_to_miss) < math.log(LUCK):
                raise UserError(
                    f"{sheet.path}: in {len(right):,} of {len(questions):,} rows the right option "
                    f"is {way}, so the public items would give the answers away. Take the hint "
                    "out of those cells, or shuffle each row's options."
                )


def refuse_told_distances(sheet: Sheet, questions: Sequence[Question]) -> None:
    """Such as a scene that is called `desk_45cm`. A bare whole number is taken for a counter."""
    naming: dict[tuple[str, float], list[Question]] = defaultdict(list)
    for question in questions:
        for field, text in _public_cells(question.item):
            for number, unit in _LENGTH.findall(text):
                if unit or not number.isdecimal():
                    naming[field, float(number.replace(",", ".")) * _METRES[unit]].append(question)
    for (field, metres), rows in naming.items():
        # A version or a time, such as `v1.0`, stands beside other distances as well.
        near = [row for row in rows if math.isclose(metres, row.truth["distance"], rel_tol=0.05)]
        exact = [row for row in near if math.isclose(metres, row.truth["distance"])]
        if exact and len(near) >= NEARLY_ALL * len(rows):
            raise UserError(
                f"{exact[0].where}: `{field}` is public, but holds the measured distance. "
                "Take the number out of it."
            )
