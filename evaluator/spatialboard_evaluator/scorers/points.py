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
from spatialboard_evaluator.scorers.streaming import Block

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

    def at(self, index: Any) -> list[list[Array]]:
        """x, y and z of the predicted points before any move, and of the true ones."""
        picked = ([each[index] for each in maps] for maps in (self.own, self.true))
        return [[x * z, y * z, z] for x, y, z in picked]

    def distance(self, block: Block, from_truth: bool) -> Array:
        """‖P − G‖ ÷ ‖G‖, or else ‖P‖ ÷ ‖G‖. A point with no ray lies at the camera."""
        (*rays, depth), (x, y, z) = ([each[block] for each in m] for m in (self.own, self.true))
        # In units of the true depth, the true point is (x, y, 1).
        xp, ratio = namespace(z), depth / z
        own = [ratio * rays[0], ratio * rays[1], ratio]
        if self.move:
            own = [
                self.move[0] * axis + self.move[1][:, at, None] / z for at, axis in enumerate(own)
            ]
        for axis, true in zip(own, (x, y, 1), strict=True):
            axis -= true if from_truth else 0
            axis *= axis
        # A true ray's x is the same in every row, and its y in every column.
        found = xp.sqrt((own[0] + own[1] + own[2]) / (x[:, :1] ** 2 + (y[..., :1] ** 2 + 1)))
        found[~xp.isfinite(found)] = float(from_truth)
        return found

    def aligned(
        self, used: Array, alignment: Alignment, robust: bool, device: Device
    ) -> "PointPairs":
        """Takes out what the track leaves free and the fit of depth has not, or MoGe's way all."""
        xp = device.xp
        if robust and alignment != "inverse-affine":
            at, found = sample(used, device)
            scales, shifts = alignment != "none", alignment != "scale"
            own, true = self.at(at)
            move = robust_fit(own, true, found, scales=scales, shifts=shifts)
        elif alignment == "affine":
            pixels, (own, true) = Selection(used), self.at(...)
            sums = pixels.sums([used, *(pixels.of(true[axis] - own[axis]) for axis in (0, 1))])
            shift = xp.stack([*(sums[1:] / sums[0]), 0 * sums[0]], axis=1)[..., None]
            move = xp.ones_like(shift[:, :1]), shift
        else:
            return self
        return replace(self, move=(xp.astype(move[0], xp.float32), xp.astype(move[1], xp.float32)))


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
