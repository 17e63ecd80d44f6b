"""What is done to each pixel of a depth map by itself, so that it can be fused into one pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.forms.maps.measured_depth import SKY
from spatialboard.forms.maps.predictions import Depth
from spatialboard.metrics.dense import Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers.alignment import Fitted
from spatialboard_evaluator.scorers.points import RayPairs

# In metres. With this as a range's nearest end, the ratio of any two depths fits float32.
NEAREST = 1e-30


class OnImage(NamedTuple):
    """A batch on the scored part of its image. Each map is (frames, height, width)."""

    # Inverse depth where the fit is in that, and otherwise depth.
    x: Array
    true: Array
    # The pixels that were predicted and not filled, or None for all.
    covered: Array | None
    fitted: Fitted | None = None
    rays: RayPairs | None = None


@dataclass(frozen=True, eq=False)
class PixelSteps:
    """Formulas for `summed` and `mapped`. Each instance has them traced anew."""

    depth_range: tuple[float, float]
    alignment: Alignment
    quantity: Depth

    @property
    def _limits(self) -> tuple[float, float]:
        near, far = self.depth_range
        return max(near, NEAREST), min(far, SKY)

    def scored(self, true: Array) -> Array:
        near, far = self._limits
        return (true > near) & (true < far)

    def used(self, true: Array, covered: Array | None) -> Array:
        return self.scored(true) if covered is None else self.scored(true) & covered

    def fittable(self, batch: OnImage) -> Array:
        return self.used(batch.true, batch.covered) & namespace(batch.x).isfinite(batch.x)

    def is_predicted(self, channels: tuple[Array, ...]) -> Array:
        *across, z = channels
        if across and self.alignment == "affine":
            # Points that are free to shift may lie behind the camera.
            valid = (z != 0) & (abs(z) < inf)
        else:
            valid = (z > (0 if self.quantity == "depth" else -inf)) & (z < inf)
        for axis in across:
            valid = valid & (abs(axis) < inf)
        return valid

    def holes(self, channels: tuple[Array, ...], true: Array | None = None) -> Iterator[Array]:
        holes = ~self.is_predicted(channels)
        yield holes if true is None else holes & self.scored(true)

    def depth(self, x: Array, fitted: Fitted | None) -> Array:
        """Aligned and clamped. A frame that failed is NaN, and so lies at the range's near end."""
        xp, depth, (near, far) = namespace(x), fitted.depth(x) if fitted else x, self._limits
        depth = xp.where(depth > near, depth, near)
        return xp.where(depth < far, depth, far)

    def terms(
        self, batch: OnImage, metrics: tuple[Metric, ...], unchecked: bool = False
    ) -> Iterator[Array]:
        """Which pixels are scored, which are predicted, and then the metrics' terms."""
        true, depth, rays = batch.true, self.depth(batch.x, batch.fitted), batch.rays
        xp = namespace(true)

        def point_distance(from_truth: bool) -> Array:
            if rays:
                return rays.distance(depth, true, from_truth)
            # A frame with no points counts as if they lay at the camera.
            return xp.full_like(true, float(from_truth))

        yield self.scored(true)
        yield self.is_predicted((batch.x,)) if unchecked else self.used(true, batch.covered)
        pixels = Pixels(xp, depth, true, point_distance)
        for metric in metrics:
            yield from pixels.terms(metric)
