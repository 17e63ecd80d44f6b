"""The sets of hidden items that have had a public score, kept so that no near copy gets one.

Two scores on sets that differ by a few scenes give those scenes away, by subtraction.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatialboard import atomic
from spatialboard.results.fingerprints import digest
from spatialboard.results.schema import Results
from spatialboard_evaluator.parts import FEWEST_UNITS
from spatialboard_evaluator.run.failures import Undecided
from spatialboard_evaluator.statistics.subsets import make_subsets
from spatialboard_evaluator.truth import Truth

# A split, and a slice's level or "".
Place = tuple[str, str]
# Each item's unit and id.
Members = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class PublishedSets:
    folder: Path
    truth: Truth
    # Whether the maintainer has said that the difference may be known.
    accepted: bool

    @cached_property
    def _new(self) -> dict[Place, tuple[str, Members]]:
        """The sets that are large enough to publish and never were, each with its file's name."""
        items, found = self.truth.task.items, {}
        named = [(item.id if item.scene is None else item.scene, item.id) for item in items]
        for subset in make_subsets(self.truth):
            if (units := len(subset.scenes.starts)) >= FEWEST_UNITS:
                members = [named[at] for at in dict.fromkeys(subset.positions.tolist())]
                if not (self.folder / (name := f"{units}-{digest(members)}.json")).exists():
                    found[subset.split, subset.slice] = name, members
        return found

    @cached_property
    def too_close(self) -> dict[Place, int]:
        """The sets that differ from a published one by under ten units, and by how many."""
        gaps = {place: min(self._gaps(*new), default=0) for place, new in self._new.items()}
        return {place: gap for place, gap in gaps.items() if gap and not self.accepted}

    def _gaps(self, name: str, members: Members) -> Iterator[int]:
        for path in self.folder.glob("*-*.json"):
            if abs(_units(path.name) - _units(name)) < FEWEST_UNITS:
                earlier = {(unit, item) for unit, item in json.loads(path.read_bytes())}
                if (gap := len({unit for unit, _ in earlier ^ set(members)})) < FEWEST_UNITS:
                    yield gap

    def require_distance(self, command: str) -> None:
        """A slice's level that is too close is only withheld, but a whole split cannot be."""
        task = self.truth.task
        noun = "scene" if any(item.scene is not None for item in task.items) else "item"
        for (split, level), gap in self.too_close.items():
            if not level:
                raise Undecided(
                    f"{task.id}, {split}: differs in only {gap} {noun}{'s' * (gap > 1)} from what "
                    "has had a published score, so subtracting the scores would give that truth "
                    f"away. Undo the change, or change at least {FEWEST_UNITS} {noun}s. If that "
                    f"truth may be known, pass --accept-small-change {task.id} to `{command}` once."
                )

    def save(self, results: Results) -> None:
        """Chance and cited rows follow from public files, so they use no set up."""
        telling = (c for c in results.cells if c.source != "reported" and c.method != "chance")
        places = {(cell.split, cell.slice) for cell in telling}
        for place, (name, members) in self._new.items():
            if place in places or (self.accepted and not place[1]):
                atomic.write(self.folder / name, json.dumps(members))


def _units(name: str) -> int:
    return int(name.partition("-")[0])
