"""The form for predictions that have an array for every pixel, such as normals or optical flow."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard.forms.array_form import ArrayForm, ArrayReader, inflated
from spatialboard.forms.form import OpenChunk
from spatialboard.forms.records import Records
from spatialboard.forms.request import ReadResult, Request

# An item's (height, width, *shape) array by its position, with NaN if the item was left out.
Load = Callable[[int], NDArray[Any]]


class PixelForm(ArrayForm):
    """`shape` is that of one pixel. Predictions are a function that reads one item at a time."""

    def shape_for(self, item: Item) -> tuple[int, ...]:
        return *item.size[::-1], *self.shape

    def reader(self, request: Request) -> "PixelReader":
        return PixelReader(self, request)

    def chunk_count(self, task: Task) -> int:
        return len(task.items)

    def most_chunk_bytes(self, task: Task) -> int:
        return 2 * max(map(self._bytes, task.items)) + limits.KIB

    def encode(self, task: Task, predictions: Load) -> Iterable[bytes]:
        return (zlib.compress(predictions(position).tobytes(), 1) for position in task.by_id)

    def decode(self, task: Task, quantity: Any, chunk: OpenChunk) -> Load:
        stored_at = np.argsort(task.by_id).tolist()

        def load(position: int) -> NDArray[Any]:
            item = task.items[position]
            data = inflated(chunk(stored_at[position]), self._bytes(item))
            return np.frombuffer(data, self.dtype).reshape(self.shape_for(item))

        return load

    def select(self, predictions: Load, positions: Sequence[int]) -> Load:
        return lambda at: predictions(positions[at])

    def verify(self, predictions: Load, positions: Sequence[int]) -> None:
        for position in positions:
            predictions(position)

    def _bytes(self, item: Item) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape_for(item))


class PixelReader(ArrayReader):
    def load(self, dumped: bytes) -> NDArray[Any]:
        return np.frombuffer(dumped, self.form.dtype)

    def gather(self, records: Records[NDArray[Any]]) -> ReadResult:
        def load(position: int) -> NDArray[Any]:
            shape, record = self.form.shape_for(self.items[position]), records.get(position)
            array = np.full(shape, np.nan) if record is None else record.reshape(shape)
            return array.astype(self.form.dtype, copy=False)

        return ReadResult(load, {})
