"""The camera that a point map implies: its points have to project onto their own pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.maps.cameras import Pinhole

Floats = NDArray[np.float64]

_SAMPLES_A_SIDE = 32
_FEWEST = 12
# As shares of the map's longer side. Networks that regress points stay well within these.
_MOST_SCATTER = 0.015
_MOST_SHIFT = 0.03
_MOST_OFF_CENTRE = 0.25


def _sample(points: NDArray[Any]) -> tuple[Floats, Floats]:
    """The (n, 2) pixels and (n, 3) points of a coarse grid, where they are valid."""
    step = max(max(points.shape[:2]) // _SAMPLES_A_SIDE, 1)
    coarse = points[::step, ::step].astype(np.float64)
    valid = np.isfinite(coarse).all(-1) & coarse.any(-1)
    return (np.argwhere(valid)[:, ::-1] * step).astype(np.float64), coarse[valid]


def projects_onto_itself(
    points: NDArray[Any], camera: Pinhole | None, *, shifted: bool = False
) -> bool | None:
    """For an (h, w, 3) map and its camera, in the map's pixels. None if too little is valid."""
    pixels, sample = _sample(points)
    if len(sample) < _FEWEST or not np.ptp(pixels, axis=0).all():
        return None
    size = points.shape[1], points.shape[0]
    return _project(pixels, sample, size, camera) or (
        shifted and _project(pixels, _unshifted(pixels, sample), size, camera)
    )


def _unshifted(pixels: Floats, sample: Floats) -> Floats:
    """Less the camera's place c, for which x - cx = (a u + b) (z - cz), and likewise y."""
    z, ones = sample[:, 2], np.ones(len(sample))
    (a, b, at_u, constant) = np.transpose(
        [
            np.linalg.lstsq(np.stack([u * z, z, u, ones], 1), along, rcond=None)[0]
            for u, along in zip(pixels.T, sample.T[:2], strict=True)
        ]
    )
    depth = -(a @ at_u) / (a @ a or 1)
    return np.asarray(sample - np.append(constant + b * depth, depth))


def _project(pixels: Floats, sample: Floats, size: tuple[int, int], camera: Pinhole | None) -> bool:
    ahead = sample[:, 2] > 0
    if ahead.mean() < 0.5:
        return False
    rays, pixels, side = sample[ahead, :2] / sample[ahead, 2:], pixels[ahead], max(size)
    for axis, length in enumerate(size):
        lines = np.stack([pixels[:, axis], np.ones(len(pixels))], axis=1)
        kept = np.ones(len(pixels), bool)
        # The second fit is without the flying pixels that spoiled the first.
        for _ in range(2):
            slope, start = np.linalg.lstsq(lines[kept], rays[kept, axis], rcond=None)[0]
            scatter = np.abs(lines @ (slope, start) - rays[:, axis])
            kept = scatter <= np.quantile(scatter, 0.8)
        centre, slack = (
            (camera[2 + axis], _MOST_SHIFT) if camera else (length / 2, _MOST_OFF_CENTRE)
        )
        if not slope > 0 or np.median(scatter) / slope > _MOST_SCATTER * side:
            return False
        if abs(-start / slope - centre) > slack * side + 1:
            return False
    return True


def recover_pose(points: NDArray[Any], camera: Pinhole | None) -> Floats:
    """The rigid (3, 4) motion that takes world points to the frame of the camera that saw them.

    A direct linear transform (Hartley and Zisserman, chapter 7), or a homography if the scene is
    a plane. A plane does not reveal the focal length; a guess still leaves all distances exact.
    """
    pixels, sample = _sample(points)
    if len(sample) < _FEWEST or not np.ptp(sample, axis=0).any():
        return np.full((3, 4), np.nan)
    height, width = points.shape[:2]
    fx, fy, cx, cy = camera or (width, width, (width - 1) / 2, (height - 1) / 2)
    middle = sample.mean(0)
    _, spread, axes = np.linalg.svd(sample - middle, full_matrices=False)
    axes[2] = np.cross(axes[0], axes[1])
    flat, unit = spread[2] < 1e-3 * spread[0], spread[0] / np.sqrt(len(sample))
    local = (sample - middle) @ axes[: 2 if flat else 3].T / unit
    projection = _linear_fit(local, (pixels - (cx, cy)) / (fx, fy))
    if flat:
        first, second, shift = (projection / np.linalg.norm(projection[:, :2], axis=0).mean()).T
        left, _, right = np.linalg.svd(np.stack([first, second, np.cross(first, second)], axis=1))
        rotation = left @ right
    else:
        # An RQ decomposition, as a QR decomposition of the flipped transpose.
        q, r = np.linalg.qr(projection[::-1, :3].T)
        signs = np.where(np.diag(r) < 0, -1, 1)
        rotation, upper = (q * signs).T[::-1], (signs[:, None] * r).T[::-1, ::-1]
        shift = np.linalg.pinv(upper) @ projection[:, 3]
    rotation = rotation @ axes
    return np.column_stack([rotation, unit * shift - rotation @ middle])


def _linear_fit(points: Floats, rays: Floats) -> Floats:
    """The matrix that takes homogeneous points to rays, with the points' middle in front."""
    whole = np.column_stack([points, np.ones(len(points))])
    zeros = np.zeros_like(whole)
    rows = np.block([[whole, zeros, -rays[:, :1] * whole], [zeros, whole, -rays[:, 1:] * whole]])
    matrix: Floats = np.linalg.svd(rows, full_matrices=False)[2][-1].reshape(3, -1)
    return matrix if matrix[2, -1] > 0 else -matrix
