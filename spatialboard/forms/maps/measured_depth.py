"""Measured depth maps: a benchmark's truth, and a capture's sensor readings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from spatialboard.board.items import TruthLine
from spatialboard.forms.containers.opening import DEPTH_KEYS, find_map, open_container
from spatialboard.forms.containers.stored_arrays import Raster, axes_of
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.units import STATE_SCALE, check_unit_known


class DepthTruth(TruthLine):
    """A line of truth whose files are depth maps."""

    harmless = ("scale",)
    # Stored units per metre.
    scale: PositiveFloat | None = None

    def check_files(self, folder: Path) -> None:
        if self.scale is None:
            open_depth(folder / self.files()[0], None)


def open_depth(path: Path, scale: float | None, advice: str = STATE_SCALE) -> Raster:
    """Opens a map without decoding it. Refuses integers that have no scale, with this advice."""
    with blaming(path):
        stored = find_map(open_container(str(path)), DEPTH_KEYS)
        raster = stored.raster(axes_of(stored.shape, 1, 1), 0)
        check_unit_known(raster.dtype, scale, advice)
    return raster


def read_depth(path: Path, scale: float | None = None) -> NDArray[np.float32]:
    """An (h, w) map in metres, from a file with `scale` units per metre. It may be read-only."""
    with blaming(path):
        stored = open_depth(path, scale).whole()[..., 0]
    scale = scale or 1
    if scale == 1 and stored.dtype == np.float32 and stored.flags.aligned:
        return np.ascontiguousarray(stored)
    with np.errstate(all="ignore"):
        depth: NDArray[np.float32] = np.divide(stored, scale, dtype=np.float32, order="C")
    return depth
