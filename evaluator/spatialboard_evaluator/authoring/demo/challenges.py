"""The demo's two challenges: one that has its final ranking, and one that is still running."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from spatialboard import clock


@dataclass(frozen=True)
class Challenge:
    name: str
    title: str
    about: str
    recipes: tuple[str, ...]
    # Of its rooms. Those of the practice benchmark have 0.
    seed: int
    has_deadline: bool = False

    @property
    def scenes(self) -> dict[str, int]:
        """Enough for a live part, a final part and an open split."""
        return dict.fromkeys(self.recipes, 24)

    @property
    def definition(self) -> dict[str, Any]:
        """What its organiser adds to benchmark.yml."""
        fields: dict[str, Any] = {
            "title": self.title,
            "description": f"{self.about} Its rooms are synthetic, and anyone who runs the demo "
            "has their answers.",
        }
        deadline = date(clock.now().year + 1, 6, 30)
        return fields | ({"closes": deadline} if self.has_deadline else {})


FINISHED = Challenge(
    "depth-cup",
    "Depth cup",
    "An example of a finished challenge. Its final ranking is frozen, and its live board carries "
    "on. Its one rule is that a method may not give the same option to every question.",
    ("relative-depth", "dense-depth"),
    seed=1,
)
RUNNING = Challenge(
    "scene-cup",
    "Scene cup",
    "An example of a running challenge. Its tables show the live part, and the final part stays "
    "unscored until after the deadline.",
    ("spatial-vqa", "depth-completion"),
    seed=2,
    has_deadline=True,
)
CHALLENGES = (FINISHED, RUNNING)

FINAL_NAME = "first-round"
# Enters the finished challenge after its final ranking, and so is only on the live board.
LATECOMER = "dark-is-deep"
DISQUALIFIED = {
    "method": "first-option",
    "benchmark": FINISHED.name,
    "reason": "It gives the same option to every question, which the rules forbid.",
}
