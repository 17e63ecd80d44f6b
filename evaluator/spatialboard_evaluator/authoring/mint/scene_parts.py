"""Draws the live and the final part before answers are balanced, so that each is balanced alone.

If a split were balanced as a whole, its live answers would tell how often each option is right in
its final part.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.open_scenes import assemble_sides, hidden_scenes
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

    def unit(self, scene: Scene) -> str:
        return scene_unit(self.secret.name("scene", scene.digest))

    def hidden(self, assignment: Assignment) -> list[Scene]:
        return [scene for scene in assignment.scenes if scene not in self.opened]

    def live(self, draw: Draw) -> set[Scene]:
        scenes = (scene for each in self.assignments for scene in self.hidden(each))
        return {scene for scene in scenes if draw.units.get(self.unit(scene)) == "live"}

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
        tasks = [
            task
            for each in self.assignments
            if each.scenes
            for task in assemble_sides(each, self.opened, self.settings, self.secret, live)
        ]
        return {key: set(map(self.unit, scenes)) for key, scenes in hidden_scenes(tasks).items()}
