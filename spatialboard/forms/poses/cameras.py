"""From a pair's matrix, or from a camera per image, to the pose between the two cameras."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from posixpath import basename
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.items import Item
from spatialboard.errors import examples
from spatialboard.forms.containers.opening import first_key, small_array
from spatialboard.forms.containers.stored_arrays import LONE, Container
from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.outputs import pose_key
from spatialboard.forms.maps.presets import PRESETS
from spatialboard.forms.options import Reading
from spatialboard.rigid import pose_fault

Floats = NDArray[np.float64]

# How far an entry of R Rᵀ may be from the identity matrix. Arithmetic in bfloat16 reaches 0.04.
TOLERANCE = 0.05


def between(first: NDArray[Any], second: NDArray[Any], *, to_world: bool = False) -> Floats:
    """The pose (3, 4) from one camera (4, 4) to another, with a translation of any length."""
    if not np.isfinite([first, second]).all():
        return np.full((3, 4), np.nan)
    # A rounded rotation's transpose is not its inverse, which matters far from the world's origin.
    if not to_world:
        first, second = np.linalg.inv(first), np.linalg.inv(second)
    back = np.linalg.inv(second[:3, :3])
    # The two cameras' rounding errors could add up to more than the scorer allows.
    left, _, right = np.linalg.svd(back @ first[:3, :3])
    return np.column_stack([left @ right, back @ (first[:3, 3] - second[:3, 3])])


class PoseArrays:
    """One file's or one output's arrays, for one pair or for all the pairs of a scene."""

    def __init__(self, opened: Callable[[], Container], pairs: Sequence[Item], reading: Reading):
        self.opened, self.pairs, self.reading = opened, pairs, reading

    def pose(self, item: Item) -> Floats:
        found = self._read
        if isinstance(found, np.ndarray):
            return found
        cameras, to_world = found
        return between(*(cameras[image] for image in item.images), to_world=to_world)

    @cached_property
    def _read(self) -> Floats | tuple[dict[str, Floats], bool]:
        """The pair's own pose; or each image's camera, and whether those lead to the world."""
        whole, chosen = self.opened(), self.reading.key
        container = {key: whole[key] for key in whole if chosen is None or key in (chosen, LONE)}
        stack, to_world = pose_key(container, PRESETS.get(self.reading.preset or ""))
        own = first_key(container, (chosen or "pose", LONE, "arr_0"))
        if own is not None and len(self.pairs) == 1:
            shape = container[own]().shape
            if math.prod(shape[:-2]) == 1 and (own == "pose" or own != stack):
                return _matrices(container, own)[0, :3]
        if stack is None and own is None:
            has = examples((repr(name[:40]) for name in whole), 12) or "nothing"
            raise Fault(
                f"has no {chosen or 'pose'!r} and no 'extrinsics'; it holds {has}. "
                "Name the array with --key."
            )
        images = list(dict.fromkeys(image for pair in self.pairs for image in pair.images))
        if stack is None or (stack in ("pose", "poses") and len(images) == len(self.pairs)):
            raise Fault(
                "does not say what its matrices are. Give each pair's 4×4 pose by itself, or give "
                "a camera per image under the name `world_to_camera` or `camera_to_world`."
            )
        if stack == "extrinsic" and "final_mask" in whole and not self.reading.preset:
            raise Fault(
                "looks like MapAnything's output, whose `extrinsic` is camera-to-world. Pass "
                "--preset mapanything, or --preset vggt if it is world-to-camera."
            )
        if len(cameras := _matrices(container, stack)) != len(images):
            raise Fault(
                f"has {len(cameras):,} under {stack!r}, where {len(images):,} cameras are needed: "
                "one for each image of its pair or scene. A pair's own pose is named `pose`."
            )
        return dict(zip(self._in_order(images), cameras, strict=True)), to_world

    def _in_order(self, images: list[str]) -> list[str]:
        """A stack has no names, and in another order it would give plausible but wrong poses."""
        by_name, order = sorted(images, key=basename), self.reading.order
        if order is None and not images == by_name == sorted(images):
            raise Fault(
                "has cameras without names, and the items do not list their images in sorted "
                "order. Pass --order names if the model read a folder, as the scripts of VGGT and "
                "Depth Anything 3 do, or --order items if it took the images as they are listed."
            )
        if order == "names" and len(set(map(basename, images))) < len(images):
            raise Fault(
                "is for images that share a file name, so names give no order. Run the model on "
                "the images as they are listed, and pass --order items."
            )
        return by_name if order == "names" else images


def _matrices(container: Container, key: str) -> Floats:
    """(n, 4, 4). One that is not finite marks a failure."""
    values: NDArray[Any] = small_array(container, key, 32 * limits.TASK_ITEMS)
    if values.shape[-2:] not in ((3, 4), (4, 4)):
        fix = "Transpose it" if values.shape[-2:] == (4, 3) else "Give 4×4 or 3×4 matrices"
        raise Fault(f"has the shape {values.shape}, which is not a pose. {fix}.")
    values = values.reshape(-1, *values.shape[-2:])
    matrices = np.tile(np.eye(4), (len(values), 1, 1))
    matrices[:, : values.shape[1]] = values
    for matrix in matrices:
        if not np.isfinite(matrix).all():
            matrix[:] = np.nan
        elif not matrix[:3].any():
            raise Fault("has a matrix of zeros. Write NaN where the method failed.")
        elif fault := pose_fault(matrix, TOLERANCE):
            raise Fault(f"has a matrix that {fault}")
    return matrices
