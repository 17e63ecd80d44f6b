"""Compares the 3D points of aligned depth maps, and the steps between their neighbouring pixels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.compiled.fusing import summed
from spatialboard_evaluator.scorers import geometry
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.robust_fits import robust_fit, sample

# A step in depth is a boundary where it exceeds such a share of the nearer pixel's depth.
STEPS = np.linspace(0.05, 0.25, 10).tolist()

# The maps x ÷ z and y ÷ z, each (frames, rows, columns).
Rays = tuple[Array, ...]


def rays_of(intrinsics: Array, rows: Array, columns: Array) -> Rays:
    """NaN where (frames, 4) holds no camera."""
    xp = namespace(intrinsics)
    fx, fy, cx, cy = xp.where(geometry.is_camera(intrinsics), intrinsics.T, np.nan)[..., None, None]
    shape = len(intrinsics), len(rows), len(columns)
    both = (columns - cx) / fx, (rows[:, None] - cy) / fy
    return tuple(xp.broadcast_to(xp.astype(each, xp.float32), shape) for each in both)


def moves_points(alignment: Alignment, robust: bool) -> bool:
    """Whether the points need a fit of their own, after that of depth."""
    return alignment == "affine" or (robust and alignment != "inverse-affine")


class RayPairs(NamedTuple):
    """With the two depth maps, these give the predicted and the true points."""

    own: Rays
    true: Rays
    # A factor and the shifts in x, y and z, each (frames, 1, 1), that move the predicted points.
    move: tuple[Array, ...] | None = None

    def distance(self, depth: Array, true: Array, from_truth: bool) -> Array:
        """‖P − G‖ ÷ ‖G‖, or else ‖P‖ ÷ ‖G‖. A point with no ray lies at the camera."""
        # In units of the true depth, the true point is (x, y, 1).
        xp, (x, y), own = namespace(true), self.true, _along(self.own, depth / true)
        if self.move:
            factor, *shifts = self.move
            own = [factor * axis + shift / true for axis, shift in zip(own, shifts, strict=True)]
        if from_truth:
            own = [own[0] - x, own[1] - y, own[2] - 1]
        found = xp.sqrt((own[0] ** 2 + own[1] ** 2 + own[2] ** 2) / (x**2 + (y**2 + 1)))
        return xp.where(xp.isfinite(found), found, float(from_truth))

    def aligned(
        self, depth: Array, true: Array, used: Array, alignment: Alignment, robust: bool, on: Device
    ) -> "RayPairs":
        """Takes out what the track leaves free and the fit of depth has not, or MoGe's way all."""
        xp = on.xp
        if robust:
            at, found = sample(used, on)
            own, actual = (
                _along((x[at], y[at]), z[at])
                for (x, y), z in ((self.own, depth), (self.true, true))
            )
            scales, shifts = alignment != "none", alignment != "scale"
            factor, shift = robust_fit(own, actual, found, scales=scales, shifts=shifts)
            move = [factor, *(shift[:, axis, None] for axis in range(3))]
        else:
            count, *gaps = summed(_gaps, self, depth, true, used)[..., None, None]
            move = [xp.ones_like(count), *(gap / count for gap in gaps), xp.zeros_like(count)]
        return self._replace(move=tuple(xp.astype(each, xp.float32) for each in move))


def _along(rays: Rays, z: Array) -> list[Array]:
    return [rays[0] * z, rays[1] * z, z]


def _gaps(rays: RayPairs, depth: Array, true: Array, used: Array) -> Iterator[Array]:
    own, actual = _along(rays.own, depth), _along(rays.true, true)
    yield from (used, actual[0] - own[0], actual[1] - own[1])


def boundary_f1(depth: Array, true: Array, scored: Array) -> Array:
    """One value per frame, over each inner pixel and its four neighbours, as MoGe's radius of 1."""
    counts: Array = 0
    inner = tuple(maps[:, 1:-1, 1:-1] for maps in (depth, true, scored))
    for side in np.s_[:, :-2, 1:-1], np.s_[:, 2:, 1:-1], np.s_[:, 1:-1, :-2], np.s_[:, 1:-1, 2:]:
        counts = counts + summed(_boundaries, inner, (depth[side], true[side], scored[side]))[1:]
    both, predicted, measured = namespace(true).reshape(counts, (3, len(STEPS), -1))
    scores = 2 * both / (predicted + measured).clip(1, None)
    return sum(step * score for step, score in zip(STEPS, scores, strict=True)) / sum(STEPS)


def _boundaries(inner: tuple[Array, ...], beside: tuple[Array, ...]) -> Iterator[Array]:
    """Takes the predicted depth, the true depth and whether it is scored, of two neighbours."""
    yield inner[2] & beside[2]
    own, actual = beside[0] / inner[0], beside[1] / inner[1]
    for ratio in namespace(own).minimum(own, actual), own, actual:
        yield from (ratio > 1 + step for step in STEPS)
