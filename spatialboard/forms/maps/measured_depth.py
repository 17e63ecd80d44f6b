"""Measured depth maps: a benchmark's truth, and a capture's sensor readings."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from spatialboard.arrays import Array, namespace, to_numpy
from spatialboard.board.items import TruthLine
from spatialboard.compiled.fusing import as_float32, mapped
from spatialboard.forms.containers.opening import DEPTH_KEYS, find_map, first_key, open_container
from spatialboard.forms.containers.stored_arrays import LONE, Raster, axes_of
from spatialboard.forms.faults import Fault, blaming
from spatialboard.forms.maps.outputs import MASK_KEYS
from spatialboard.forms.maps.protocols import NO_PROTOCOL, DepthProtocol
from spatialboard.forms.maps.units import STATE_SCALE, check_unit_known, sorted_depths

# What a 16-bit sensor writes where it has no reading.
NO_READING = 65535
# In metres. Renderers write the sky as 1e10, or as 65504 in half precision.
SKY = 60_000.0


class DepthTruth(TruthLine):
    """A line of truth whose files are depth maps."""

    harmless = ("scale",)
    # Stored units per metre.
    scale: PositiveFloat | None = None

    def check_files(self, folder: Path, spec: Any) -> None:
        open_depth(folder / self.files()[0], self.scale)


def open_depth(
    path: Path, scale: float | None, advice: str = STATE_SCALE, rules: DepthProtocol = NO_PROTOCOL
) -> Raster:
    """Opens a map without decoding it. Refuses integers that have no scale, with this advice."""
    with blaming(path):
        stored = find_map(open_container(str(path)), DEPTH_KEYS)
        raster = stored.raster(axes_of(stored.shape, 1, 1), 0)
        check_unit_known(raster.dtype, scale or rules.truth_scale, advice)
    return raster


def read_depth(
    path: Path,
    scale: float | None = None,
    rules: DepthProtocol = NO_PROTOCOL,
    *,
    keep_sky: bool = False,
) -> NDArray[np.float32]:
    """An (h, w) map in metres, from a file with `scale` units per metre. It may be read-only."""
    with blaming(path):
        stored = open_depth(path, scale, rules=rules).whole()[..., 0]
    scale = scale or (None if stored.dtype.kind == "f" else rules.truth_scale)
    return np.require(in_metres(stored, scale or 1, keep_sky=keep_sky), np.float32, ["C", "A"])


def in_metres(stored: Array, scale: float, *, keep_sky: bool = False) -> Array:
    """Float32, with 0 where a sensor or a renderer marked a hole by a huge value.

    With `keep_sky`, values from SKY on may stay, which saves a pass over a map in metres.
    """
    if not isinstance(stored, np.ndarray):
        return _in_metres(stored, scale)
    stored = as_float32(stored) if stored.dtype.kind == "f" else stored
    is_metres = scale == 1 and stored.dtype.kind == "f"
    if is_metres and (keep_sky or np.fmax.reduce(stored, None) < SKY):
        return stored
    # As an array, so that each new scale does not have the pass compiled again.
    return mapped(_in_metres, stored, np.full((1, 1), scale, np.float32))


def _in_metres(stored: Array, scale: Array) -> Array:
    xp = namespace(stored)
    values = xp.astype(stored, xp.float32)
    metres = values / scale
    return xp.where((values == NO_READING) | (metres >= SKY), 0, metres)


def under_mask(depth: Array, mask: Array) -> Array:
    return namespace(depth).where(mask > 0, depth, 0)


def read_mask(path: Path) -> NDArray[np.bool_]:
    with blaming(path):
        container = open_container(str(path))
        key = first_key(container, (LONE, *MASK_KEYS, "arr_0"))
        if key is None:
            raise Fault(f"has no {MASK_KEYS[0]!r}. Save the mask under that name.")
        stored = container[key]()
        mask: NDArray[Any] = stored.raster(axes_of(stored.shape, 1, 1), 0).whole()[..., 0] > 0
    return mask


def check_true_unit(depth: Array, stated_scale: float | None, rules: DepthProtocol) -> None:
    """Refuses an (h, w) map that cannot be in metres, unless a scale of 1 says that it is."""
    if stated_scale == 1:
        return
    for step in (max(depth.shape) // 64 + 1, 1):
        if len(values := sorted_depths(to_numpy(depth[::step, ::step]), SKY)):
            break
    else:
        return
    # The default range says nothing about a dataset, and would let millimetres pass.
    far = rules.depth_range[1]
    farthest = 150 if far in (NO_PROTOCOL.depth_range[1], math.inf) else max(far, 150)
    # A tenth and not the median, since a distant backdrop may fill most of a real view.
    if values[len(values) // 10] > farthest:
        raise Fault(
            f"has nearly all of its depths beyond {farthest:g} m, so it seems to be in "
            "millimetres. State the truth's scale in stored units per metre: 1000 for "
            "millimetres, or 1 if these really are metres."
        )
    if stated_scale and values[-1] < 0.02:
        raise Fault(
            "has nearly all of its depths under 2 cm, so its scale seems to be wrong. The truth's "
            "scale is in stored units per metre, and a map in metres needs none."
        )
