"""The form for predictions that come down to one small array per item, always of one shape."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.benchmarks import Track
from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard.bundles.refusals import Refusal
from spatialboard.errors import UserError, examples
from spatialboard.forms.containers.in_memory import container_of, fields_of
from spatialboard.forms.containers.opening import first_key, open_container, small_array
from spatialboard.forms.containers.stored_arrays import LONE, Container
from spatialboard.forms.containers.zip_folders import is_zip
from spatialboard.forms.faults import Fault
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.form import Form, OpenChunk, Reader
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.records import Records
from spatialboard.forms.request import ReadResult, Request, Source

SUFFIXES = (".npz", ".npy", ".safetensors")


class ArrayForm(Form):
    """Reads `<id>.npy` or `<id>.npz`. Predictions are (items, *shape), with NaN for a failure."""

    shape: tuple[int, ...]
    dtype = "<f4"
    options: tuple[str, ...] = ("key",)

    def shape_for(self, item: Item) -> tuple[int, ...]:
        return self.shape

    def reduce(self, item: Any, output: NDArray[Any]) -> NDArray[Any]:
        """From a method's array to the one that is stored. Raises a Fault."""
        return output

    def guide(self, track: Track) -> str:
        return f"Save each item's {self.name} as `predictions/<id>.npy`."

    def reader(self, request: Request) -> Reader[Any, Any]:
        return ArrayReader(self, request)

    def most_chunk_bytes(self, task: Task) -> int:
        return 2 * len(task.items) * self._bytes_per_item + limits.KIB

    def encode(self, task: Task, predictions: Any) -> Iterable[bytes]:
        return [zlib.compress(predictions[task.by_id].astype(self.dtype).tobytes(), 1)]

    def decode(self, task: Task, quantity: Any, chunk: OpenChunk) -> Any:
        data = inflated(chunk(0), len(task.items) * self._bytes_per_item)
        return np.frombuffer(data, self.dtype).reshape(-1, *self.shape)[np.argsort(task.by_id)]

    @property
    def _bytes_per_item(self) -> int:
        return np.dtype(self.dtype).itemsize * math.prod(self.shape)


def inflated(chunk: bytes, expected: int) -> bytes:
    """Refuses a chunk that holds any other number of bytes, before it can take memory."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(chunk, expected + 1)
    except zlib.error:
        raise Refusal("bad-content") from None
    if len(data) != expected or not inflater.eof:
        raise Refusal("bad-content")
    return data


class ArrayReader(Reader[Container, NDArray[Any]]):
    def __init__(self, form: ArrayForm, request: Request) -> None:
        super().__init__(request)
        self.form, self.key = form, request.reading.key or form.name

    def discover(self, source: Source, found: Checklist[Callable[[], Container]]) -> None:
        path, names = source.path, Names(self.task, source.split)
        many = path.is_dir() or is_zip(path)
        folder, files = (path, files_in(path)) if many else (path.parent, [path.name])
        if not (arrays := [file for file in files if file.lower().endswith(SUFFIXES)]):
            raise UserError(
                f"{path}: has no <id>.npy or <id>.npz files; it holds "
                f"{examples(files) or 'nothing'}. {self.form.guide(self.request.track)}"
            )
        for file in arrays:
            stem, where = file.rpartition(".")[0], str(folder / file)
            name = stem if names.fitting(stem) else stem.removesuffix(f"_{self.form.name}")
            found.enter(names, name, where, partial(open_container, where))

    def outputs(self, count: int, value: Any, extras: Mapping[str, Any]) -> Sequence[Container]:
        if count > 1:
            raise Fault(f"need {self.form.name} for each. Give a list, or add them one at a time.")
        return [container_of({**(fields_of(value) or {self.key: value}), **extras})]

    def reduce(self, item: Item, output: Container) -> NDArray[Any]:
        if (key := first_key(output, (self.key, LONE, "arr_0"))) is None:
            has = examples((repr(name[:40]) for name in output), 12) or "nothing"
            raise Fault(f"has no {self.key!r}; it holds {has}. Name the array with --key.")
        array = np.array(self.form.reduce(item, small_array(output, key, 4 * limits.MAP_PIXELS)))
        shape = self.form.shape_for(item)
        if array.squeeze().shape != tuple(length for length in shape if length != 1):
            raise Fault(f"gives the shape {array.shape}, where {shape} is needed.")
        return array.reshape(shape)

    def dump(self, record: NDArray[Any]) -> bytes:
        return record.astype(self.form.dtype).tobytes()

    def load(self, dumped: bytes) -> NDArray[Any]:
        return np.frombuffer(dumped, self.form.dtype).reshape(self.form.shape)

    def gather(self, records: Records[NDArray[Any]]) -> ReadResult:
        predictions = np.full((len(self.items), *self.form.shape), np.nan, self.form.dtype)
        records.each(predictions.__setitem__)
        return ReadResult(predictions, self.account(predictions))

    def account(self, predictions: NDArray[Any]) -> dict[str, str]:
        return {"not finite": f"{100 * np.mean(~np.isfinite(predictions)):.1f} % of the values"}
