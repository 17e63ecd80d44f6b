"""Pumpire: how far apart are two markers, whose distance was measured with a tape?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from spatialboard_evaluator.authoring.importers.sensor_split import challenge_scenes
from spatialboard_evaluator.authoring.mint.assets import photograph, prior, prior_scale
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.frames import Array, Frame
from spatialboard_evaluator.authoring.mint.markers import marked_frames
from spatialboard_evaluator.authoring.mint.recipe import Draft, DraftTask, Recipe, Unsuited
from spatialboard_evaluator.authoring.mint.settings import Distance, MintSettings
from spatialboard_evaluator.authoring.mint.views import read_at

FOR_COMPLETION = ("intrinsics", "prior", "prior_scale", "sparse_priors")
TRACKS = {
    "estimation": {"description": "From colour alone, with the method's own intrinsics."},
    "completion": {
        "description": "From colour, the true intrinsics and the sensor's depth: a 16-bit PNG in "
        "the item's `prior_scale` units a metre. Its `sparse_priors` keep only so many readings.",
        "intrinsics": "given",
    },
}


@dataclass(frozen=True)
class MarkedScene:
    """A scene's marked frames, and its video groups as lists of positions in `frames`."""

    frames: list[Draft]
    groups: list[list[int]]


def lacks(scene: Scene) -> str | None:
    if not scene.markers:
        return "no marker pixels (markers.csv)"
    return None if scene.notes.distance else "no measured `distance` (scene.yml)"


def propose(scene: Scene, settings: MintSettings, random: Generator) -> list[MarkedScene]:
    wanted = settings.distance
    marked = list({f.digest: (f, pixels) for f, pixels in marked_frames(scene).items()}.values())
    if len(marked) < 2:
        raise Unsuited(
            "both markers in only one frame (list more frames, or add poses that carry them)"
        )
    spread = np.unique(np.linspace(0, len(marked) - 1, wanted.frames).round().astype(int))
    frames = [_draft(scene, *marked[at], wanted, random) for at in spread]
    draws = range(wanted.groups if len(frames) >= wanted.group_size else 0)
    groups = (sorted(random.permutation(len(frames))[: wanted.group_size].tolist()) for _ in draws)
    return [MarkedScene(frames, list(groups))]


def _draft(scene: Scene, frame: Frame, pixels: Array, wanted: Distance, random: Generator) -> Draft:
    item: dict[str, Any] = {
        "images": [photograph(frame)],
        "width": frame.size[0],
        "height": frame.size[1],
        "points": pixels.tolist(),
        "intrinsics": frame.intrinsics,
    }
    truth: dict[str, Any] = {"distance": scene.notes.distance, "intrinsics": frame.intrinsics}
    if frame.sensor_file:
        readings = np.flatnonzero(frame.sensor)
        most = min(max(wanted.sparse_priors, default=0), len(readings))
        # One order for all densities, so that a sparser prior is part of each denser one.
        order = random.choice(readings, most, replace=False)
        item["prior"] = prior(frame, lambda: frame.sensor)
        item["prior_scale"] = prior_scale(frame.sensor)
        item["sparse_priors"] = {
            str(count): prior(frame, lambda: frame.sensor, order[:count])
            for count in wanted.sparse_priors
        }
        truth["sensor"] = read_at(frame.sensor, pixels).astype(float).round(6).tolist()
    return Draft(scene, item, truth | {"source": [frame.source]})


def assemble(
    marked_scenes: list[MarkedScene], settings: MintSettings, random: Generator
) -> list[DraftTask]:
    short, scenes = sum(not marked.groups for marked in marked_scenes), len(marked_scenes)
    # If the two tasks differed by only a few scenes, their scores would reveal those scenes.
    if from_both := 2 * short < scenes:
        marked_scenes = [marked for marked in marked_scenes if marked.groups]
    wanted = settings.distance
    frames = [draft for marked in marked_scenes for draft in marked.frames]
    sensed = [draft for draft in frames if "sensor" in draft.truth]
    completion = len(sensed) == len(frames)
    hard = _hard_scenes(sensed, wanted.challenge_rsd)

    def placed(draft: Draft, **more: object) -> Draft:
        item = {k: v for k, v in draft.item.items() if completion or k not in FOR_COMPLETION}
        split = "challenge" if draft.scene.digest in hard else "normal"
        return Draft(draft.scene, {"split": split} | more | item, draft.truth)

    video = [
        placed(marked.frames[at], group=f"{marked.frames[at].scene.digest} {number}", frame=place)
        for marked in marked_scenes
        for number, group in enumerate(marked.groups)
        for place, at in enumerate(group)
    ]
    spec = {
        "kind": "distance",
        "splits": ["normal", "challenge"],
        "tracks": TRACKS if completion else {"estimation": TRACKS["estimation"]},
        "challenge_rsd": wanted.challenge_rsd,
    }
    of_image = {
        "title": "Distance from one image",
        "description": "How far apart are two markers? A scene is in the challenge split if the "
        f"raw sensor's own distances vary by over {100 * wanted.challenge_rsd:g} % between views.",
    }
    of_video = {
        "title": "Distance from video",
        "description": f"The same scenes, seen in groups of {wanted.group_size} frames, "
        f"{wanted.groups} groups a scene. Each occurrence of a frame is an item.",
    }
    no_sensor = (
        f"{len(frames) - len(sensed):,} frames have no raw_depth, so there is no completion "
        "track, and their scenes count as normal. Name a sensor's own maps raw_depth."
    )
    too_short = (
        f"{short:,} of {scenes:,} scenes have under {wanted.group_size} marked frames, and "
        f"are left out{' of both distance tasks' if from_both else ''} (distance: group_size)."
    )
    image = [placed(draft) for draft in frames]
    return [
        DraftTask("distance-image", spec | of_image, image, () if completion else (no_sensor,)),
        DraftTask("distance-video", spec | of_video, video, (too_short,) if short else ()),
    ]


def _hard_scenes(sensed: list[Draft], threshold: float) -> set[str]:
    if not sensed:
        return set()
    return challenge_scenes(
        [draft.scene.digest for draft in sensed],
        [draft.item["points"] for draft in sensed],
        [draft.truth["sensor"] for draft in sensed],
        [draft.truth["intrinsics"] for draft in sensed],
        threshold,
    )


# It needs twice as many scenes, because its two splits share none.
DISTANCE = Recipe("distance", propose, assemble, lacks, weight=2)
