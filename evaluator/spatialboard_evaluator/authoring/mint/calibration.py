"""A capture's intrinsics and poses: small matrices in text files."""

from math import isqrt
from pathlib import Path

import numpy as np

from spatialboard.errors import UserError
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.cameras import Pinhole, pinhole_of
from spatialboard.forms.matrix_text import read_numbers
from spatialboard.rigid import pose_fault
from spatialboard_evaluator.authoring.mint.frames import Array

# Half of what the truth allows, because the truth is the product of two of these poses.
POSE_TOLERANCE = 5e-3


def read_intrinsics(path: Path, size: tuple[int, int]) -> Pinhole:
    """fx, fy, cx, cy for an image of this size."""
    numbers = read_numbers(path)
    if len(numbers) in (9, 16):
        with blaming(path):
            fx, fy, cx, cy = pinhole_of(numbers.reshape(isqrt(len(numbers)), -1), measured=True)
    elif len(numbers) == 4:
        fx, fy, cx, cy = numbers.tolist()
    else:
        raise UserError(
            f"{path}: has {len(numbers)} numbers. Give a 3×3 camera matrix, or fx fy cx cy, "
            "with decimal points."
        )
    width, height = size
    centred = 0.3 < cx / width < 0.7 and 0.3 < cy / height < 0.7
    if not (centred and 0 < fx < np.inf and 0 < fy < np.inf):
        raise UserError(
            f"{path}: focal lengths ({fx:g}, {fy:g}) and a centre at ({cx:g}, {cy:g}) do not fit "
            f"a {width}×{height} image. Give them in the colour image's pixels."
        )
    return fx, fy, cx, cy


def read_pose(path: Path) -> Array | None:
    """Camera to world, 4×4. None where tracking was lost, which scanners write as inf or NaN."""
    numbers = read_numbers(path)
    if len(numbers) not in (12, 16):
        raise UserError(
            f"{path}: has {len(numbers)} numbers. Give a 4×4 or 3×4 camera-to-world matrix, "
            "with decimal points."
        )
    if not np.isfinite(numbers).all():
        return None
    pose = np.eye(4)
    pose.flat[: len(numbers)] = numbers
    if fault := pose_fault(pose, POSE_TOLERANCE):
        raise UserError(f"{path}: {fault}")
    return pose
