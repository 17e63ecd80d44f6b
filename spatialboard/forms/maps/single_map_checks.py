"""Mistakes of unit that one metric map shows by itself. A model's odd frame is no mistake."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.units import REALLY_METRES, SCALE_MEANING, TINY_METRES, sorted_depths

# In millimetres, nearly all of a view is beyond the first, and half of it beyond the second.
NEAREST_IF_MILLIMETRES, _MIDDLE_IF_MILLIMETRES = 250, 500
# A view of the sky, and many failures, are flatter than this ratio of far to near.
_FLAT = 1.1
_FARTHEST_MILLIMETRES = 200_000
_SAMPLES_A_SIDE = 32
_SIXTEEN_BITS = 65535


def check_map(
    stored: NDArray[Any], z: NDArray[Any], *, scaled: bool, invalid: float | None
) -> None:
    """`stored` is the (h, w, channels) map as it came, and `z` its (h, w) depth in metres."""
    floats = stored.dtype.kind == "f"
    if not floats and invalid != _SIXTEEN_BITS and _is_stretched(stored, _SIXTEEN_BITS):
        raise Fault(
            "runs smoothly from exactly 0 to exactly 65535, so it was stretched to fill 16 bits "
            "and has no unit. Save the model's metric output, or pass --quantity relative-depth. "
            "If 65535 only marks pixels with no prediction, pass --invalid 65535."
        )
    step = max(max(z.shape) // _SAMPLES_A_SIDE, 1)
    if not len(valid := sorted_depths(z[step // 2 :: step, step // 2 :: step], np.inf)):
        return
    few, sure = len(valid) // 50, REALLY_METRES if floats and not scaled else ""
    near, middle, far = valid[few], valid[len(valid) // 2], valid[-1 - few]
    if floats and valid[-1] <= 1 and _is_stretched(stored, 1):
        raise Fault(
            "runs from exactly 0 to exactly 1, so it is normalised and not in metres. Save the "
            f"model's metric output, or pass --quantity relative-depth.{sure}"
        )
    if far < _FLAT * near:
        return
    if near >= NEAREST_IF_MILLIMETRES and _MIDDLE_IF_MILLIMETRES <= middle < _FARTHEST_MILLIMETRES:
        found = f"has almost nothing nearer than {NEAREST_IF_MILLIMETRES} m"
    elif scaled and middle < TINY_METRES:
        found = f"has most of its depths under {TINY_METRES} m"
    else:
        return
    raise Fault(
        f"{found}, which looks like a mistake of unit. Save all maps in one unit. "
        f"{SCALE_MEANING}{sure}"
    )


def _is_stretched(stored: NDArray[Any], top: int) -> bool:
    """Whether 0 and `top` are the map's own extremes, and not marks for holes or a sensor's limit.

    A mark lies far from the other values, and a limit is held by many pixels.
    """
    highest = float(np.fmax.reduce(stored, axis=None))
    # Scripts add a little to the range that they divide by.
    if not 0.9999 * top <= highest <= top or np.fmin.reduce(stored, axis=None) != 0:
        return False
    if stored.dtype.kind == "f":
        levels = np.unique(stored[~np.isnan(stored)]) / highest
    else:
        levels = np.flatnonzero(np.bincount(stored.ravel().astype(np.intp))) / highest
    if len(levels) < 12:
        return False
    signs = (
        levels[1] <= max(0.002, levels[5] - levels[1]),
        1 - levels[-2] <= max(0.05, levels[-2] - levels[-6]),
        np.count_nonzero(stored == highest) <= 1 + stored.size // 10_000,
    )
    return sum(map(bool, signs)) >= 2
