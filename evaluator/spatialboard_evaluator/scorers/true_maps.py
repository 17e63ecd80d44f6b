"""The truth's depth maps."""

import numpy as np
from numpy.typing import NDArray

from spatialboard.compiled.fusing import mapped
from spatialboard.errors import UserError
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.measured_depth import (
    DepthTruth,
    check_true_unit,
    read_depth,
    read_mask,
    under_mask,
)
from spatialboard.forms.maps.protocols import NO_PROTOCOL, DepthProtocol
from spatialboard_evaluator.truth import Truth


def true_depth(
    truth: Truth,
    line: DepthTruth,
    name: str,
    size: tuple[int, int],
    mask: str | None = None,
    rules: DepthProtocol = NO_PROTOCOL,
    *,
    keep_sky: bool = False,
) -> NDArray[np.float32]:
    """In metres, of the size that the item states, and 0 where the mask is."""

    def check_size(file: str, shape: tuple[int, ...]) -> None:
        if shape[::-1] != size:
            raise UserError(
                f"{truth.folder / file}: is {shape[1]}×{shape[0]}, but item {line.id!r} of "
                f"{truth.task.id} is {size[0]}×{size[1]}. Correct the item or the map."
            )

    depth = read_depth(truth.folder / name, line.scale, rules, keep_sky=keep_sky)
    check_size(name, depth.shape)
    if mask:
        check_size(mask, (kept := read_mask(truth.folder / mask)).shape)
        depth = mapped(under_mask, depth, kept)
    with blaming(truth.folder / name):
        check_true_unit(depth, line.scale, rules)
    return depth


def nothing_measured(truth: Truth, line: DepthTruth) -> UserError:
    return UserError(
        f"{truth.folder}: a true depth map of item {line.id!r} has no finite, positive pixel. "
        f"Replace the map, or take the item out of {truth.task.id}."
    )
