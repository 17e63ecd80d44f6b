"""Draws the live and the final part before answers are balanced, so that each is balanced alone.

If a split were balanced as a whole, its live answers would tell how often each option is right in
its final part. Scenes that are added after a `score` are balanced apart too. Balancing drops only
questions with a commoner answer, so one that only one of two editions has would tell it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.open_scenes import Pools, assemble_sides, hidden_scenes
from spatialboard_evaluator.authoring.mint.record import MintRecord
from spatialboard_evaluator.authoring.mint.scene_assignment import Assignment
from spatialboard_evaluator.authoring.mint.secret_seed import SecretSeed
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.parts import Draw, SplitKey, draw_parts, scene_unit

# Balancing may drop all of a scene's questions, and leave a part short. Another draw may not.
ATTEMPTS = 20


@dataclass(frozen=True)
class SceneDraw:
    assignments: Sequence[Assignment]
    opened: Collection[Scene]
    settings: MintSettings
    secret: SecretSeed
    # As in the record of the mint.
    additions: Mapping[str, int] = field(default_factory=dict)

    def unit(self, scene: Scene) -> str:
        return scene_unit(self.secret.name("scene", scene.digest))

    def hidden(self, assignment: Assignment) -> list[Scene]:
        return [scene for scene in assignment.scenes if scene not in self.opened]

    def live(self, draw: Draw) -> set[Scene]:
        scenes = (scene for each in self.assignments for scene in self.hidden(each))
        return {scene for scene in scenes if draw.units.get(self.unit(scene)) == "live"}

    def pools(self, live: Collection[Scene]) -> Pools:
        return {
            scene: ("live",) * (scene in live) + (str(added),) * (added > 0)
            for assignment in self.assignments
            for scene in self.hidden(assignment)
            for added in [max((self.additions.get(f.digest, 0) for f in scene.frames), default=0)]
        }

    def with_additions(self, past: Draw | None, record: MintRecord) -> "SceneDraw":
        """New scenes are an addition if their recipe has been scored on a live part."""
        additions, number = dict(record.additions), max(record.additions.values(), default=0) + 1
        scored = self.live(past) if past and past.minted_for is None else set()
        for assignment in (each for each in self.assignments if scored.intersection(each.scenes)):
            for scene in self.hidden(assignment):
                if not any(frame.digest in record.frames for frame in scene.frames):
                    additions |= {frame.digest: number for frame in scene.frames}
        return replace(self, additions=additions)

    def units_by_frame(self) -> dict[str, str]:
        scenes = (scene for each in self.assignments for scene in self.hidden(each))
        return {frame.digest: self.unit(scene) for scene in scenes for frame in scene.frames}

    def after(self, past: Draw | None, record: MintRecord, holdout: float) -> Draw | None:
        """The board's draw once this mint is installed. It is `past` if nothing is new."""
        start = past
        # Nobody has been scored on a draw that still says what it was minted for.
        if start is None or (holdout and start.minted_for not in (None, holdout)):
            start = Draw(secret=self.secret.name("parts"), minted_for=holdout)
        draw = self._with_renamed_scenes(start, record)
        draw = self._extended(draw, holdout) if holdout else draw
        return draw if draw.units or past else None

    def _with_renamed_scenes(self, past: Draw, record: MintRecord) -> Draw:
        """A scene is named after its first frame. If that changes, it still keeps its part."""
        units = dict(past.units)
        for frame, unit in self.units_by_frame().items():
            if part := past.units.get(record.units.get(frame, "")):
                units.setdefault(unit, part)
        return past.model_copy(update={"units": units})

    def _extended(self, past: Draw, holdout: float) -> Draw:
        """`past`, with a part for each new scene, unless its recipe is held out whole."""
        whole = self._splits(live=())
        for attempt in range(ATTEMPTS):
            order = past.model_copy(update={"secret": self.secret.name("parts", attempt)})
            parts = draw_parts(whole, order, {}, holdout)
            live, units = self.live(parts.draw), dict(parts.draw.units)
            for assignment in self.assignments:
                if live.intersection(assignment.scenes):
                    for unit in sorted(map(self.unit, self.hidden(assignment))):
                        units.setdefault(unit, "final")
            draw = past.model_copy(update={"units": units})
            if draw_parts(self._splits(live), draw, {}, holdout).held.keys() <= parts.held.keys():
                break
        return draw

    def _splits(self, live: Collection[Scene]) -> dict[SplitKey, set[str]]:
        pools = self.pools(live)
        tasks = [
            task
            for each in self.assignments
            if each.scenes
            for task in assemble_sides(each, self.opened, self.settings, self.secret, pools)
        ]
        return {key: set(map(self.unit, scenes)) for key, scenes in hidden_scenes(tasks).items()}
