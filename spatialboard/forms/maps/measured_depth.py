"""Measured depth maps: a benchmark's truth, and a capture's sensor readings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.containers.opening import DEPTH_KEYS, find_map, open_container
from spatialboard.forms.containers.stored_arrays import Raster, axes_of
from spatialboard.forms.faults import blaming


def _raster(path: Path) -> Raster:
    stored = find_map(open_container(str(path)), DEPTH_KEYS)
    return stored.raster(axes_of(stored.shape, 1, 1), 0)


def holds_integers(path: Path) -> bool:
    """Whether the map needs a scale, since whole numbers are not metres."""
    with blaming(path):
        return _raster(path).dtype.kind != "f"


def read_depth(path: Path, scale: float = 1.0) -> NDArray[np.float32]:
    """An (h, w) map in metres, from a file in `scale` units a metre. It may be read-only."""
    with blaming(path):
        stored = _raster(path).whole()[..., 0]
    if scale == 1 and stored.dtype == np.float32 and stored.flags.aligned:
        return np.ascontiguousarray(stored)
    with np.errstate(all="ignore"):
        depth: NDArray[np.float32] = np.divide(stored, scale, dtype=np.float32, order="C")
    return depth
