"""Feeds whole maps to a device in batches, with bounded memory and reading kept ahead."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from spatialboard.arrays import Array, quietly
from spatialboard.machine import usable_cores
from spatialboard_evaluator.scorers.devices import Device

T = TypeVar("T")
Size = tuple[int, int]
Block = tuple[slice, slice]

# NumPy works through blocks that stay in the CPU's cache. Smaller ones would make its threads
# wait for each other, because Python runs between any two operations. A GPU takes a batch whole.
NUMPY_BLOCK_PIXELS = 1 << 17
TORCH_BLOCK_PIXELS = 1 << 24
# Working memory at worst, with alignment and point maps.
BYTES_PER_PIXEL = 128
HOST_BYTES = 1 << 30


def blocks(maps: Array) -> list[Block]:
    """Indices that cut (frames, height, width) maps into bands of about equal height."""
    _, height, width = maps.shape
    most = NUMPY_BLOCK_PIXELS if isinstance(maps, np.ndarray) else TORCH_BLOCK_PIXELS
    step = math.ceil(height / math.ceil(height * width / most))
    return [np.s_[:, top : top + step] for top in range(0, height, step)]


def free_bytes(device: Device) -> int:
    """The memory that batches may plan with. NumPy gets none, so it takes frames one by one."""
    if device.is_numpy:
        return 0
    return device.cuda.mem_get_info(device.place)[0] if device.cuda else HOST_BYTES


def batches(sizes: Sequence[Size], free: int) -> list[list[int]]:
    """Positions of frames of one size: as many as fill a block, or half of the free bytes."""
    budget = min(TORCH_BLOCK_PIXELS, free // 2 // BYTES_PER_PIXEL)
    alike = defaultdict(list)
    for position, size in enumerate(sizes):
        alike[size].append(position)
    return [
        positions[start : start + step]
        for (width, height), positions in alike.items()
        for step in [max(1, budget // (width * height))]
        for start in range(0, len(positions), step)
    ]


def stream(
    work: Sequence[list[int]],
    read: Callable[[list[int]], T],
    compute: Callable[[T], None],
    device: Device,
    largest_frame: int,
) -> None:
    """With NumPy, each thread reads and computes. With torch, only this thread computes."""
    if device.is_numpy:
        # Freeing one large block raises glibc's threshold for giving memory back, which would
        # otherwise happen after every block and cost a page fault for each page of the next.
        np.empty(30 << 20, np.uint8)
        thread_bytes = BYTES_PER_PIXEL // 2 * largest_frame
        deque(_ahead(lambda batch: compute(read(batch)), work, thread_bytes, waiting=4), maxlen=0)
        return
    queued = deque[Any]()
    # Each reader holds a batch in pinned memory, at 16 bytes per pixel or less.
    for batch in _ahead(read, work, 16 * max(largest_frame, TORCH_BLOCK_PIXELS)):
        compute(batch)
        if device.cuda:
            queued.append(device.cuda.current_stream(device.place).record_event())
        # Pinned memory is held until its copy has run, so stay at most two batches ahead.
        if len(queued) > 2:
            queued.popleft().synchronize()


def _ahead(
    call: Callable[[list[int]], T], work: Sequence[list[int]], thread_bytes: int, waiting: int = 1
) -> Iterator[T]:
    """Results in order. Each thread runs at most `waiting` calls ahead of their consumer."""
    threads = max(1, min(usable_cores(), HOST_BYTES // thread_bytes))
    started: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in work:
            started.append(pool.submit(quietly(call), batch))
            if len(started) > threads * waiting:
                yield started.popleft().result()
        yield from (future.result() for future in started)
