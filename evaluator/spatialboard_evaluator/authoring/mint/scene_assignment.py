"""Decides which scenes go to which recipe.

Under hidden truth a scene serves one recipe alone. Otherwise one task's depth prior, second view
or unedited frame would answer another task's questions about the same scene.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spatialboard.errors import Problems
from spatialboard_evaluator.authoring.mint.camera_pose import CAMERA_POSE
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.dense import DENSE_DEPTH, DEPTH_COMPLETION
from spatialboard_evaluator.authoring.mint.distance import DISTANCE
from spatialboard_evaluator.authoring.mint.keypoints import KEYPOINT_MATCHING
from spatialboard_evaluator.authoring.mint.moved_object import MOVED_OBJECT
from spatialboard_evaluator.authoring.mint.recipe import Recipe, Unsuited
from spatialboard_evaluator.authoring.mint.relative_depth import RELATIVE_DEPTH
from spatialboard_evaluator.authoring.mint.secret_seed import SecretSeed
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.spatial_vqa import SPATIAL_VQA

# The recipes that need most from a scene come first, and win ties.
RECIPES: tuple[Recipe[Any], ...] = (
    DISTANCE,
    MOVED_OBJECT,
    SPATIAL_VQA,
    CAMERA_POSE,
    KEYPOINT_MATCHING,
    RELATIVE_DEPTH,
    DENSE_DEPTH,
    DEPTH_COMPLETION,
)
ELSEWHERE = "gone to other tasks, since a hidden scene serves only one (see --tasks)"
USED_EARLIER = "been put to another use by an earlier mint (if nobody has seen it, pass --new-seed)"


@dataclass
class Assignment:
    """The scenes and questions that one recipe received."""

    recipe: Recipe[Any]
    scenes: list[Scene] = field(default_factory=list)
    proposals: list[Any] = field(default_factory=list)
    # For each reason, the number of scenes that it did not receive.
    passed_over: Counter[str] = field(default_factory=Counter)
    # For each reason, the scenes that it tried and that gave no question.
    unsuited: dict[str, list[Scene]] = field(default_factory=dict)


def assign_scenes(
    scenes: Sequence[Scene],
    settings: MintSettings,
    secret: SecretSeed,
    hidden: bool,
    earlier: Mapping[str, str],
) -> list[Assignment]:
    """`earlier` names the use that an earlier mint made of a frame, by the frame's digest."""
    assignments = [Assignment(recipe) for recipe in RECIPES if settings.allows(recipe.name)]
    able = {
        scene: [
            assignment
            for assignment in assignments
            if _can_use(assignment, scene, settings, earlier)
        ]
        for scene in scenes
    }
    # Scenes with the fewest uses choose first, which leaves rich ones for demanding recipes.
    order = sorted(scenes, key=lambda scene: (len(able[scene]), secret.name("turn", scene.digest)))
    with Problems() as problems:
        for scene in order:
            taken = False
            for assignment in sorted(able[scene], key=lambda s: len(s.scenes) / s.recipe.weight):
                if taken and hidden:
                    assignment.passed_over[ELSEWHERE] += 1
                    continue
                with problems.collect():
                    taken |= _offer(assignment, scene, settings, secret)
    return assignments


def _can_use(
    assignment: Assignment, scene: Scene, settings: MintSettings, earlier: Mapping[str, str]
) -> bool:
    use = assignment.recipe.use(scene, settings)
    if assignment.recipe.lacks and (lack := assignment.recipe.lacks(scene)):
        assignment.passed_over[lack] += 1
    elif not scene.notes.allows(assignment.recipe.name):
        assignment.passed_over["other `tasks` named in scene.yml"] += 1
    elif any(earlier.get(frame.digest, use) != use for frame in scene.frames):
        assignment.passed_over[USED_EARLIER] += 1
    else:
        return True
    return False


def _offer(
    assignment: Assignment, scene: Scene, settings: MintSettings, secret: SecretSeed
) -> bool:
    random = secret.random("propose", assignment.recipe.name, scene.digest)
    try:
        assignment.proposals += assignment.recipe.propose(scene, settings, random)
    except Unsuited as reason:
        assignment.passed_over[str(reason)] += 1
        assignment.unsuited.setdefault(str(reason), []).append(scene)
        return False
    assignment.scenes.append(scene)
    return True
