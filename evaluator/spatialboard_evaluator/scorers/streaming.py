"""Feeds whole maps to a device in batches, with bounded memory and reading kept ahead."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spatialboard.machine import usable_cores

Read = TypeVar("Read")
Done = TypeVar("Done")
Size = tuple[int, int]

# A CPU works through blocks that stay in its cache. A GPU takes a batch whole, up to the count
# of pixels that float32 still holds exactly.
CPU_BLOCK_PIXELS = 1 << 18
GPU_BLOCK_PIXELS = 1 << 24
# Working memory at worst, with alignment and point maps.
BYTES_A_PIXEL = 128
HOST_BYTES = 1 << 30


def block_pixels(device: torch.device) -> int:
    return CPU_BLOCK_PIXELS if device.type == "cpu" else GPU_BLOCK_PIXELS


def batches(sizes: Sequence[Size], device: torch.device) -> list[list[int]]:
    """Positions of frames of one size: as many as fill a block, or half the GPU's free memory."""
    budget = block_pixels(device)
    if device.type == "cuda":
        budget = min(budget, torch.cuda.mem_get_info(device)[0] // 2 // BYTES_A_PIXEL)
    alike = defaultdict(list)
    for position, size in enumerate(sizes):
        alike[size].append(position)
    return [
        positions[start : start + step]
        for (width, height), positions in alike.items()
        for step in [max(1, budget // (width * height))]
        for start in range(0, len(positions), step)
    ]


def staged(array: NDArray[Any], device: torch.device) -> Tensor:
    """A host tensor that the device can take without waiting: pinned for a GPU, else a view."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return tensor.pin_memory() if device.type == "cuda" else tensor


def stream(
    work: Sequence[list[int]],
    read: Callable[[list[int]], Read],
    compute: Callable[[Read], None],
    device: torch.device,
    largest_frame: int,
) -> None:
    """On a CPU, a thread a batch. On a GPU, threads read while this one queues the computing."""
    cores = usable_cores()
    if device.type == "cuda":
        # Each reader holds a batch in pinned memory, at 16 bytes a pixel or less.
        readers = HOST_BYTES // (16 * max(largest_frame, GPU_BLOCK_PIXELS))
        _stream_to_gpu(_ahead(read, work, max(1, min(cores, readers))), compute)
        return
    threads = max(1, min(cores, HOST_BYTES // (BYTES_A_PIXEL // 2 * largest_frame)))
    # Freeing one large block raises glibc's threshold for giving memory back, which would
    # otherwise happen after every block and cost a page fault for each page of the next.
    np.empty(30 << 20, np.uint8)
    with _one_thread_an_operation():
        deque(_ahead(lambda batch: compute(read(batch)), work, threads, waiting=4), maxlen=0)


def _stream_to_gpu(read: Iterable[Read], compute: Callable[[Read], None]) -> None:
    queued = deque[torch.cuda.Event]()
    for batch in read:
        compute(batch)
        queued.append(torch.cuda.Event())  # type: ignore[no-untyped-call]
        queued[-1].record()
        # Pinned memory is held until its copy has run, so stay at most two batches ahead.
        if len(queued) > 2:
            queued.popleft().synchronize()


def _ahead(
    call: Callable[[list[int]], Done], work: Sequence[list[int]], threads: int, waiting: int = 1
) -> Iterator[Done]:
    """Results in order, with only so many a thread started before they are taken."""
    started: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in work:
            started.append(pool.submit(call, batch))
            if len(started) > threads * waiting:
                yield started.popleft().result()
        yield from (future.result() for future in started)


@contextmanager
def _one_thread_an_operation() -> Iterator[None]:
    """This also fixes the order of each sum, so scores do not depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
