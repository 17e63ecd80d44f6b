"""Predictions as the chunks of a bundle, and back. Items are stored in order of id.

A chunk comes from a stranger, so its size and shape follow from the task and never from itself.
"""

import gzip
import io
import json
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.board.tasks import Task
from spatialboard.bundles.envelope import Header
from spatialboard.bundles.refusals import Refusal
from spatialboard.errors import UserError
from spatialboard.predictions import (
    MATCHES_A_PAIR,
    Answers,
    Form,
    Grid,
    Maps,
    Matches,
    Patches,
    Predictions,
    WholeMap,
)

# Each array's name, type and shape an item, in the order in which they are stored.
_ARRAYS: dict[Form, tuple[tuple[str, str, tuple[int, ...]], ...]] = {
    "patches": (
        ("z", "<f4", (2, 3, 3)),
        ("grids", "<f8", (6,)),
        ("intrinsics", "<f4", (4,)),
        ("xy", "<f4", (2, 2)),
    ),
    "matches": (("points", "<f4", (MATCHES_A_PAIR, 4)),),
}
# Bytes a value, channels, the Grid, the intrinsics; padded so that the values are aligned.
_FRAME_HEAD = struct.Struct("<II6d4d40x")


def _answers_budget(task: Task) -> int:
    """What a task's replies may take in all, as JSON."""
    return limits.ITEM_REPLIES_BYTES + len(task.items) * (limits.REPLY_BYTES + limits.KIB)


def chunk_count(task: Task, form: Form) -> int:
    return len(task.items) if form == "maps" else 1


def most_chunk_bytes(task: Task, form: Form) -> int:
    """No chunk that `encode` makes for the task is larger."""
    if form == "maps":
        return _FRAME_HEAD.size + 3 * 4 * limits.MAP_PIXELS
    if form == "answers":
        return min(_answers_budget(task), 1024 * limits.MIB)
    return 2 * len(task.items) * _bytes_an_item(form) + limits.KIB


def encode(task: Task, predictions: Predictions) -> Iterable[bytes]:
    if isinstance(predictions, Maps):
        return (encode_frame(predictions.load(position)) for position in task.by_id)
    if isinstance(predictions, Answers):
        return [_encode_answers(task, predictions)]
    arrays = (
        getattr(predictions, name)[task.by_id].astype(dtype).tobytes()
        for name, dtype, _ in _ARRAYS[predictions.form]
    )
    return [zlib.compress(b"".join(arrays), 1)]


def decode(task: Task, header: Header, chunk: Callable[[int], bytes]) -> Predictions:
    """Answers and maps are decoded as they are used, so a Refusal may come then."""
    if header.form == "answers":
        return Answers(_decode_answers(task, chunk(0)))
    stored_at = np.argsort(task.by_id)
    if header.form == "matches":
        return Matches(**_decode_arrays("matches", chunk(0), stored_at))
    assert header.quantity is not None
    if header.form == "maps":
        return Maps(header.quantity, lambda position: decode_frame(chunk(int(stored_at[position]))))
    patches = Patches(header.quantity, **_decode_arrays("patches", chunk(0), stored_at))
    if not _plausible(patches.grids[~np.isnan(patches.grids).all(axis=1)]):
        raise Refusal("bad-content")
    return patches


def _bytes_an_item(form: Form) -> int:
    return sum(np.dtype(dtype).itemsize * math.prod(shape) for _, dtype, shape in _ARRAYS[form])


def _decode_arrays(form: Form, chunk: bytes, stored_at: NDArray[Any]) -> dict[str, NDArray[Any]]:
    items = len(stored_at)
    expected = items * _bytes_an_item(form)
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(chunk, expected + 1)
    except zlib.error:
        raise Refusal("bad-content") from None
    if len(data) != expected or not inflater.eof:
        raise Refusal("bad-content")
    arrays, offset = {}, 0
    for name, dtype, shape in _ARRAYS[form]:
        stored = np.frombuffer(data, dtype, items * math.prod(shape), offset)
        arrays[name] = stored.reshape(items, *shape)[stored_at]
        offset += stored.nbytes
    return arrays


