"""Checks that stored depths and distances can be read as metres."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.faults import Fault

# Advice on giving a scale: on the command line, and in a truth file.
PASS_SCALE = "Pass --scale 1000 for millimetres, --scale 256 for KITTI, or 5000 for TUM RGB-D."
STATE_SCALE = (
    "Give each line of truth.jsonl a scale in stored units per metre, such as "
    '"scale": 1000 for millimetres.'
)
SCALE_MEANING = (
    "--scale is the number of stored units per metre: 1000 for millimetres, 100 for centimetres, "
    "256 for KITTI, 1 for metres."
)
REALLY_METRES = " If they really are metres, pass --scale 1."
TINY_METRES = 0.01


def sorted_depths(sample: NDArray[Any], below: float) -> NDArray[np.float32]:
    """Those that are positive and under the limit. Each map passes here, so it takes few steps."""
    values = sample.astype(np.float32, order="C").ravel()
    values.sort()
    return values[
        values.searchsorted(np.float32(0), "right") : values.searchsorted(np.float32(below))
    ]


def check_unit_known(dtype: np.dtype[Any], scale: float | None, advice: str) -> None:
    """Floats with no scale are metres. Integers with no scale could be any unit."""
    if dtype.kind != "f" and not scale:
        raise Fault(f"holds {8 * dtype.itemsize}-bit integers, so its unit is unknown. {advice}")


def predicted_in_wrong_unit(median: float, *, scaled: bool) -> bool:
    """For the median of a method's depths. A tiny one is a mistake only if a scale made it so."""
    return median >= 100 or (scaled and median < TINY_METRES)


def captured_in_wrong_unit(median: float) -> bool:
    """For the median of one captured frame, which may be a close-up or a distant view."""
    return not 0.03 < median < 150


def measured_in_wrong_unit(median: float) -> bool:
    """For the median of a table's measurements, which may be in centimetres or millimetres."""
    return median > 100
