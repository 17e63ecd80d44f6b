"""Scores a batch of depth or point maps: fills, resamples, aligns and clamps, and then measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import NamedTuple

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.forms.maps.measured_depth import SKY
from spatialboard.forms.maps.predictions import Depth, Grid
from spatialboard.forms.maps.protocols import DepthProtocol, Size, Window
from spatialboard.metrics.dense import ABS_REL, BOUNDARY_F1, Frames, Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers.alignment import Fitted, fit
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.filling import filled
from spatialboard_evaluator.scorers.pixels import Selection, pixel_means
from spatialboard_evaluator.scorers.points import PointPairs, boundary_f1, rays_of
from spatialboard_evaluator.scorers.resampling import Resampler

# A frame is invalid if its holes, by staying out of the fit, lower its AbsRel by more than this.
MOST_GAIN = 0.01


class Prediction(NamedTuple):
    """Float32 (h, w) values or (h, w, 3) points, with their least and greatest, or else NaN."""

    values: Array
    grid: Grid
    # Known beforehand, so that the usual map skips filling and clamping without stalling a GPU.
    low: float
    high: float


class Measured(NamedTuple):
    """The first rows of what `measure` gives, each with one value per frame."""

    coverage: Array
    invalid: Array
    slope: Array
    boundary_f1: Array
    pixels: Array

    @classmethod
    def of(cls, table: Array) -> "Measured":
        return cls(*table[: len(cls._fields)])


@dataclass(frozen=True)
class FrameScorer:
    metrics: Sequence[Metric]
    rules: DepthProtocol
    alignment: Alignment
    quantity: Depth
    device: Device

    def term_counts(self, with_points: bool = True) -> dict[Metric, int]:
        """How many terms each per-pixel formula gives, found by trying it on two pixels."""
        ones = self.device.array([1, 1], np.float32)
        pixels = Pixels(self.device.xp, ones, ones, lambda _: ones if with_points else None)
        return {metric: len(pixels.terms(metric)) for metric in self.metrics if metric.per_pixel}

    def scored(self, true: Array) -> Array:
        near, far = self.rules.depth_range
        return (true > near) & (true < far)

    def measure(
        self, true: Array, predicted: Sequence[Prediction | None], cameras: Array | None = None
    ) -> Array:
        """A column per frame: `Measured`, then each per-pixel term's mean. It never stalls a GPU.

        `true` is (frames, height, width), and `cameras` (2, frames, 4): predicted, then true.
        """
        xp, size = self.device.xp, (true.shape[2], true.shape[1])
        part = self.rules.scored_part(size)
        true = true[:, *part.slices]
        scored = self.scored(true)
        maps, used = self._on_image(predicted, size, part, scored)
        x, fitted = self._fitted(maps, true, used)
        near, far = self._limits
        inside = not fitted and all(p and near <= p.low and p.high <= far for p in predicted)
        depth = x if inside else self._depth(x, fitted)
        points = None
        if cameras is not None:
            pairs = self._points(maps, depth, true, fitted, cameras, part)
            points = pairs.aligned(
                used, self.alignment, self.rules.robust_fits, self.device
            ).distance
        means = pixel_means(self.metrics, depth, true, scored, points)

        ones = xp.ones_like(means[0])
        coverage = ones if used is scored else Selection(scored).sums([used])[0] / means[0]
        slope = fitted.slope[:, 0, 0] * ones if fitted else ones
        invalid = (coverage < 0.5) | xp.isnan(slope)
        if fitted and used is not scored:
            as_if_filled = self._depth(*self._fitted(maps, true, scored))
            own, other = (pixel_means([ABS_REL], d, true, scored)[1] for d in (depth, as_if_filled))
            invalid |= other - own > MOST_GAIN
        edges = boundary_f1(depth, true, scored) if BOUNDARY_F1 in self.metrics else ones
        return xp.concat([xp.stack([coverage, invalid * ones, slope, edges]), means])

    def formulas(
        self, table: Array, with_points: bool = False, fov_error: Array | None = None
    ) -> dict[Metric, Array]:
        """What each metric's formula gives for all frames, from the columns of `measure`."""
        first, means = Measured.of(table), [*table[len(Measured._fields) :]]
        edges = first.boundary_f1 if BOUNDARY_F1 in self.metrics else None
        frames = Frames(namespace(table), first.invalid > 0, fov_error, first.coverage, edges)
        found = {m: m.per_item(frames) for m in self.metrics if m.per_item and not m.per_pixel}
        # Whether any frame has points is known only now, so their metrics were summed anyway.
        applies = self.term_counts(with_points)
        for metric, count in self.term_counts().items():
            own = tuple(means.pop(0) for _ in range(count))
            if applies[metric]:
                found[metric] = metric.per_item(*own) if metric.per_item else own
        return found

    def as_scored(self, true: Array, predicted: Prediction | None) -> tuple[Array, Array]:
        """For one (height, width) frame: the prediction on the whole image, and what is scored."""
        xp, size = self.device.xp, (true.shape[1], true.shape[0])
        part, scored = self.rules.scored_part(size), xp.zeros_like(true, dtype=xp.bool)[None]
        crop = (slice(None), *part.slices)
        scored[crop] = self.scored(true[None][crop])
        maps, used = self._on_image([predicted], size, part, scored[crop])
        _, fitted = self._fitted(maps, true[None][crop], used)
        whole, _ = self._on_image([predicted], size, Window(0, 0, *size), xp.ones_like(scored))
        return self._depth(self._as_fitted(whole), fitted)[0], scored[0]

    def _on_image(
        self, predicted: Sequence[Prediction | None], size: Size, part: Window, scored: Array
    ) -> tuple[list[Array], Array]:
        """Each frame's channels, and its scored pixels that were predicted: `scored` if all."""
        xp, maps, used = self.device.xp, [], scored
        for at, frame in enumerate(predicted):
            if frame is None:
                covered = xp.zeros_like(scored[at])
                maps.append(xp.full_like(covered, nan, dtype=xp.float32)[None])
            else:
                channels, covered = self._resampled(frame, size, part, scored[at])
                maps.append(channels)
            if covered is not None:
                used = xp.asarray(scored, copy=True) if used is scored else used
                used[at] &= covered
        return maps, used

    def _resampled(
        self, frame: Prediction, size: Size, part: Window, scored: Array
    ) -> tuple[Array, Array | None]:
        """Holes are filled on the map's own pixels, as the method would have, before blending."""
        xp, values = self.device.xp, self.device.sent(frame.values)
        channels = xp.moveaxis(values, 2, 0) if values.ndim == 3 else values[None]
        onto, valid = Resampler(frame.grid, size, part, self.device), None
        lowest = 0 if self.quantity == "depth" else -inf
        if not (lowest < frame.low and frame.high < inf):
            # Points that are free to shift may lie behind the camera.
            shifted = len(channels) == 3 and self.alignment == "affine"
            is_depth = channels[-1] != 0 if shifted else channels[-1] > lowest
            valid = onto.without_padding(xp.isfinite(channels).all(0) & is_depth)
        covered = onto.covered(valid)
        if valid is not None and self.device.is_numpy:
            # Finding the nearest pixels is slow, and a hole in the sky is rarely scored.
            needed = (~valid).any() if onto.resizes else (scored & ~valid[part.slices]).any()
            if not needed:
                return onto.bilinear(channels), onto.covered(None)
        return onto.bilinear(channels if valid is None else filled(channels, valid)), covered

    def _as_fitted(self, maps: list[Array]) -> Array:
        """Inverse depth where the fit is in that, and otherwise depth."""
        z, inverse = together([each[-1] for each in maps]), self.alignment == "inverse-affine"
        return 1 / z if inverse != (self.quantity == "relative-inverse-depth") else z

    def _fitted(self, maps: list[Array], true: Array, used: Array) -> tuple[Array, Fitted | None]:
        x = self._as_fitted(maps)
        if self.alignment == "none":
            return x, None
        return x, fit(x, true, used, self.alignment, self.rules, self.device)

    @property
    def _limits(self) -> tuple[float, float]:
        return self.rules.depth_range[0], min(self.rules.depth_range[1], SKY)

    def _depth(self, x: Array, fitted: Fitted | None) -> Array:
        """Aligned and clamped. A frame that failed lies at the near end of the range."""
        depth, (near, far) = fitted.depth(x) if fitted else x, self._limits
        if fitted and self.device.is_numpy and near <= depth.min() and depth.max() <= far:
            return depth
        depth = depth.clip(near, far)
        depth[self.device.xp.isnan(depth)] = near
        return depth

    def _points(
        self,
        maps: list[Array],
        depth: Array,
        true: Array,
        fitted: Fitted | None,
        cameras: Array,
        part: Window,
    ) -> PointPairs:
        xp, place = self.device.xp, self.device.place
        rows, columns = (xp.arange(each.start, each.stop, device=place) for each in part.slices)
        own, actual = (rays_of(intrinsics, rows, columns) for intrinsics in cameras)

        def own_rays(at: int, axis: int) -> Array:
            """A point map that comes without intrinsics says itself where its rays go."""
            if len(maps[at]) == 1:
                return own[axis][at]
            if fitted and self.alignment == "affine":
                # A shift in z leaves x and y alone, so it turns the rays.
                return maps[at][axis] * xp.astype(fitted.slope[at], xp.float32) / depth[at]
            return maps[at][axis] / maps[at][2]

        if any(len(channels) == 3 for channels in maps):
            own = [together([own_rays(at, axis) for at in range(len(maps))]) for axis in (0, 1)]
        return PointPairs([*own, depth], [*actual, true])


def together(maps: list[Array]) -> Array:
    return maps[0][None] if len(maps) == 1 else namespace(maps[0]).stack(maps)
