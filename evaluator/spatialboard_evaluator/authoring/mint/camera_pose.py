"""UniQA-3D's camera pose: which way did the camera move, along the one axis that matters?"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from spatialboard_evaluator.authoring.mint.assets import photograph
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.frames import Frame
from spatialboard_evaluator.authoring.mint.recipe import (
    Draft,
    DraftTask,
    Recipe,
    Unsuited,
    lacks_poses,
)
from spatialboard_evaluator.authoring.mint.secret_seed import deck, grouped, upside_down
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.views import (
    POSE_HINT,
    overlap,
    relative_pose,
    separate_pairs,
    turn,
)

# A is towards the negative end of the camera's axis, and its y points down.
OPTIONS = {
    "horizontal": {"A": "move left", "B": "move right"},
    "vertical": {"A": "move up", "B": "move down"},
}


@dataclass(frozen=True)
class CameraMove:
    scene: Scene
    # From the first to the second, the camera moves right or down.
    frames: tuple[Frame, Frame]
    axis: str
    flipped: bool


def _direction(first: Frame, second: Frame, dominance: float) -> tuple[str, bool] | None:
    """The axis that dominates the move as both cameras see it, and whether it goes up that axis."""
    there, back = relative_pose(second, first)[:3, 3], relative_pose(first, second)[:3, 3]
    for at, axis in enumerate(OPTIONS):
        clear = (abs(t[at]) >= dominance * np.abs(np.delete(t, at)).max() for t in (there, back))
        if all(clear) and there[at] * back[at] < 0:
            return axis, bool(there[at] > 0)
    return None


def propose(scene: Scene, settings: MintSettings, random: Generator) -> list[CameraMove]:
    wanted = settings.camera_pose

    def suits(first: Frame, second: Frame) -> bool:
        clear = _direction(first, second, wanted.dominance) is not None
        clear = clear and turn(first, second) <= wanted.max_angle
        return clear and overlap(first, second) >= wanted.min_overlap

    found = []
    for first, second in islice(separate_pairs(scene, suits, random), wanted.pairs):
        direction = _direction(first, second, wanted.dominance)
        assert direction
        found.append(((first, second) if direction[1] else (second, first), direction[0]))
    if not found:
        raise Unsuited(
            f"no two views that overlap and lie mainly beside or above each other {POSE_HINT}"
        )
    return [
        CameraMove(scene, frames, axis, flipped)
        for group in grouped(found, lambda pair: pair[1])
        for (frames, axis), flipped in zip(
            group, upside_down(len(group), wanted.flipped, random), strict=True
        )
    ]


def assemble(moves: list[CameraMove], settings: MintSettings, random: Generator) -> list[DraftTask]:
    drafts = [
        _draft(move, answer)
        for group in grouped(moves, lambda move: (move.flipped, move.axis))
        for move, answer in zip(group, deck("AB", len(group), random), strict=True)
    ]
    spec = {
        "kind": "choice",
        "title": "Camera pose",
        "description": "Which way did the camera move between two views? The options name the "
        "dominant axis. In the flipped split the camera itself is upside down, so directions are "
        "those of the pictures as shown.",
        "prompt": "The camera that took image 1 then took image 2. Which way did it move?",
        "splits": ["regular", "flipped"],
        "synonyms": {
            text: [text.split()[1]] for both in OPTIONS.values() for text in both.values()
        },
        "slices": {"axis": {"title": "Axis of the motion"}},
    }
    return [DraftTask("camera-pose", spec, drafts)]


def _draft(move: CameraMove, answer: str) -> Draft:
    # Half a turn of the camera reverses both of its axes.
    frames = move.frames if (answer == "B") != move.flipped else move.frames[::-1]
    item = {
        "split": "flipped" if move.flipped else "regular",
        "images": [photograph(frame, n, move.flipped) for n, frame in enumerate(frames, start=1)],
        "options": OPTIONS[move.axis],
    }
    truth = {"answer": answer, "axis": move.axis, "source": [frame.source for frame in frames]}
    return Draft(move.scene, item, truth)


CAMERA_POSE = Recipe("camera-pose", lacks_poses, propose, assemble)
