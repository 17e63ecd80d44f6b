"""How coarsely a bundle may store a map, so that no score moves by a unit of its last digit.

`pack` does not know the truth, so the bounds are those for the worst one, which the map matches
exactly. Rounding is dithered, so its errors are even over a step, whatever the map holds, and
their root mean square is 0.29 steps.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.benchmarks import Alignment
from spatialboard.board.items import Item

# As a share of the depth. SILog is printed to 1e-5 of that, and moves by at most 0.72e-5.
RELATIVE_STEP = 2.5e-5
# RMSE is printed to 1e-4 m, and moves by at most 0.72e-4 m.
STEP_METRES = 2.5e-4
# The x and y of points count only towards `point_rel`, which is printed to 1e-4 of the depth.
_SIDEWAYS = 4
# A finer step, as a share of the value, is too close to float32's own to save anything.
_FINEST = 5e-7
# Among fewer pixels, the few that are rounded across a threshold could move a share by 0.01 %.
LEAST_IMAGE_PIXELS, LEAST_SPLIT_PIXELS = 1 << 16, 1 << 20
_MOST_STEPS = 2**29
_SAMPLE, _LEAST_SAMPLE = 4096, 256
# The golden ratio spreads a sample evenly, whatever the map's width.
_PLACES = np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1
_PARTS, _PARTS_IN_VIEW = 64, 16


class Steps(NamedTuple):
    """The number n stands for low + first · n · (1 + growth · n). Values past the ends are kept."""

    low: float
    high: float
    first: float
    growth: float = 0.0


@dataclass(frozen=True)
class Tolerance:
    """What a track does to a map before it measures the errors."""

    alignment: Alignment
    is_inverse: bool
    # The far end of the task's range, in metres.
    farthest: float

    def steps(self, values: NDArray[np.float32]) -> list[Steps | None]:
        """For each channel of an (h, w, channels) map, or None where it must be kept exactly."""
        *sideways, z = (
            np.unique(_sample(channel)).astype(float) for channel in np.moveaxis(values, 2, 0)
        )
        if not (steps := self._for_depth(z)):
            return [None] * values.shape[2]
        return [*(_even(each, _SIDEWAYS * steps.first) for each in sideways), steps]

    def _for_depth(self, sample: NDArray[np.float64]) -> Steps | None:
        # An aligned map has no unit, so any of its values may come to lie at the far end.
        share = min(RELATIVE_STEP, STEP_METRES / self.farthest)
        if self.alignment == "none":
            return _growing(sample[sample > 0], RELATIVE_STEP, STEP_METRES, self.farthest)
        if self.alignment == "scale":
            # The median may itself move by half a step.
            return _growing(sample[sample > 0], share / 2, math.inf, math.inf)
        if self.alignment == "affine" and not self.is_inverse:
            return _even(sample, share * _least_spread(sample))
        # A fit with a shift, and an inverse before or after it, can magnify an error without bound.
        return None


def large_enough(items: Sequence[Item]) -> list[bool]:
    """For each item, whether its map may be rounded at all."""
    pixels, in_split = [math.prod(item.size) for item in items], Counter[str]()
    for item, count in zip(items, pixels, strict=True):
        in_split[item.split] += count
    return [
        count >= LEAST_IMAGE_PIXELS and in_split[item.split] >= LEAST_SPLIT_PIXELS
        for item, count in zip(items, pixels, strict=True)
    ]


def flat_values(channel: NDArray[np.float32]) -> NDArray[np.float32]:
    """Values that fill much of the map, as a sky does. Rounding would make such a part rough.

    That takes more room, and could give a solution to a fit that has none.
    """
    values, counts = np.unique(_sample(channel), return_counts=True)
    return values[counts >= _SAMPLE // _PARTS // 2]


def _sample(channel: NDArray[np.float32]) -> NDArray[np.float32]:
    sample = channel[np.unravel_index((_PLACES * channel.size).astype(np.intp), channel.shape)]
    return sample[np.isfinite(sample)]


def _least_spread(sample: NDArray[np.float64]) -> float:
    """What an affine fit may stretch over the whole range.

    Only a part of the map may be scored, and the rest may be a sky of any value. So this is a
    quarter of the range that the map would have if it were everywhere as dense as at its densest.
    """
    if not (part := len(sample) // _PARTS):
        return 0
    return _PARTS_IN_VIEW * float(np.min(sample[part:] - sample[:-part]))


def _even(sample: NDArray[np.float64], step: float) -> Steps | None:
    if len(sample) < _LEAST_SAMPLE or step <= _FINEST * np.median(abs(sample)) / 2:
        return None
    reach, middle = _MOST_STEPS * step, float(np.median(sample))
    return Steps(middle - reach, middle + reach, step)


def _growing(
    sample: NDArray[np.float64], share: float, most: float, farthest: float
) -> Steps | None:
    """Each step is at most a share of its value and, up to the farthest value, at most `most`."""
    if len(sample) < _LEAST_SAMPLE or share < _FINEST:
        return None
    low = 0.9 * float(sample[len(sample) // 500])
    first = min(share * low, most)
    high = min(2 * float(sample[-1]), low + _MOST_STEPS * first)
    # The square of the step at x is first² + 4 · growth · first · (x − low).
    room = max(min(high, farthest) - low, first)
    return Steps(low, high, first, min(share / 2, (most**2 - first**2) / (4 * first * room)))
