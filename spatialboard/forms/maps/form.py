"""Depth and point maps, kept whole or as patches around two marked pixels."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np

from spatialboard import limits
from spatialboard.arrays import quietly
from spatialboard.board.benchmarks import Track
from spatialboard.board.tasks import Task
from spatialboard.forms.folder_listing import TABLE_SUFFIXES
from spatialboard.forms.form import Form, OpenChunk, Reader
from spatialboard.forms.maps import chunks
from spatialboard.forms.maps.layout import Layout, layout_for
from spatialboard.forms.maps.predictions import PATCH, Depth, Maps, Patches, WholeMap
from spatialboard.forms.maps.readers import PatchReader, WholeMapReader
from spatialboard.forms.maps.rounding import Tolerance, large_enough
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request
from spatialboard.machine import ahead, keep_freed_memory, thread_count

T = TypeVar("T")

# A thread's working memory while it reads and encodes a point map.
_BYTES_PER_PIXEL = 64
# Pixels to plan for where the images' sizes are not at hand.
_LARGE_IMAGE = 1 << 22


@dataclass(frozen=True)
class MapForm(Form):
    options = tuple(
        field.name
        for field in fields(Reading)
        if not field.name.endswith(("_column", "features", "replies_to"))
    )
    noun, example = "maps", "predictions/ --quantity depth"
    scores_camera: bool = True
    # Whether a method must give a camera, or points, on a track that scores its own.
    demands_camera: bool = False
    # Whether the task asks only for an order, so that maps need no unit.
    order_only: bool = False

    def guide(self, track: Track) -> str:
        camera = " and your 3×3 `intrinsics`" if track.intrinsics == "predicted" else ""
        return (
            f"Save each map as `predictions/<id>.npz`, with `depth` in metres{camera}. For point "
            "maps or relative depth change `--quantity`; `--preset` reads a known model's output "
            "as it is."
        )

    def recognises(self, path: Path) -> bool:
        return path.suffix.lower() not in TABLE_SUFFIXES

    def accepts(self, track: Track, quantity: str | None) -> bool:
        is_unit_free = self.order_only or track.alignment != "none"
        return quantity == "depth" or (is_unit_free and quantity in get_args(Depth))

    def layout(self, request: Request) -> Layout:
        return layout_for(
            request,
            needs_metres=not self.accepts(request.track, "relative-depth"),
            scores_camera=self.scores_camera and request.track.intrinsics == "predicted",
            demands_camera=self.demands_camera,
        )


class PatchForm(MapForm):
    name = "patches"

    def reader(self, request: Request) -> Reader[Any, Any]:
        return PatchReader(request, self.layout(request))

    def most_chunk_bytes(self, task: Task) -> int:
        return 2 * len(task.items) * PATCH.itemsize + limits.KIB

    def encode(self, task: Task, predictions: Patches) -> Iterable[bytes]:
        return [chunks.encode_patches(task, predictions)]

    def decode(self, task: Task, quantity: Depth, chunk: OpenChunk) -> Patches:
        return chunks.decode_patches(task, quantity, chunk(0))

    def select(self, predictions: Patches, positions: Sequence[int]) -> Patches:
        arrays = (getattr(predictions, name)[list(positions)] for name in PATCH.names or ())
        return Patches(predictions.quantity, *arrays)


@dataclass(frozen=True)
class WholeMapForm(MapForm):
    name = "maps"
    # The metrics for which the bounds in `rounding` hold. With any other, maps are kept exactly.
    rounds_for: tuple[str, ...] = ()

    def reader(self, request: Request) -> Reader[Any, Any]:
        layout, spec, tolerance = self.layout(request), request.task.spec, None
        named = {*spec.metrics, *spec.added_metrics, spec.ranked_by} - {""}
        if self.rounds_for and named <= set(self.rounds_for):
            is_inverse = layout.depth == "relative-inverse-depth"
            farthest = layout.protocol.depth_range[1]
            tolerance = Tolerance(request.track.alignment, is_inverse, farthest)
        return WholeMapReader(request, layout, tolerance)

    def select(self, predictions: Maps, positions: Sequence[int]) -> Maps:
        return Maps(predictions.quantity, lambda at: predictions.load(positions[at]))

    def verify(self, predictions: Maps, positions: Sequence[int]) -> None:
        deque(_on_threads(predictions.load, positions, _LARGE_IMAGE), maxlen=0)

    def chunk_count(self, task: Task) -> int:
        return len(task.items)

    def most_chunk_bytes(self, task: Task) -> int:
        return chunks.MOST_FRAME_BYTES

    def encode(self, task: Task, predictions: Maps) -> Iterable[bytes]:
        rounded = large_enough(task.items)

        @quietly
        def chunk(position: int) -> bytes:
            frame, item = predictions.load(position), task.items[position]
            tolerance = predictions.tolerance if rounded[position] else None
            return chunks.encode_frame(frame, item, tolerance)

        return _on_threads(chunk, task.by_id, max(math.prod(item.size) for item in task.items))

    def decode(self, task: Task, quantity: Depth, chunk: OpenChunk) -> Maps:
        stored_at = np.argsort(task.by_id).tolist()

        def load(position: int) -> WholeMap | None:
            return chunks.decode_frame(chunk(stored_at[position]), task.items[position])

        return Maps(quantity, load)


def _on_threads(call: Callable[[int], T], positions: Iterable[int], pixels: int) -> Iterator[T]:
    keep_freed_memory()
    threads = thread_count(_BYTES_PER_PIXEL * pixels)
    return ahead(lambda pool: (pool.submit(call, position) for position in positions), threads)
