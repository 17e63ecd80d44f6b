"""UniQA-3D's keypoint matching: pairs of views that share enough of a scene."""

from itertools import islice

import numpy as np
from numpy.random import Generator

from evaluator.mint.assets import photograph, true_depth
from evaluator.mint.captures import Scene
from evaluator.mint.frames import Frame
from evaluator.mint.recipe import Draft, DraftTask, Recipe, Unsuited, lacks_poses
from evaluator.mint.settings import Settings
from evaluator.mint.views import POSE_HINT, overlap, relative_pose, separate_pairs


def propose(scene: Scene, settings: Settings, random: Generator) -> list[Draft]:
    wanted = settings.keypoint_matching
    pairs = separate_pairs(scene, lambda a, b: overlap(a, b) >= wanted.min_overlap, random)
    drafts = [_draft(scene, pair) for pair in islice(pairs, wanted.pairs)]
    if not drafts:
        raise Unsuited(
            f"no two distinct views that overlap by {wanted.min_overlap:.0%} {POSE_HINT}"
        )
    return drafts


def _draft(scene: Scene, frames: tuple[Frame, Frame]) -> Draft:
    pose = relative_pose(*frames)
    item = {
        "split": "regular",
        "images": [photograph(frame, view) for view, frame in enumerate(frames, start=1)],
        "sizes": [frame.size for frame in frames],
    }
    truth = {
        "depths": [true_depth(frame, view) for view, frame in enumerate(frames, start=1)],
        "intrinsics": [frame.intrinsics for frame in frames],
        "pose": pose.round(9).tolist(),
        "overlap": round(overlap(*frames), 3),
        "turn": round(float(np.degrees(np.arccos(pose[2, 2].clip(-1, 1)))), 1),
        "source": [frame.source for frame in frames],
    }
    return Draft(scene, item, truth)


def assemble(drafts: list[Draft], settings: Settings, random: Generator) -> list[DraftTask]:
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
