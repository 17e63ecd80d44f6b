"""Dense depth, from colour alone or with a prior. They are two tasks, on different scenes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.random import Generator

from spatialboard_evaluator.authoring.mint.assets import photograph, prior, prior_scale, true_depth
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.frames import Frame
from spatialboard_evaluator.authoring.mint.recipe import (
    Draft,
    DraftTask,
    Recipe,
    Unsuited,
    lacks_nothing,
)
from spatialboard_evaluator.authoring.mint.secret_seed import shuffled
from spatialboard_evaluator.authoring.mint.settings import MintSettings

# A frame needs this many measured pixels, beyond any that its prior gives away.
FEWEST_PIXELS = 1000
# Two maps hold the same reading where they differ by less than this, in metres.
SAME_READING = 0.0006


def _frames(scene: Scene, most: int, fewest_pixels: int, random: Generator) -> Iterator[Frame]:
    distinct = shuffled({frame.digest: frame for frame in scene.frames}.values(), random)
    measured = (frame for frame in distinct if np.count_nonzero(frame.depth) >= fewest_pixels)
    if not (frames := list(islice(measured, most))):
        raise Unsuited(f"no frame with {fewest_pixels:,} measured pixels")
    return iter(frames)


def _draft(scene: Scene, frame: Frame) -> Draft:
    width, height = frame.size
    return Draft(
        scene,
        {"split": "test", "images": [photograph(frame)], "width": width, "height": height},
        {"depth": true_depth(frame), "intrinsics": frame.intrinsics, "source": [frame.source]},
    )


def propose_estimation(scene: Scene, settings: MintSettings, random: Generator) -> list[Draft]:
    return [_draft(scene, f) for f in _frames(scene, settings.dense.frames, FEWEST_PIXELS, random)]


def propose_completion(scene: Scene, settings: MintSettings, random: Generator) -> list[Draft]:
    points = settings.dense.prior_points
    frames = _frames(scene, settings.dense.frames, FEWEST_PIXELS + points, random)
    return [_with_prior(_draft(scene, frame), frame, points, random) for frame in frames]


def _with_prior(draft: Draft, frame: Frame, points: int, random: Generator) -> Draft:
    item, truth = draft.item | {"intrinsics": frame.intrinsics}, dict(draft.truth)
    if frame.sensor_file and not _sensor_is_the_truth(frame):
        item["prior"] = prior(frame, lambda: frame.sensor)
        item["prior_scale"] = prior_scale(frame.sensor)
    else:
        given = random.choice(np.flatnonzero(frame.depth), points, replace=False)
        item["prior"] = prior(frame, lambda: frame.depth, given)
        item["prior_scale"] = prior_scale(frame.depth)
        truth["depth"] = true_depth(frame, without=given)
    return Draft(draft.scene, item, truth)


def _sensor_is_the_truth(frame: Frame) -> bool:
    """As when the truth is the sensor's own map, or that map with its holes filled."""
    both = (frame.depth > 0) & (frame.sensor > 0)
    same = np.abs(frame.depth - frame.sensor)[both] < SAME_READING
    return bool(2 * same.sum() >= both.sum())


def assemble_estimation(
    drafts: list[Draft], settings: MintSettings, random: Generator
) -> list[DraftTask]:
    spec = {
        "kind": "dense",
        "title": "Dense depth",
        "description": "A depth for every pixel of one photograph.",
        "splits": ["test"],
        "tracks": {
            "metric": {"description": "In metres, as it stands."},
            "scale": {"description": "Up to one factor a frame.", "alignment": "scale"},
            "affine": {"description": "Up to a factor and a shift.", "alignment": "affine"},
            "inverse-affine": {
                "description": "Up to a factor and a shift in inverse depth.",
                "alignment": "inverse-affine",
            },
        },
    }
    return [DraftTask("dense-depth", spec, drafts)]


def assemble_completion(
    drafts: list[Draft], settings: MintSettings, random: Generator
) -> list[DraftTask]:
    spec = {
        "kind": "dense",
        "title": "Depth completion",
        "description": "A depth for every pixel, given the intrinsics and a partial depth map: "
        "a 16-bit PNG in the item's `prior_scale` units a metre, with 0 for no reading.",
        "splits": ["test"],
        "tracks": {"completion": {"intrinsics": "given"}},
    }
    return [DraftTask("depth-completion", spec, drafts)]


DENSE_DEPTH = Recipe("dense-depth", lacks_nothing, propose_estimation, assemble_estimation)
DEPTH_COMPLETION = Recipe(
    "depth-completion", lacks_nothing, propose_completion, assemble_completion
)
