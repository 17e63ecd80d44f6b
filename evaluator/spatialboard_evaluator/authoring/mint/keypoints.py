"""UniQA-3D's keypoint matching: pairs of views that share enough of a scene."""

from itertools import islice

from numpy.random import Generator

from spatialboard_evaluator.authoring.mint.assets import photograph, true_depth
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.frames import Frame
from spatialboard_evaluator.authoring.mint.recipe import (
    Draft,
    DraftTask,
    Recipe,
    Unsuited,
    lacks_poses,
)
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.views import (
    POSE_HINT,
    overlap,
    relative_pose,
    separate_pairs,
    turn,
)


def propose(scene: Scene, settings: MintSettings, random: Generator) -> list[Draft]:
    wanted = settings.keypoint_matching

    def suits(first: Frame, second: Frame) -> bool:
        # Opposite views of a floor overlap well, and nobody could match them.
        alike = turn(first, second) <= wanted.max_angle
        return alike and overlap(first, second) >= wanted.min_overlap

    pairs = islice(separate_pairs(scene, suits, random), wanted.pairs)
    if not (drafts := [_draft(scene, pair) for pair in pairs]):
        raise Unsuited(
            f"no two distinct views within {wanted.max_angle:g}° that overlap by "
            f"{wanted.min_overlap:.0%} {POSE_HINT}"
        )
    return drafts


def _draft(scene: Scene, frames: tuple[Frame, Frame]) -> Draft:
    item = {
        "split": "regular",
        "images": [photograph(frame, view) for view, frame in enumerate(frames, start=1)],
        "sizes": [frame.size for frame in frames],
    }
    truth = {
        "depths": [true_depth(frame, view) for view, frame in enumerate(frames, start=1)],
        "intrinsics": [frame.intrinsics for frame in frames],
        "pose": relative_pose(*frames).round(9).tolist(),
        "overlap": round(overlap(*frames), 3),
        "turn": round(turn(*frames), 1),
        "source": [frame.source for frame in frames],
    }
    return Draft(scene, item, truth)


def assemble(drafts: list[Draft], settings: MintSettings, random: Generator) -> list[DraftTask]:
    spec = {
        "kind": "matching",
        "title": "Keypoint matching",
        "description": "Choose five points in one view of a scene, and find them in another.",
        "splits": ["regular"],
        "slices": {
            "turn": {
                "title": "Angle between the views",
                "bins": [0, 15, 180],
                "labels": ["under 15°", "over 15°"],
            }
        },
    }
    return [DraftTask("keypoint-matching", spec, drafts)]


KEYPOINT_MATCHING = Recipe("keypoint-matching", lacks_poses, propose, assemble)
