"""Scores `dense` tasks: whole depth or point maps, and the intrinsics that come with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.arrays import Array, quietly, to_numpy
from spatialboard.errors import Problems, UserError
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.predictions import Depth, Maps, WholeMap
from spatialboard.kinds.dense import DenseSettings, DenseTruth
from spatialboard_evaluator.scorers import geometry, streaming
from spatialboard_evaluator.scorers.depth_frames import FrameScorer, Measured, Prediction, together
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.scorer import Scorer
from spatialboard_evaluator.scorers.true_maps import true_depth
from spatialboard_evaluator.terms import COVERED, Terms
from spatialboard_evaluator.truth import Truth

NO_CAMERA = (np.nan,) * 4


@dataclass(frozen=True)
class Batch:
    """Frames of one size, on the host."""

    positions: list[int]
    true: list[Array]
    # None for a frame that was left out.
    predicted: list[Prediction | None]
    # (2, frames, 4): the predicted and the true intrinsics. None if no frame has rays to score.
    cameras: Array | None


class ScoredFrame(NamedTuple):
    """Maps of the image's size. Depths are in metres."""

    # Filled, resampled, aligned and clamped.
    predicted: NDArray[np.float32]
    true: NDArray[np.float32]
    scored: NDArray[np.bool_]


class DenseScorer(Scorer):
    lines: Sequence[DenseTruth]
    spec: DenseSettings

    def __init__(self, truth: Truth, track: str, device: Device) -> None:
        super().__init__(truth, track, device)
        self.rules = self.spec.rules
        is_known = all(line.intrinsics for line in self.lines)
        self.scores_camera = is_known and self.track.intrinsics == "predicted"
        for size, line in {i.size: t for i, t in zip(self.items, self.lines, strict=True)}.items():
            with blaming(truth.folder / line.depth):
                self.rules.scored_part(size)

    def score(self, predictions: Maps) -> Terms:
        sizes, frames = [item.size for item in self.items], self.frames(predictions.quantity)
        work = streaming.batches(sizes, streaming.free_bytes(self.device))
        cameras = np.full((len(self.items), 4), np.nan)
        # Filled in place, because small results kept between large maps would fragment the heap.
        rows = len(Measured._fields) + sum(frames.term_counts().values())
        table = self.floats(np.zeros((rows, len(self.items))))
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
        table = table[:, self.device.array(order, np.int64)]

        fov_error = None
        if not np.isnan(cameras).all():
            actual = self.floats([line.intrinsics for line in self.lines])
            fov_error = geometry.fov_error(self.floats(cameras), actual, self.floats(sizes)[:, 0])
        terms: Terms = {}
        for metric, found in frames.formulas(table, had_rays, fov_error).items():
            terms |= self.on_host(metric, found)
        counted = to_numpy(Measured.of(table).pixels) > 0
        return terms if counted.all() else self.only(counted, terms)

    def only(self, counted: NDArray[np.bool_], terms: Terms) -> Terms:
        """A frame with no scored pixel says nothing about any method, so it is left out."""
        splits = np.array([item.split for item in self.items])
        for split in sorted(set(splits) - set(splits[counted]))[:1]:
            raise UserError(
                f"{self.truth.folder}: no true map of the split {str(split)!r} has a pixel to "
                "score. Check the truth's scale and masks, and the protocol, crop and depth_range."
            )
        kept = {name: np.where(counted, found, np.nan) for name, found in terms.items()}
        return kept | {COVERED: counted[None]}

    @quietly
    def as_scored(self, predictions: Maps, position: int) -> ScoredFrame:
        """One frame as the metrics saw it, for drawing."""
        true, frame = self.true_map(position), self.staged(predictions.load(position))
        on_device = self.device.sent(self.device.staged(true))
        predicted, scored = self.frames(predictions.quantity).as_scored(on_device, frame)
        return ScoredFrame(to_numpy(predicted), true, to_numpy(scored))

    def frames(self, quantity: Depth) -> FrameScorer:
        return FrameScorer(self.metrics, self.rules, self.track.alignment, quantity, self.device)

    def true_map(self, position: int) -> NDArray[np.float32]:
        line, size = self.lines[position], self.items[position].size
        return true_depth(self.truth, line, line.depth, size, line.mask, self.rules)

    def staged(self, frame: WholeMap | None) -> Prediction | None:
        if frame is None:
            return None
        values = frame.values.astype(np.float32, copy=False)
        low, high = (values.min(), values.max()) if values.ndim == 2 else (np.nan, np.nan)
        return Prediction(self.device.staged(values), frame.grid, float(low), float(high))

    def read(
        self, maps: Maps, cameras: np.ndarray, problems: Problems, positions: list[int]
    ) -> Batch:
        true, predicted, has_rays = [], [], False
        for position in positions:
            true.append(self.device.staged(self.true_map(position)))
            try:
                frame = maps.load(position)
            except UserError as error:
                # A bundle is refused at its first fault; a researcher's files are all reported.
                if type(error) is not UserError:
                    raise
                problems.found.extend(error.problems)
                frame = None
            predicted.append(self.staged(frame))
            if self.scores_camera and frame and (frame.intrinsics or frame.values.ndim == 3):
                cameras[position], has_rays = frame.intrinsics or NO_CAMERA, True
        if not has_rays:
            return Batch(positions, true, predicted, None)
        both = np.array([cameras[positions], [self.lines[at].intrinsics for at in positions]])
        return Batch(positions, true, predicted, self.device.staged(both))

    def measure(self, quantity: Depth, batch: Batch) -> Array:
        true = together([self.device.sent(depth) for depth in batch.true])
        cameras = None if batch.cameras is None else self.device.sent(batch.cameras)
        return self.frames(quantity).measure(true, batch.predicted, cameras)
