"""A pair's matches on its two images, beside the true ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from spatialboard.arrays import to_numpy
from spatialboard_evaluator.evaluate.pictures import Picture, mark
from spatialboard_evaluator.scorers.matching import MatchingScorer


def pictures(
    scorer: MatchingScorer, predictions: NDArray[Any], position: int, photos: list[Picture]
) -> list[Picture]:
    matches = predictions[position].astype(np.float64)
    # Only this pair's true maps are read.
    sources = np.full((*predictions.shape[:2], 2), np.nan)
    sources[position] = matches[:, :2]
    with np.errstate(all="ignore"):
        true = to_numpy(scorer.carry(scorer.floats(sources), 0, scorer.poses))[position]
    sizes = scorer.items[position].sizes
    blank = [Image.new("RGB", (480, max(480 * h // w, 1)), "grey") for w, h in sizes]
    first, second = [photo.image for photo in photos] if len(photos) == 2 else blank
    starts = (matches[:, :2] + 0.5) * first.width / sizes[0][0]
    # A point far outside the image would only be lost, or overflow.
    ends, targets = (
        ((points + 0.5) * second.width / sizes[1][0]).clip(0, second.size)
        for points in (matches[:, 2:], true)
    )
    for at in np.flatnonzero(np.isfinite(matches).all(-1)):
        if np.isfinite(targets[at]).all():
            ImageDraw.Draw(second).line([*ends[at], *targets[at]], "yellow", 2)
            mark(second, targets[at], "", "lime")
        mark(first, starts[at].clip(0, first.size), str(at + 1))
        mark(second, ends[at], str(at + 1))
    return [
        Picture("Where the matches start", first),
        Picture("Where they end. Green marks the true end.", second),
    ]
