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
from spatialboard_evaluator.authoring.mint.secret_seed import Secret
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.spatial_vqa import SPATIAL_VQA

# Those that ask most of a scene come first, and win ties.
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
SPENT = "been put to another use by an earlier mint (if nobody has seen it, pass --new-seed)"


@dataclass
class Share:
    """What one recipe got."""

    recipe: Recipe[Any]
    scenes: list[Scene] = field(default_factory=list)
    proposals: list[Any] = field(default_factory=list)
    # How many scenes it did not get, by why not.
    passed_over: Counter[str] = field(default_factory=Counter)
    # Of those, the ones that it tried, by why they gave nothing.
    unsuited: dict[str, list[Scene]] = field(default_factory=dict)


def allot(
    scenes: Sequence[Scene],
    settings: MintSettings,
    secret: Secret,
    hidden: bool,
    earlier: Mapping[str, str],
) -> list[Share]:
    """`earlier` names the use that an earlier mint made of a frame, by the frame's digest."""
    shares = [Share(recipe) for recipe in RECIPES if settings.allows(recipe.name)]
    able = {
        scene: [share for share in shares if _may(share, scene, settings, earlier)]
        for scene in scenes
    }
    # Scenes with the fewest uses choose first, which leaves rich ones for demanding recipes.
    order = sorted(scenes, key=lambda scene: (len(able[scene]), secret.name("turn", scene.digest)))
    with Problems() as problems:
        for scene in order:
            taken = False
            for share in sorted(able[scene], key=lambda s: len(s.scenes) / s.recipe.appetite):
                if taken and hidden:
                    share.passed_over[ELSEWHERE] += 1
                    continue
                with problems.collect():
                    taken |= _offer(share, scene, settings, secret)
    return shares


def _may(share: Share, scene: Scene, settings: MintSettings, earlier: Mapping[str, str]) -> bool:
    use = share.recipe.use(scene, settings)
    if share.recipe.lacks and (lack := share.recipe.lacks(scene)):
        share.passed_over[lack] += 1
    elif not scene.notes.allows(share.recipe.name):
        share.passed_over["other `tasks` named in scene.yml"] += 1
    elif any(earlier.get(frame.digest, use) != use for frame in scene.frames):
        share.passed_over[SPENT] += 1
    else:
        return True
    return False


def _offer(share: Share, scene: Scene, settings: MintSettings, secret: Secret) -> bool:
    random = secret.random("propose", share.recipe.name, scene.digest)
    try:
        share.proposals += share.recipe.propose(scene, settings, random)
    except Unsuited as reason:
        share.passed_over[str(reason)] += 1
        share.unsuited.setdefault(str(reason), []).append(scene)
        return False
    share.scenes.append(scene)
    return True