def _plausible(grids: NDArray[np.float64]) -> bool:
    sizes, spans = grids[:, :2], grids[:, 4:]
    return bool(
        (np.abs(grids) <= limits.MAP_PIXELS).all()
        and (sizes >= 1).all()
        and (sizes % 1 == 0).all()
        and (sizes.prod(axis=1) <= limits.MAP_PIXELS).all()
        and (spans > 0).all()
    )


def _encode_answers(task: Task, answers: Answers) -> bytes:
    replies = dict(answers.replies)
    packed, budget = io.BytesIO(), _answers_budget(task)
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        for position in task.by_id:
            line = json.dumps(list(replies.get(position, ())), ensure_ascii=False) + "\n"
            written = file.write(line.encode(errors="replace"))
            budget -= written
            if written > limits.ITEM_REPLIES_BYTES or budget < 0:
                raise UserError(
                    f"The replies pass their limit at item {task.items[position].id!r}: 8 MiB for "
                    "one item's samples, and 1 MiB an item on average. Send fewer samples."
                )
    return packed.getvalue()


def _decode_answers(task: Task, chunk: bytes) -> Iterator[tuple[int, Sequence[str]]]:
    # Most replies are a bare label, so most lines have been seen before.
    seen: dict[bytes, Sequence[str]] = {}
    budget = _answers_budget(task)
    try:
        with io.BufferedReader(gzip.GzipFile(fileobj=io.BytesIO(chunk))) as file:
            for position in task.by_id:
                line = file.readline(limits.ITEM_REPLIES_BYTES + 1)
                budget -= len(line)
                if len(line) > limits.ITEM_REPLIES_BYTES or budget < 0:
                    raise Refusal("too-large")
                if (samples := seen.get(line)) is None:
                    samples = _samples(line)
                    if len(line) < 64:
                        seen[line] = samples
                yield position, samples
            if file.read(1):
                raise Refusal("bad-content")
    except (OSError, EOFError, zlib.error, ValueError, RecursionError):
        raise Refusal("bad-content") from None


def _samples(line: bytes) -> Sequence[str]:
    samples = json.loads(line)
    if not isinstance(samples, list) or len(samples) > limits.SAMPLES_AN_ITEM:
        raise Refusal("bad-content")
    if not all(isinstance(s, str) and len(s.encode()) <= limits.REPLY_BYTES for s in samples):
        raise Refusal("bad-content")
    return tuple(samples)


def encode_frame(frame: WholeMap | None) -> bytes:
    if frame is None:
        return b""
    values = np.ascontiguousarray(frame.values, "<f2" if frame.values.itemsize == 2 else "<f4")
    channels = 3 if values.ndim == 3 else 1
    intrinsics = frame.intrinsics or (math.nan,) * 4
    head = _FRAME_HEAD.pack(values.itemsize, channels, *frame.grid, *intrinsics)
    return b"".join((head, values.data))


def decode_frame(chunk: bytes) -> WholeMap | None:
    if not chunk:
        return None
    if len(chunk) < _FRAME_HEAD.size:
        raise Refusal("bad-content")
    value_bytes, channels, *numbers = _FRAME_HEAD.unpack_from(chunk)
    grid, (fx, fy, cx, cy) = Grid(*numbers[:6]), numbers[6:]
    if value_bytes not in (2, 4) or channels not in (1, 3) or not _plausible(np.array([grid])):
        raise Refusal("bad-content")
    shape = (int(grid.height), int(grid.width), channels)
    if len(chunk) != _FRAME_HEAD.size + value_bytes * math.prod(shape):
        raise Refusal("bad-content")
    values = np.frombuffer(chunk, f"<f{value_bytes}", offset=_FRAME_HEAD.size).reshape(shape)
    intrinsics = None if math.isnan(fx) else (fx, fy, cx, cy)
    return WholeMap(values if channels == 3 else values[..., 0], grid, intrinsics)
