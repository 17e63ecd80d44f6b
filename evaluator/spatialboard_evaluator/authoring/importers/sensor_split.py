"""Pumpire's rule for telling hard scenes: those on which the raw sensor disagrees with itself."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spatialboard.metrics.pooling import SPREAD, Scenes
from spatialboard_evaluator.scorers.distance import clamped, sensor_distances


def challenge_scenes(
    scenes: Sequence[str],
    points: ArrayLike,
    sensor: ArrayLike,
    intrinsics: ArrayLike,
    threshold: float,
) -> set[str]:
    """The scenes whose sensor RSD, exactly as the sensor's row is scored, is above the threshold.

    Takes one entry per frame: marked pixels (n, 2, 2), the sensor's z there (n, 2), and fx, fy, cx,
    cy (n, 4).
    """
    names, of_frame, sizes = np.unique(scenes, return_inverse=True, return_counts=True)
    order = np.argsort(of_frame, kind="stable")
    arrays = (np.asarray(values, np.float64)[order] for values in (points, sensor, intrinsics))
    distances, invalid = clamped(sensor_distances(*arrays))
    terms = np.stack([distances, ~invalid])[None]
    spreads = SPREAD.per_scene(terms, Scenes(np.cumsum(sizes) - sizes, sizes))[0, 1]
    return set(names[spreads > threshold].tolist())
