"""A capture's intrinsics and poses: small matrices in text files."""

import re
from pathlib import Path

import numpy as np

from spatialboard import limits
from spatialboard.errors import UserError
from spatialboard.text import open_text
from spatialboard_evaluator.authoring.mint.frames import Array

MOST_CHARACTERS = 16 * limits.KIB


def read_intrinsics(path: Path, size: tuple[int, int]) -> tuple[float, float, float, float]:
    """fx, fy, cx, cy for an image of this size."""
    numbers = _numbers(path)
    if len(numbers) in (9, 16):
        matrix = numbers.reshape(round(len(numbers) ** 0.5), -1)[:3, :3]
        if not np.allclose(matrix[(0, 1, 2, 2, 2), (1, 0, 0, 1, 2)], (0, 0, 0, 0, 1), atol=1e-3):
            raise UserError(f"{path}: should have the rows `fx 0 cx`, `0 fy cy` and `0 0 1`.")
        numbers = matrix[(0, 1, 0, 1), (0, 1, 2, 2)]
    if len(numbers) != 4:
        raise UserError(
            f"{path}: has {len(numbers)} numbers. Give a 3×3 camera matrix, or fx fy cx cy, "
            "with decimal points."
        )
    fx, fy, cx, cy = numbers.tolist()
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
    numbers = _numbers(path)
    if len(numbers) not in (12, 16):
        raise UserError(
            f"{path}: has {len(numbers)} numbers. Give a 4×4 or 3×4 camera-to-world matrix, "
            "with decimal points."
        )
    if not np.isfinite(numbers).all():
        return None
    pose = np.eye(4)
    pose.flat[: len(numbers)] = numbers
    rotation = pose[:3, :3]
    rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=5e-3) and np.linalg.det(rotation) > 0
    if not rigid or not np.allclose(pose[3], (0, 0, 0, 1)):
        raise UserError(
            f"{path}: is not a rotation and a translation above the row 0 0 0 1. "
            "If it is transposed, scaled or mirrored, undo that."
        )
    return pose


def _numbers(path: Path) -> Array:
    with open_text(path) as file:
        text = file.read(MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"{path}: is far too long for one matrix. Give each frame its own file.")
    numbers = []
    for line, content in enumerate(text.replace("\u2212", "-").splitlines(), start=1):
        for word in re.findall(r'[^\s,;\[\]"]+', content.partition("#")[0]):
            try:
                numbers.append(float(word))
            except ValueError:
                raise UserError(
                    f"{path}, line {line}: {word[:40]!r} is not a number. Put # before a remark."
                ) from None
    return np.array(numbers)
