"""Scores `dense` tasks: whole depth or point maps, and the intrinsics that come with them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from spatialboard.errors import Problems, UserError
from spatialboard.metrics.dense import METRICS, Frames
from spatialboard.predictions import Depth, Grid, Maps, Predictions
from spatialboard_evaluator.scorers import geometry, streaming
from spatialboard_evaluator.scorers.alignment import align
from spatialboard_evaluator.scorers.pixels import COUNTS, PixelMeans, Rays
from spatialboard_evaluator.scorers.resampling import resample
from spatialboard_evaluator.scorers.scorer import Scorer, stacked, terms_of
from spatialboard_evaluator.scorers.true_maps import nothing_measured, true_depth
from spatialboard_evaluator.terms import Terms
from spatialboard_evaluator.truth import Truth

NO_CAMERA = (np.nan,) * 4


@dataclass(frozen=True)
class Batch:
    """Frames of one size, on the host."""

    positions: list[int]
    true: list[Tensor]
    # None for a frame that was left out.
    predicted: list[tuple[Tensor, Grid] | None]
    # (frames, 2, 4): the predicted and the true intrinsics. None if no frame has rays to score.
    cameras: Tensor | None


class DenseScorer(Scorer):
    def __init__(self, truth: Truth, track: str, device: torch.device) -> None:
        super().__init__(truth, track, device)
        self.sizes = [item.size for item in self.items]
        self.intrinsics = np.array([line.intrinsics for line in truth.lines])
        self.means = PixelMeans(METRICS, self.spec.depth_range, device)

    def score(self, predictions: Predictions) -> Terms:
        assert isinstance(predictions, Maps)
        work = streaming.batches(self.sizes, self.device)
        cameras = np.full((len(self.items), 4), np.nan)
        # Filled in place: small results kept between large maps would fragment the heap. A frame
        # without the rays that others have keeps its ones, as if all points lay at the camera.
        table = {
            name: torch.ones(rows, len(self.items), dtype=torch.float64, device=self.device)
            for name, rows in self.means.rows.items()
        }
        order, filled, problems = np.argsort(np.concatenate(work)), set[str](), Problems()

        def compute(batch: Batch) -> None:
            start = order[batch.positions[0]]
            for name, found in self.measure(predictions.quantity, batch).items():
                table[name][:, start : start + len(batch.positions)] = found
                filled.add(name)

        read = partial(self.read, predictions, cameras, problems)
        streaming.stream(work, read, compute, self.device, max(w * h for w, h in self.sizes))
        problems.raise_if_any()
        back = torch.as_tensor(order, device=self.device)
        measured, usable = table[COUNTS][:, back]
        for position in (measured == 0).nonzero()[:1]:
            raise nothing_measured(self.truth, self.truth.lines[position])

        fov_error = None
        if self.track.intrinsics == "predicted" and not np.isnan(cameras).all():
            widths = self.floats(self.sizes)[:, 0]
            fov_error = geometry.fov_error(
                self.floats(cameras), self.floats(self.intrinsics), widths
            )
        frames = Frames(2 * usable < measured, fov_error)
        terms = terms_of((metric for metric in METRICS if not metric.pixel_sums), frames)
        for metric in METRICS:
            if metric.per_item and metric.name in filled:
                finished = metric.per_item(*table[metric.name][:, back])
                assert finished is not None
                terms[metric.name] = stacked(finished)
        return terms

    def read(
        self, maps: Maps, cameras: np.ndarray, problems: Problems, positions: list[int]
    ) -> Batch:
        true, predicted, has_rays = [], [], False
        for position in positions:
            line = self.truth.lines[position]
            assert line.depth
            depth = true_depth(self.truth, line, line.depth, self.sizes[position])
            true.append(streaming.staged(depth, self.device))
            try:
                frame = maps.load(position)
            except UserError as error:
                # A bundle is refused at its first fault; a researcher's files are all reported.
                if type(error) is not UserError:
                    raise
                problems.found.extend(error.problems)
                frame = None
            values = streaming.staged(frame.values, self.device) if frame else None
            predicted.append((values, frame.grid) if frame and values is not None else None)
            if frame and (frame.intrinsics or frame.values.ndim == 3):
                cameras[position] = frame.intrinsics or NO_CAMERA
                has_rays = self.track.intrinsics == "predicted"
        if not has_rays:
            return Batch(positions, true, predicted, None)
        both = np.stack([cameras[positions], self.intrinsics[positions]], axis=1)
        return Batch(positions, true, predicted, streaming.staged(both, self.device))

    @torch.inference_mode()
    def measure(self, quantity: Depth, batch: Batch) -> dict[str, Tensor]:
        true = _together([depth.to(self.device, non_blocking=True) for depth in batch.true])
        size = true.shape[2], true.shape[1]
        maps = [
            self.on_image(*found, size) if found else torch.full_like(true[:1], torch.nan)
            for found in batch.predicted
        ]
        depth = _together([channels[-1] for channels in maps])
        rays = None
        if batch.cameras is not None:
            own, actual = batch.cameras.to(self.device, non_blocking=True).unbind(1)
            rays = _with_own_points(_rays(own, size), maps), _rays(actual, size)
        depth = align(depth, true, quantity, self.track.alignment, self.spec.depth_range[1])
        return self.means(depth, true, rays, streaming.block_pixels(self.device))

    def on_image(self, values: Tensor, grid: Grid, size: tuple[int, int]) -> Tensor:
        """(1, height, width) depth, or (3, height, width) points."""
        values = values.to(self.device, non_blocking=True).float()
        return resample(values.permute(2, 0, 1) if values.ndim == 3 else values[None], grid, size)


def _together(maps: list[Tensor]) -> Tensor:
    return maps[0][None] if len(maps) == 1 else torch.stack(maps)


def _rays(intrinsics: Tensor, size: tuple[int, int]) -> Rays:
    known = intrinsics.where(geometry.is_camera(intrinsics)[:, None], torch.nan)[:, None]
    # Along the diagonal of a square image, each column and each row is met once.
    diagonal = torch.arange(max(size), device=intrinsics.device)[None, :, None].expand(-1, -1, 2)
    rays = geometry.rays_through(diagonal, known).float()
    return Rays(rays[:, None, : size[0], 0].contiguous(), rays[:, : size[1], None, 1].contiguous())


def _with_own_points(rays: Rays, maps: list[Tensor]) -> Rays:
    """A point map that comes without intrinsics says itself where its rays go."""
    if all(len(channels) == 1 for channels in maps):
        return rays
    return Rays(
        *(
            _together(
                [
                    channels[axis] / channels[2]
                    if len(channels) == 3
                    else rays[axis][at].expand_as(channels[0])
                    for at, channels in enumerate(maps)
                ]
            ).contiguous()
            for axis in (0, 1)
        )
    )
