"""A simulated depth sensor, which fails where real ones do."""

import numpy as np
from scipy import ndimage

from spatialboard_evaluator.authoring.demo.render import View
from spatialboard_evaluator.authoring.demo.rooms import Room
from spatialboard_evaluator.authoring.demo.solids import Array

# The noise's standard deviation at 1 m. As in any stereo sensor, it grows with depth squared.
NOISE = 0.002
# It misses what is narrower than this many pixels, and sees what lies behind.
THINNEST = 9
# A step of this share of the depth leaves a hole beside it.
EDGE = 0.1


def sense(room: Room, view: View, random: np.random.Generator) -> Array:
    """Depth in metres, with 0 for a hole."""
    behind = ndimage.grey_closing(view.depth, size=(1, THINNEST))
    depth = np.where(random.random() < 0.75, behind, view.depth)
    height, width = depth.shape
    blotches = random.random((height // 6 + 1, width // 6 + 1), np.float32)
    blotches = blotches.repeat(6, 0).repeat(6, 1)[:height, :width]
    shiny = np.array([False, *(thing.shiny for thing in room.things)])[view.mask]
    holes = np.abs(np.diff(depth, axis=1, prepend=depth[:, :1])) > EDGE * depth
    holes |= shiny & (blotches < 0.3)
    # On a shiny surface it measures the path to whatever is mirrored there.
    depth = np.where(shiny & (blotches > 0.55), depth * (0.6 + blotches), depth)
    depth += NOISE * depth**2 * random.standard_normal(depth.shape, np.float32)
    return np.where(holes, 0, depth)
