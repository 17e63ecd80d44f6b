"""Poses: matrices that hold a rotation and a translation."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator

Four = tuple[float, float, float, float]

_EYE = np.eye(4)
# How far each entry of the last row may be off.
_LAST_ROW = np.array([1e-8, 1e-8, 1e-8, 1e-5])


def pose_fault(matrix: ArrayLike, tolerance: float = 1e-2) -> str | None:
    """Why a 4×4 matrix is not a pose, worded to follow its name. None if it is a pose.

    The text quotes no value, because the matrix may be hidden truth. `tolerance` allows for
    rounding: it is how far an entry of R Rᵀ may be from the identity matrix.
    """
    pose = np.asarray(matrix, np.float64)
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        cause = "it should be 4×4, with finite numbers"
    elif (abs(pose[3] - _EYE[3]) > _LAST_ROW).any():
        cause = "its last row should be 0 0 0 1. If it is transposed, undo that"
    elif not abs(pose[:3, :3] @ pose[:3, :3].T - _EYE[:3, :3]).max() <= tolerance:
        cause = "its first three columns are scaled or skewed. Make them orthonormal"
    elif _is_mirrored(*pose[:3, :3].ravel().tolist()):
        cause = "it is mirrored. Use right-handed axes, with x right, y down and z forward"
    else:
        return None
    return f"is not a rotation and a translation: {cause}."


def _is_mirrored(*entries: float) -> bool:
    """By the determinant. NumPy's takes ten times as long on one small matrix."""
    a, b, c, d, e, f, g, h, i = entries
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0


def _checked(matrix: ArrayLike) -> ArrayLike:
    if fault := pose_fault(matrix):
        raise ValueError(fault.rstrip("."))
    return matrix


# As a field of a record.
Pose = Annotated[tuple[Four, Four, Four, Four], AfterValidator(_checked)]


def inverted(poses: ArrayLike) -> NDArray[np.float64]:
    """The inverses (..., 4, 4) of poses (..., 3, 4) or (..., 4, 4), which must be rigid."""
    given = np.asarray(poses, np.float64)
    rotations = given[..., :3, :3].swapaxes(-1, -2)
    inverses = np.zeros((*given.shape[:-2], 4, 4))
    inverses[..., :3, :3] = rotations
    inverses[..., :3, 3:] = -rotations @ given[..., :3, 3:]
    inverses[..., 3, 3] = 1
    return inverses
