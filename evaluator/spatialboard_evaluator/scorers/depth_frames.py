"""Scores a batch of depth or point maps: fills, resamples, aligns and clamps, and then measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from typing import NamedTuple

from spatialboard.arrays import Array, namespace
from spatialboard.board.benchmarks import Alignment
from spatialboard.compiled.fusing import mapped, summed, summed_stepwise
from spatialboard.forms.maps.measured_depth import SKY
from spatialboard.forms.maps.predictions import Depth, Grid
from spatialboard.forms.maps.protocols import DepthProtocol, Size, Window
from spatialboard.metrics.dense import ABS_REL, BOUNDARY_F1, Frames, Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers.alignment import Fitted, fit
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.filling import filled
from spatialboard_evaluator.scorers.pixels import can_be_fused, term_count
from spatialboard_evaluator.scorers.points import RayPairs, Rays, boundary_f1, moves_points, rays_of
from spatialboard_evaluator.scorers.resampling import Resampler

# A frame is invalid if its holes, by staying out of the fit, lower its AbsRel by more than this.
MOST_GAIN = 0.01
# In metres. With this as a range's nearest end, the ratio of any two depths fits float32.
NEAREST = 1e-30


class Prediction(NamedTuple):
    # Float32 (h, w, 1) values or (h, w, 3) points.
    values: Array
    grid: Grid
    # Whether it has no hole. Known beforehand, so that filling is skipped without stalling a GPU.
    complete: bool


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
class FrameScorer:
    """Each instance has its formulas traced anew, so keep it for as long as it serves."""

    metrics: Sequence[Metric]
    rules: DepthProtocol
    alignment: Alignment
    quantity: Depth
    device: Device

    @cached_property
    def term_counts(self) -> dict[Metric, int]:
        """How many terms each per-pixel formula gives, in the order of `measure`'s rows."""
        return {m: term_count(m, with_points=True) for m in (*self._fused, *self._unfused)}

    @cached_property
    def _need_points(self) -> set[Metric]:
        return {metric for metric in self.term_counts if not term_count(metric, with_points=False)}

    @cached_property
    def _fused(self) -> tuple[Metric, ...]:
        return tuple(metric for metric in self.metrics if metric.per_pixel and can_be_fused(metric))

    @cached_property
    def _unfused(self) -> tuple[Metric, ...]:
        return tuple(m for m in self.metrics if m.per_pixel and m not in self._fused)

    def is_complete(self, values: Array) -> Array:
        """For each of (frames, h, w, channels) maps, whether all of its pixels are predicted."""
        return summed(self._holes, _channels(values))[0] == 0

    def measure(
        self, true: Array, predicted: Sequence[Prediction | None], cameras: Array | None = None
    ) -> Array:
        """A column per frame: `Measured`, then each per-pixel term's mean. It never stalls a GPU.

        `true` is (frames, height, width), and `cameras` (2, frames, 4): predicted, then true.
        """
        xp, size = self.device.xp, (true.shape[2], true.shape[1])
        part = self.rules.scored_part(size)
        maps, batch = self._on_image(predicted, size, part, true[:, *part.slices])
        batch = self._fitted(batch)
        if cameras is not None:
            batch = batch._replace(rays=self._rays(maps, batch, cameras, part))
        sums = summed(self._terms, batch, self._fused)
        if self._unfused:
            sums = xp.concat([sums, summed_stepwise(self._terms, batch, self._unfused)[1:]])
        pixels, ones = sums[0], xp.ones_like(sums[0])

        coverage = ones if batch.covered is None else summed(self._used_only, batch)[0] / pixels
        slope = batch.fitted.slope[:, 0, 0] * ones if batch.fitted else ones
        invalid = (coverage < 0.5) | xp.isnan(slope)
        if batch.fitted and batch.covered is not None:
            both = batch._replace(rays=None), self._fitted(OnImage(batch.x, batch.true, None))
            own, as_if_filled = (summed(self._terms, each, (ABS_REL,))[1] for each in both)
            invalid |= (as_if_filled - own) / pixels > MOST_GAIN
        edges = ones
        if BOUNDARY_F1 in self.metrics:
            scored = mapped(self._scored, batch.true)
            edges = boundary_f1(mapped(self._depth, batch.x, batch.fitted), batch.true, scored)
        first = xp.stack([coverage, invalid * ones, slope, edges, pixels])
        return xp.concat([first, sums[1:] / pixels])

    def formulas(
        self, table: Array, with_points: bool = False, fov_error: Array | None = None
    ) -> dict[Metric, Array]:
        """What each metric's formula gives for all frames, from the columns of `measure`."""
        first, means = Measured.of(table), [*table[len(Measured._fields) :]]
        edges = first.boundary_f1 if BOUNDARY_F1 in self.metrics else None
        frames = Frames(namespace(table), first.invalid > 0, fov_error, first.coverage, edges)
        found = {m: m.per_item(frames) for m in self.metrics if m.per_item and not m.per_pixel}
        for metric, count in self.term_counts.items():
            own = tuple(means.pop(0) for _ in range(count))
            # Whether any frame has points is known only now, so their metrics were summed anyway.
            if own and (with_points or metric not in self._need_points):
                found[metric] = metric.per_item(*own) if metric.per_item else own
        return found

    def as_scored(self, true: Array, predicted: Prediction | None) -> tuple[Array, Array]:
        """For one (height, width) frame: the prediction on the whole image, and what is scored."""
        xp, size = self.device.xp, (true.shape[1], true.shape[0])
        part, scored = self.rules.scored_part(size), xp.zeros_like(true, dtype=xp.bool)
        scored[part.slices] = self._scored(true[part.slices])
        fitted = self._fitted(self._on_image([predicted], size, part, true[part.slices][None])[1])
        whole = self._on_image([predicted], size, Window(0, 0, *size), None)[1]
        return self._depth(whole.x, fitted.fitted)[0], scored

    def _on_image(
        self, predicted: Sequence[Prediction | None], size: Size, part: Window, true: Array | None
    ) -> tuple[list[Array], OnImage]:
        """Also gives each frame's (channels, height, width) map."""
        xp, maps, covered = self.device.xp, [], []
        shape, place = (part.height, part.width), self.device.place
        for frame in predicted:
            if frame is None:
                maps.append(xp.full((1, *shape), nan, dtype=xp.float32, device=place))
                covered.append(xp.zeros(shape, dtype=xp.bool, device=place))
            else:
                channels, own = self._resampled(frame, size, part, true)
                maps.append(channels)
                covered.append(own)
        x = together([each[-1] for each in maps])
        if (self.alignment == "inverse-affine") != (self.quantity == "relative-inverse-depth"):
            x = 1 / x
        if all(each is None for each in covered):
            return maps, OnImage(x, true, None)
        masks = [xp.ones(shape, dtype=xp.bool, device=place) if c is None else c for c in covered]
        return maps, OnImage(x, true, together(masks))

    def _resampled(
        self, frame: Prediction, size: Size, part: Window, true: Array | None
    ) -> tuple[Array, Array | None]:
        """Holes are filled on the map's own pixels, as the method would have, before blending."""
        values = self.device.sent(frame.values)
        onto = Resampler(frame.grid, size, part, self.device)
        if frame.complete:
            return onto.bilinear(values), onto.covered(None)
        valid = onto.without_padding(mapped(self._is_predicted, _channels(values)))
        covered = onto.covered(valid)
        if self.device.is_numpy and true is not None and not onto.resizes:
            # A hole in the sky is large and rarely scored.
            pixels, given = summed(self._coverage, true, covered)[:, 0]
            if given == pixels:
                return onto.bilinear(values), None
        return onto.bilinear(filled(values, valid)), covered

    def _fitted(self, batch: OnImage) -> OnImage:
        if self.alignment == "none":
            return batch
        used = mapped(self._fittable, batch)
        found = fit(batch.x, batch.true, used, self.alignment, self.rules, self.device)
        return batch._replace(fitted=found)

    def _rays(self, maps: list[Array], batch: OnImage, cameras: Array, part: Window) -> RayPairs:
        xp, place, robust = self.device.xp, self.device.place, self.rules.robust_fits
        rows, columns = (xp.arange(each.start, each.stop, device=place) for each in part.slices)
        own, actual = (rays_of(intrinsics, rows, columns) for intrinsics in cameras)
        moves = moves_points(self.alignment, robust)
        depth: Array = mapped(self._depth, batch.x, batch.fitted) if moves else None

        def own_rays(at: int) -> Rays:
            """A point map that comes without intrinsics says itself where its rays go."""
            if len(maps[at]) == 1:
                return own[0][at], own[1][at]
            x, y, z = maps[at]
            if batch.fitted and self.alignment == "affine":
                # A shift in z leaves x and y alone, so it turns the rays.
                return tuple(mapped(_through, x, y, depth[at], batch.fitted.slope[at]))
            return tuple(mapped(_through, x, y, z))

        if any(len(channels) == 3 for channels in maps):
            own = tuple(map(together, zip(*map(own_rays, range(len(maps))), strict=True)))
        if not moves:
            return RayPairs(own, actual)
        used = mapped(self._used, batch.true, batch.covered)
        return RayPairs(own, actual).aligned(
            depth, batch.true, used, self.alignment, robust, self.device
        )

    # What follows is elementwise, so that it can be fused.

    @property
    def _limits(self) -> tuple[float, float]:
        near, far = self.rules.depth_range
        return max(near, NEAREST), min(far, SKY)

    def _scored(self, true: Array) -> Array:
        near, far = self._limits
        return (true > near) & (true < far)

    def _used(self, true: Array, covered: Array | None) -> Array:
        return self._scored(true) if covered is None else self._scored(true) & covered

    def _used_only(self, batch: OnImage) -> Iterator[Array]:
        yield self._used(batch.true, batch.covered)

    def _coverage(self, true: Array, covered: Array) -> Iterator[Array]:
        yield from (self._scored(true), covered)

    def _fittable(self, batch: OnImage) -> Array:
        return self._used(batch.true, batch.covered) & namespace(batch.x).isfinite(batch.x)

    def _is_predicted(self, channels: tuple[Array, ...]) -> Array:
        *across, z = channels
        if across and self.alignment == "affine":
            # Points that are free to shift may lie behind the camera.
            valid = (z != 0) & (abs(z) < inf)
        else:
            valid = (z > (0 if self.quantity == "depth" else -inf)) & (z < inf)
        for axis in across:
            valid = valid & (abs(axis) < inf)
        return valid

    def _holes(self, channels: tuple[Array, ...]) -> Iterator[Array]:
        yield ~self._is_predicted(channels)

    def _depth(self, x: Array, fitted: Fitted | None) -> Array:
        """Aligned and clamped. A frame that failed is NaN, and so lies at the range's near end."""
        xp, depth, (near, far) = namespace(x), fitted.depth(x) if fitted else x, self._limits
        depth = xp.where(depth > near, depth, near)
        return xp.where(depth < far, depth, far)

    def _terms(self, batch: OnImage, metrics: tuple[Metric, ...]) -> Iterator[Array]:
        true, depth, rays = batch.true, self._depth(batch.x, batch.fitted), batch.rays
        xp = namespace(true)

        def point_distance(from_truth: bool) -> Array:
            if rays:
                return rays.distance(depth, true, from_truth)
            # A frame with no points counts as if they lay at the camera.
            return xp.full_like(true, float(from_truth))

        yield self._scored(true)
        pixels = Pixels(xp, depth, true, point_distance)
        for metric in metrics:
            yield from pixels.terms(metric)


def _channels(values: Array) -> tuple[Array, ...]:
    return tuple(values[..., at] for at in range(values.shape[-1]))


def _through(x: Array, y: Array, z: Array, slope: Array | None = None) -> Rays:
    if slope is not None:
        xp = namespace(x)
        x, y = (axis * xp.astype(slope, xp.float32) for axis in (x, y))
    return x / z, y / z


def together(maps: Sequence[Array]) -> Array:
    return maps[0][None] if len(maps) == 1 else namespace(maps[0]).stack(list(maps))
