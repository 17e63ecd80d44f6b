"""Scores `pose` tasks. Angles come from atan2, because acos is coarse near 0° and 180°."""

from math import pi

import numpy as np

from spatialboard.arrays import Array
from spatialboard.forms.poses.cameras import TOLERANCE
from spatialboard.metrics.pose import PoseErrors
from spatialboard_evaluator.scorers.geometry import length
from spatialboard_evaluator.scorers.scorer import Scorer
from spatialboard_evaluator.terms import Terms

# Each step squares a matrix's distance to a rotation, so these reach the precision of float64.
_STEPS = 6


class PoseScorer(Scorer):
    def score(self, predictions: Array) -> Terms:
        xp = self.xp
        given, true = self.floats(predictions), self.floats([line.pose[:3] for line in self.lines])
        valid = self.is_rotation(given[..., :3]) & xp.isfinite(given).all(-1).all(-1)
        valid = valid & (length(given[..., 3]) > 0)
        rotation = xp.where(valid, self.turn(given[..., :3], true[..., :3]), 180.0)
        translation = xp.where(valid, self.angle(given[..., 3], true[..., 3]), 180.0)
        error = xp.maximum(rotation, translation)
        return self.terms(PoseErrors(xp, rotation, translation, error, ~valid))

    def is_rotation(self, matrices: Array) -> Array:
        """Whether matrices (pairs, 3, 3) are rotations, apart from rounding."""
        off = abs(matrices @ matrices.swapaxes(1, 2) - self.floats(np.eye(3)))
        volume = (self.xp.linalg.cross(matrices[:, 0], matrices[:, 1]) * matrices[:, 2]).sum(-1)
        # Twice the reader's tolerance, so that storing what it accepts cannot make that invalid.
        return (off <= 2 * TOLERANCE).all(-1).all(-1) & (volume > 0)

    def turn(self, given: Array, true: Array) -> Array:
        """Degrees between the nearest rotations, so that stretching a matrix gains nothing."""
        for _ in range(_STEPS):
            given, true = (1.5 * r - 0.5 * r @ r.swapaxes(1, 2) @ r for r in (given, true))
        axes = self.xp.linalg.cross(given, true).sum(-2)
        return self.xp.atan2(length(axes), (given * true).sum((-2, -1)) - 1) * (180 / pi)

    def angle(self, given: Array, true: Array) -> Array:
        """Degrees between vectors (pairs, 3)."""
        across = length(self.xp.linalg.cross(given, true))
        return self.xp.atan2(across, (given * true).sum(-1)) * (180 / pi)
