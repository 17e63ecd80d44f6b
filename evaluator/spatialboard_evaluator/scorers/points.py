"""Compares the 3D points of aligned depth maps, and the steps between their neighbouring pixels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard_evaluator.scorers import geometry
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.pixels import Selection
from spatialboard_evaluator.scorers.robust_fits import robust_fit, sample

# A step in depth is a boundary where it exceeds such a share of the nearer pixel's depth.
STEPS = np.linspace(0.05, 0.25, 10).tolist()


def rays_of(intrinsics: Array, rows: Array, columns: Array) -> list[Array]:
    """x ÷ z and y ÷ z, each (frames, rows, columns). NaN where (frames, 4) holds no camera."""
    xp = namespace(intrinsics)
    fx, fy, cx, cy = xp.where(geometry.is_camera(intrinsics), intrinsics.T, np.nan)[..., None, None]
    shape = len(intrinsics), len(rows), len(columns)
    both = (columns - cx) / fx, (rows[:, None] - cy) / fy
    return [xp.broadcast_to(xp.astype(each, xp.float32), shape) for each in both]


@dataclass(frozen=True)
class PointPairs:
    """The predicted and the true points, each as the maps x ÷ z, y ÷ z and z."""

    own: list[Array]
    true: list[Array]
    # A factor (frames, 1, 1) and a shift (frames, 3, 1), by which the predicted points move.
    move: tuple[Array, Array] | None = None

    def at(self, index: Any) -> tuple[list[Array], list[Array]]:
        own, true = (
            [x[index] * z[index], y[index] * z[index], z[index]]
            for x, y, z in (self.own, self.true)
        )
        if self.move:
            factor, shift = self.move
            own = [factor * axis + shift[:, at, None] for at, axis in enumerate(own)]
        return own, true

    def compare(self, index: Any) -> tuple[Array, Array]:
        """‖P − G‖ ÷ ‖G‖ and ‖P‖ ÷ ‖G‖. A point with no ray counts as if it lay at the camera."""
        own, true = self.at(index)
        xp, reach = namespace(own[0]), _square(true)
        error = xp.sqrt(_square([p - g for p, g in zip(own, true, strict=True)]) / reach)
        ratio, lost = xp.sqrt(_square(own) / reach), ~xp.isfinite(error)
        error[lost], ratio[lost] = 1, 0
        return error, ratio

    def aligned(
        self, used: Array, alignment: Alignment, robust: bool, device: Device
    ) -> "PointPairs":
        """Takes out what the track leaves free and the fit of depth has not, or MoGe's way all."""
        xp = device.xp
        if robust and alignment != "inverse-affine":
            at, found = sample(used, device)
            scales, shifts = alignment != "none", alignment != "scale"
            move = robust_fit(*self.at(at), found, scales=scales, shifts=shifts)
        elif alignment == "affine":
            pixels, (own, true) = Selection(used), self.at(...)
            sums = pixels.sums([used, *(pixels.of(true[axis] - own[axis]) for axis in (0, 1))])
            shift = xp.stack([*(sums[1:] / sums[0]), 0 * sums[0]], axis=1)[..., None]
            move = xp.ones_like(shift[:, :1]), shift
        else:
            return self
        return replace(self, move=(xp.astype(move[0], xp.float32), xp.astype(move[1], xp.float32)))


def _square(axes: list[Array]) -> Array:
    return axes[0] ** 2 + axes[1] ** 2 + axes[2] ** 2


def boundary_f1(depth: Array, true: Array, scored: Array) -> Array:
    """One value per frame, over each inner pixel and its four neighbours, as MoGe's radius of 1."""
    xp, inner = namespace(true), np.s_[:, 1:-1, 1:-1]
    counts: Array = 0
    for beside in np.s_[:, :-2, 1:-1], np.s_[:, 2:, 1:-1], np.s_[:, 1:-1, :-2], np.s_[:, 1:-1, 2:]:
        own, actual = (maps[beside] / maps[inner] for maps in (depth, true))
        pairs = Selection(scored[inner] & scored[beside] & (xp.maximum(own, actual) > 1 + STEPS[0]))
        own, actual = pairs.of(own), pairs.of(actual)
        ratios = xp.minimum(own, actual), own, actual
        counts = counts + pairs.sums(ratio > 1 + step for ratio in ratios for step in STEPS)
    both, predicted, measured = xp.reshape(counts, (3, len(STEPS), -1))
    scores = 2 * both / (predicted + measured).clip(1, None)
    return sum(step * score for step, score in zip(STEPS, scores, strict=True)) / sum(STEPS)
