"""Scores `dense` tasks: whole depth or point maps, and the intrinsics that come with them."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.arrays import Array, quietly, to_numpy
from spatialboard.compiled.fusing import as_float32
from spatialboard.errors import UserError
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.predictions import Depth, Maps, WholeMap
from spatialboard.kinds.dense import DenseSettings, DenseTruth
from spatialboard_evaluator.scorers import geometry, streaming
from spatialboard_evaluator.scorers.depth_frames import FrameScorer, Measured, Prediction, together
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.scorer import Scorer, isolated
from spatialboard_evaluator.scorers.true_maps import true_depth
from spatialboard_evaluator.terms import COVERED, Terms
from spatialboard_evaluator.truth import Truth

NO_CAMERA = (np.nan,) * 4


@dataclass
class Tally:
    """What is known of one method so far."""

    maps: Maps
    frames: FrameScorer
    # A column of `measure` per item. It is filled in place, because small results kept between
    # large maps would fragment the heap.
    table: Array
    # (items, 4): the predicted intrinsics.
    cameras: NDArray[np.float64]
    has_rays: bool = False
    # By position. A researcher's faulty files are all reported, and anything else ends the method.
    problems: dict[int, Sequence[str]] = field(default_factory=dict)
    # By column.
    faults: dict[int, Exception] = field(default_factory=dict)

    @contextmanager
    def noting_faults(self, column: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Its traceback would keep the frame's maps in memory.
            traceback.clear_frames(error.__traceback__)
            self.faults[column] = error

    def ended_before(self, column: int) -> bool:
        """Earlier frames are still read, so the same fault is reported on any number of cores."""
        return any(at < column for at in list(self.faults))

    def fault(self) -> Exception | None:
        if self.faults:
            return self.faults[min(self.faults)]
        problems = [each for at in sorted(self.problems) for each in self.problems[at]]
        return UserError(*dict.fromkeys(problems)) if problems else None


@dataclass(frozen=True)
class Batch:
    """One method's frames of one size, on the host."""

    tally: Tally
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
        self._frames: dict[Depth, FrameScorer] = {}
        for size, line in {i.size: t for i, t in zip(self.items, self.lines, strict=True)}.items():
            with blaming(truth.folder / line.depth):
                self.rules.scored_part(size)

    def score(self, predictions: Maps) -> Terms:
        [found] = self.score_each([predictions])
        if isinstance(found, Exception):
            raise found
        return found

    def score_each(self, predictions: Sequence[Maps]) -> list[Terms | Exception]:
        """In one sweep, which holds a true map only until every method is scored on it."""
        sizes, tallies = [item.size for item in self.items], [*map(self.tally, predictions)]
        work = streaming.batches(sizes, streaming.free_bytes(self.device))
        order = np.argsort(np.concatenate(work))
        columns = order.tolist()

        def read(tally: Tally, positions: list[int], true: list[Array]) -> Batch | None:
            if not tally.ended_before(columns[positions[0]]):
                with tally.noting_faults(columns[positions[0]]):
                    return self.read(tally, positions, true)
            return None

        def compute(batch: Batch | None) -> None:
            if batch:
                with batch.tally.noting_faults(start := columns[batch.positions[0]]):
                    batch.tally.table[:, start : start + len(batch.true)] = self.measure(batch)

        def read_truth(positions: list[int]) -> list[Array]:
            if all(tally.ended_before(columns[positions[0]]) for tally in tallies):
                return []
            return [self.device.staged(self.true_map(position)) for position in positions]

        readers, largest = [partial(read, t) for t in tallies], max(w * h for w, h in sizes)
        streaming.sweep(work, read_truth, readers, compute, self.device, largest)
        by_item = self.device.array(order, np.int64)
        return [
            tally.fault() or isolated(partial(self.finished, tally, tally.table[:, by_item]))
            for tally in tallies
        ]

    def tally(self, maps: Maps) -> Tally:
        frames, items = self.frames(maps.quantity), len(self.items)
        rows = len(Measured._fields) + sum(frames.term_counts.values())
        return Tally(
            maps, frames, self.floats(np.zeros((rows, items))), np.full((items, 4), np.nan)
        )

    def finished(self, tally: Tally, table: Array) -> Terms:
        fov_error = None
        if not np.isnan(tally.cameras).all():
            actual = self.floats([line.intrinsics for line in self.lines])
            widths = self.floats([item.size[0] for item in self.items])
            fov_error = geometry.fov_error(self.floats(tally.cameras), actual, widths)
        terms: Terms = {}
        for metric, found in tally.frames.formulas(table, tally.has_rays, fov_error).items():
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
        true, frames = self.true_map(position), self.frames(predictions.quantity)
        on_device = self.device.sent(self.device.staged(true))
        predicted, scored = frames.as_scored(
            on_device, self.staged(frames, predictions.load(position))
        )
        return ScoredFrame(to_numpy(predicted), true, to_numpy(scored))

    def frames(self, quantity: Depth) -> FrameScorer:
        made = FrameScorer(self.metrics, self.rules, self.track.alignment, quantity, self.device)
        return self._frames.setdefault(quantity, made)

    def true_map(self, position: int) -> NDArray[np.float32]:
        line, size = self.lines[position], self.items[position].size
        return true_depth(self.truth, line, line.depth, size, line.mask, self.rules, keep_sky=True)

    def staged(self, frames: FrameScorer, frame: WholeMap | None) -> Prediction | None:
        if frame is None:
            return None
        values = np.atleast_3d(as_float32(frame.values))
        complete = not self.device.is_numpy and bool(frames.is_complete(values[None])[0])
        return Prediction(self.device.staged(values), frame.grid, complete)

    def read(self, tally: Tally, positions: list[int], true: list[Array]) -> Batch:
        predicted, has_rays = [], False
        for position in positions:
            try:
                frame = tally.maps.load(position)
            except UserError as error:
                if type(error) is not UserError:
                    raise
                frame, tally.problems[position] = None, error.problems
            predicted.append(self.staged(tally.frames, frame))
            if self.scores_camera and frame and (frame.intrinsics or frame.values.ndim == 3):
                tally.cameras[position] = frame.intrinsics or NO_CAMERA
                tally.has_rays = has_rays = True
        if not has_rays:
            return Batch(tally, positions, true, predicted, None)
        both = np.array([tally.cameras[positions], [self.lines[at].intrinsics for at in positions]])
        return Batch(tally, positions, true, predicted, self.device.staged(both))

    def measure(self, batch: Batch) -> Array:
        true = together([self.device.sent(depth) for depth in batch.true])
        cameras = None if batch.cameras is None else self.device.sent(batch.cameras)
        return batch.tally.frames.measure(true, batch.predicted, cameras)
