"""Questions about where the objects in one picture lie, whose answers leave no room for doubt."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from spatialboard_evaluator.authoring.mint.annotations import ADJECTIVES
from spatialboard_evaluator.authoring.mint.secret_seed import shuffled
from spatialboard_evaluator.authoring.mint.visible_objects import VisibleObject

# Each relation's axis (a pixel's x, or z), and its sign there.
RELATIONS = {
    "to the left of": (0, -1),
    "to the right of": (0, 1),
    "in front of": (2, -1),
    "behind": (2, 1),
}
EXTREMES = {
    "farthest to the left": "to the left of",
    "farthest to the right": "to the right of",
    "nearest to the camera": "in front of",
    "farthest from the camera": "behind",
}
COUNTS = ("0", "1", "2", "3")
# An object is clearly nearer to a third one if the other object is this many times as far away.
CLEARLY_NEARER = 1.6
# It is clearly nearer to the camera if the two depths differ by this fraction.
CLEARLY_DEEPER = 0.06


@dataclass(frozen=True)
class SpatialQuestion:
    form: str
    text: str
    options: tuple[str, ...]
    answer: str
    # What it is about. If two questions have the same subject, one reveals the other's answer.
    subject: object


@dataclass(frozen=True)
class Arrangement:
    """The listed objects that a frame shows, by mask id."""

    seen: Mapping[int, VisibleObject]
    attributes: Mapping[int, Mapping[str, str]]

    def names(self) -> dict[int, str]:
        """A phrase for each clearly visible object, unless the phrase also fits another one."""
        phrases = {}
        for number, visible in self.seen.items():
            own = self.attributes[number]
            others = (self.attributes[other] for other in self.seen if other != number)
            alike = any(all(o.get(k, value) == value for k, value in own.items()) for o in others)
            if visible.clear and not alike:
                words = [own[name] for name in ADJECTIVES if name in own]
                phrases[number] = " ".join(["the", *words, own.get("shape", "object")])
        return phrases

    def holds(self, first: int, relation: str, second: int) -> bool | None:
        """None where a reasonable reader could say either."""
        axis, sign = RELATIONS[relation]
        low, high = sorted((self.seen[first], self.seen[second]), key=lambda s: s.centre[axis])
        # The picture and the camera's frame must agree, and neither's middle overlap the other.
        apart = (low.extent[1:, axis] < high.extent[:2, axis]).all() and low.clear and high.clear
        if not apart or (axis == 2 and high.depth < (1 + CLEARLY_DEEPER) * low.depth):
            return None
        return (high is self.seen[first]) == (sign > 0)

    def those(self, relation: str, anchor: int) -> list[int] | None:
        verdicts = {n: self.holds(n, relation, anchor) for n in self.seen if n != anchor}
        return None if None in verdicts.values() else [n for n, holds in verdicts.items() if holds]


def _relations(layout: Arrangement, random: Generator) -> Iterator[SpatialQuestion]:
    names = layout.names()
    for pair in combinations(names, 2):
        for relation, (axis, _) in RELATIONS.items():
            first, second = shuffled(pair, random)
            if (holds := layout.holds(first, relation, second)) is not None:
                text = f"Is {names[first]} {relation} {names[second]}?"
                answer = "yes" if holds else "no"
                yield SpatialQuestion("relation", text, ("yes", "no"), answer, (pair, axis))


def _counts(layout: Arrangement, random: Generator) -> Iterator[SpatialQuestion]:
    for anchor, name in layout.names().items():
        for relation, (axis, _) in RELATIONS.items():
            those = layout.those(relation, anchor)
            if those is not None and str(len(those)) in COUNTS:
                text = f"How many objects are {relation} {name}?"
                yield SpatialQuestion("count", text, COUNTS, str(len(those)), (anchor, axis))


def _nearness(layout: Arrangement, random: Generator) -> Iterator[SpatialQuestion]:
    names = layout.names()
    for anchor in names:
        gaps = {
            n: np.linalg.norm(layout.seen[n].centre - layout.seen[anchor].centre) for n in names
        }
        others = shuffled(names.keys() - {anchor}, random)
        for pair in zip(others[::2], others[1::2], strict=False):
            near, far = sorted(pair, key=lambda n: float(gaps[n]))
            if gaps[far] > CLEARLY_NEARER * gaps[near]:
                text = f"Is {names[anchor]} nearer to {names[pair[0]]} than to {names[pair[1]]}?"
                answer = "yes" if pair[0] == near else "no"
                yield SpatialQuestion("nearness", text, ("yes", "no"), answer, anchor)


def _attributes(layout: Arrangement, random: Generator) -> Iterator[SpatialQuestion]:
    for anchor, name in layout.names().items():
        for relation, (axis, _) in RELATIONS.items():
            those = layout.those(relation, anchor) or []
            for extreme, beyond in EXTREMES.items():
                if len(those) < 2 or RELATIONS[beyond][0] == axis:
                    continue
                for one in those:
                    rest = [other for other in those if other != one]
                    if not all(layout.holds(one, beyond, other) for other in rest):
                        continue
                    # The wrong option is another object's, so common values give no hint.
                    rival = layout.attributes[shuffled(rest, random)[0]]
                    for field, value in layout.attributes[one].items():
                        if rival.get(field, value) != value:
                            text = (
                                f"Of the objects {relation} {name}, what {field} is the one "
                                f"{extreme}?"
                            )
                            options = tuple(sorted((value, rival[field])))
                            yield SpatialQuestion("attribute", text, options, value, (one, extreme))


FORMS: tuple[Callable[[Arrangement, Generator], Iterator[SpatialQuestion]], ...] = (
    _relations,
    _counts,
    _nearness,
    _attributes,
)


def questions(layout: Arrangement, random: Generator) -> list[SpatialQuestion]:
    """Takes a question of each form in turn until none is left. No subject occurs twice."""
    turns: list[tuple[int, SpatialQuestion]] = []
    for form in shuffled(FORMS, random):
        candidates = shuffled(form(layout, random), random)
        # Taking a rare answer as readily as a common one leaves less to drop when balancing.
        often = Counter(question.answer for question in candidates)
        candidates.sort(key=lambda each: random.exponential(often[each.answer]), reverse=True)
        by_subject = {question.subject: question for question in candidates}
        turns += enumerate(reversed(by_subject.values()))
    return [question for _, question in sorted(turns, key=lambda turn: turn[0])]
