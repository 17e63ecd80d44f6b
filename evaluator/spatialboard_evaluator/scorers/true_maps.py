"""The truth's depth maps."""

import numpy as np
from numpy.typing import NDArray

from spatialboard.errors import UserError
from spatialboard.forms.maps.measured_depth import DepthTruth, read_depth
from spatialboard_evaluator.truth import Truth


def true_depth(
    truth: Truth, line: DepthTruth, name: str, size: tuple[int, int]
) -> NDArray[np.float32]:
    """In metres, and of the size that the item states."""
    depth = read_depth(truth.folder / name, line.scale)
    if depth.shape[::-1] != size:
        raise UserError(
            f"{truth.folder / name}: is {depth.shape[1]}×{depth.shape[0]}, but item {line.id!r} "
            f"of {truth.task.id} is {size[0]}×{size[1]}. Correct the item or the map."
        )
    return depth


def nothing_measured(truth: Truth, line: DepthTruth) -> UserError:
    return UserError(
        f"{truth.folder}: a true depth map of item {line.id!r} has no finite, positive pixel. "
        f"Replace the map, or take the item out of {truth.task.id}."
    )
