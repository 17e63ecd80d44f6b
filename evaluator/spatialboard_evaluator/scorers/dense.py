"""Scores `dense` tasks: whole depth or point maps, and the intrinsics that come with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spatialboard.arrays import Array, namespace, to_numpy
from spatialboard.errors import Problems, UserError
from spatialboard.forms.maps.predictions import Depth, Maps, WholeMap
from spatialboard.kinds.dense import DenseSettings, DenseTruth
from spatialboard.metrics.dense import Frames, Pixels
from spatialboard.metrics.metric import Metric
from spatialboard_evaluator.scorers import geometry, streaming
from spatialboard_evaluator.scorers.alignment import align
from spatialboard_evaluator.scorers.pixels import pixel_sums
from spatialboard_evaluator.scorers.resampling import resample
from spatialboard_evaluator.scorers.scorer import Scorer
from spatialboard_evaluator.scorers.true_maps import nothing_measured, true_depth
from spatialboard_evaluator.terms import Terms

NO_CAMERA = (np.nan,) * 4


@dataclass(frozen=True)
class Batch:
    """Frames of one size, on the host."""

    positions: list[int]
    true: list[Array]
    # None for a frame that was left out.
    predicted: list[WholeMap | None]
    # (2, frames, 4): the predicted and the true intrinsics. None if no frame has rays to score.
    cameras: Array | None


class DenseScorer(Scorer):
    lines: Sequence[DenseTruth]
    spec: DenseSettings

    def score(self, predictions: Maps) -> Terms:
        sizes, counts = [item.size for item in self.items], self.term_counts(with_points=True)
        work = streaming.batches(sizes, streaming.free_bytes(self.device))
        cameras = np.full((len(self.items), 4), np.nan)
        # Filled in place, because small results kept between large maps would fragment the heap.
        table = self.floats(np.zeros((2 + sum(counts.values()), len(self.items))))
        order, had_rays, problems = np.argsort(np.concatenate(work)), False, Problems()

        def compute(batch: Batch) -> None:
            nonlocal had_rays
            start = order[batch.positions[0]]
            table[:, start : start + len(batch.true)] = self.measure(predictions.quantity, batch)
            if batch.cameras is not None:
                had_rays = True

        read = partial(self.read, predictions, cameras, problems)
        streaming.stream(work, read, compute, self.device, max(w * h for w, h in sizes))
        problems.raise_if_any()
        measured, usable, *sums = table[:, self.device.array(order, np.int64)]
        for position in np.flatnonzero(to_numpy(measured) == 0)[:1]:
            raise nothing_measured(self.truth, self.lines[position])

        fov_error = None
        if self.track.intrinsics == "predicted" and not np.isnan(cameras).all():
            actual = self.floats([line.intrinsics for line in self.lines])
            fov_error = geometry.fov_error(self.floats(cameras), actual, self.floats(sizes)[:, 0])
        terms = self.terms(Frames(self.xp, 2 * usable < measured, fov_error))
        # Whether any frame has rays is known only now, so metrics of points were summed anyway.
        applies = self.term_counts(with_points=had_rays)
        for metric, count in counts.items():
            means = tuple(sums.pop(0) / measured for _ in range(count))
            if applies[metric]:
                terms |= self.on_host(metric, metric.per_item(*means) if metric.per_item else means)
        return terms

    def term_counts(self, with_points: bool) -> dict[Metric, int]:
        """How many terms each per-pixel formula gives, found by trying it on two pixels."""
        ones = self.device.array([1, 1], np.float32)
        pixels = Pixels(self.xp, ones, ones, lambda: ones if with_points else None)
        return {metric: len(pixels.terms(metric)) for metric in self.metrics if metric.per_pixel}

    def read(
        self, maps: Maps, cameras: np.ndarray, problems: Problems, positions: list[int]
    ) -> Batch:
        true, predicted, has_rays = [], [], False
        for position in positions:
            line = self.lines[position]
            depth = true_depth(self.truth, line, line.depth, self.items[position].size)
            true.append(self.device.staged(depth))
            try:
                frame = maps.load(position)
            except UserError as error:
                # A bundle is refused at its first fault; a researcher's files are all reported.
                if type(error) is not UserError:
                    raise
                problems.found.extend(error.problems)
                frame = None
            predicted.append(frame and replace(frame, values=self.device.staged(frame.values)))
            if frame and (frame.intrinsics or frame.values.ndim == 3):
                cameras[position] = frame.intrinsics or NO_CAMERA
                has_rays = self.track.intrinsics == "predicted"
        if not has_rays:
            return Batch(positions, true, predicted, None)
        both = np.array([cameras[positions], [self.lines[at].intrinsics for at in positions]])
        return Batch(positions, true, predicted, self.device.staged(both))

    def measure(self, quantity: Depth, batch: Batch) -> Array:
        """The batch's `pixel_sums`. It reads no value back, because that would stall a GPU."""
        true = _together([self.device.sent(depth) for depth in batch.true])
        size = true.shape[2], true.shape[1]
        maps = [
            self.on_image(found, size) if found else self.xp.full_like(true[:1], np.nan)
            for found in batch.predicted
        ]
        depth = _together([channels[-1] for channels in maps])
        rays = None
        if batch.cameras is not None:
            own, actual = self.device.sent(batch.cameras)
            rays = self.rays(own, true.shape) + self.rays(actual, true.shape)
            if any(len(channels) == 3 for channels in maps):
                rays[:2] = (_with_own_points(rays[axis], maps, axis) for axis in (0, 1))
        depth = align(depth, true, quantity, self.track.alignment, self.spec.rules.depth_range[1])
        return pixel_sums(self.metrics, depth, true, self.spec.rules.depth_range, rays)

    def on_image(self, frame: WholeMap, size: tuple[int, int]) -> Array:
        """(1, height, width) depth, or (3, height, width) points."""
        values = self.xp.astype(self.device.sent(frame.values), self.xp.float32, copy=False)
        channels = self.xp.moveaxis(values, 2, 0) if values.ndim == 3 else values[None]
        return resample(channels, frame.grid, size, self.device)

    def rays(self, intrinsics: Array, shape: tuple[int, int, int]) -> list[Array]:
        xp = self.xp
        known = xp.where(geometry.is_camera(intrinsics)[:, None], intrinsics, np.nan)
        # Along the diagonal of a square image, each column and each row is met once.
        diagonal = xp.arange(max(shape[1:]), device=self.device.place)[:, None]
        rays = geometry.rays_through(diagonal, known[:, None])
        x, y = rays[:, None, : shape[2], 0], rays[:, : shape[1], None, 1]
        return [xp.broadcast_to(xp.astype(part, xp.float32), shape) for part in (x, y)]


def _together(maps: list[Array]) -> Array:
    return maps[0][None] if len(maps) == 1 else namespace(maps[0]).stack(maps)


def _with_own_points(rays: Array, maps: list[Array], axis: int) -> Array:
    """A point map that comes without intrinsics says itself where its rays go."""
    return _together([m[axis] / m[2] if len(m) == 3 else rays[at] for at, m in enumerate(maps)])
