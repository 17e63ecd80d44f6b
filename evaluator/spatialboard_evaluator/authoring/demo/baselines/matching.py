"""Baselines that match two views. Each returns rows of x0, y0, x1, y1 and a score."""

import numpy as np
from scipy import ndimage
from skimage.feature import ORB, corner_harris

from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard_evaluator.authoring.demo.baselines.inputs import grey
from spatialboard_evaluator.authoring.demo.solids import Array

CORNERS = 300
PATCH_RADIUS = 6


def same_pixel(task: Task, item: Item) -> Array:
    """Five points near the middle, each said not to have moved."""
    assert item.sizes
    pixels = np.rint(np.array([(4, 4), (3, 3), (5, 3), (3, 5), (5, 5)]) / 8 * item.sizes[0])
    return np.column_stack([pixels, pixels, np.ones(len(pixels))])


def orb_matches(task: Task, item: Item) -> Array:
    found = []
    for view in (0, 1):
        orb = ORB(n_scales=1, n_keypoints=CORNERS, fast_threshold=0.05)
        orb.detect_and_extract(grey(task, item, view))
        assert orb.descriptors is not None and orb.keypoints is not None
        bits = np.where(orb.descriptors, 1, -1).astype(np.float32)
        found.append((orb.keypoints[:, ::-1], bits / np.sqrt(bits.shape[1])))
    return _mutual(*found[0], *found[1])


def patch_matches(task: Task, item: Item) -> Array:
    """Harris corners, compared by the normalised correlation of the patches round them."""
    return _mutual(*_patches(grey(task, item, 0)), *_patches(grey(task, item, 1)))


def _patches(image: Array) -> tuple[Array, Array]:
    inner = (slice(PATCH_RADIUS, -PATCH_RADIUS),) * 2
    response = corner_harris(image)
    peaks = (response == ndimage.maximum_filter(response, 5))[inner]
    corners = np.argwhere(peaks)[np.argsort(-response[inner][peaks], kind="stable")[:CORNERS]]
    windows = np.lib.stride_tricks.sliding_window_view(image, (2 * PATCH_RADIUS + 1,) * 2)
    patches = windows[corners[:, 0], corners[:, 1]].reshape(len(corners), -1)
    patches = patches - patches.mean(1, keepdims=True)
    lengths = np.linalg.norm(patches, axis=1, keepdims=True).clip(1e-6)
    return corners[:, ::-1] + PATCH_RADIUS, patches / lengths


def _mutual(pixels: Array, features: Array, other_pixels: Array, other_features: Array) -> Array:
    """Mutual nearest neighbours among unit vectors, best first by Lowe's ratio."""
    distances = np.sqrt((2 - 2 * features @ other_features.T).clip(1e-9))
    best, runner_up = np.sort(distances, axis=1)[:, :2].T
    partner = distances.argmin(1)
    mutual = distances.argmin(0)[partner] == np.arange(len(pixels))
    rows = np.column_stack([pixels, other_pixels[partner], 1 - best / runner_up])[mutual]
    ordered: Array = rows[np.argsort(-rows[:, 4], kind="stable")]
    return ordered
