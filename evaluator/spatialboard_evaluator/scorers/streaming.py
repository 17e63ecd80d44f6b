"""Feeds whole maps to a device in batches, with bounded memory and reading kept ahead."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from spatialboard.arrays import quietly
from spatialboard.machine import HOST_BYTES, ahead, keep_freed_memory, thread_count
from spatialboard_evaluator.scorers.devices import Device

T = TypeVar("T")
Shared = TypeVar("Shared")
Size = tuple[int, int]

BATCH_PIXELS = 1 << 24
# Working memory at worst, with alignment and point maps.
BYTES_PER_PIXEL = 128


def free_bytes(device: Device) -> int:
    """The memory that batches may plan with. NumPy gets none, so it takes frames one by one."""
    if device.is_numpy:
        return 0
    return device.cuda.mem_get_info(device.place)[0] if device.cuda else HOST_BYTES


def batches(sizes: Sequence[Size], free: int) -> list[list[int]]:
    """Positions of frames of one size: up to BATCH_PIXELS, and to half of the free bytes."""
    budget = min(BATCH_PIXELS, free // 2 // BYTES_PER_PIXEL)
    alike = defaultdict(list)
    for position, size in enumerate(sizes):
        alike[size].append(position)
    return [
        positions[start : start + step]
        for (width, height), positions in alike.items()
        for step in [max(1, budget // (width * height))]
        for start in range(0, len(positions), step)
    ]


def sweep(
    work: Sequence[list[int]],
    read_truth: Callable[[list[int]], Shared],
    readers: Sequence[Callable[[list[int], Shared], T]],
    compute: Callable[[T], None],
    device: Device,
    largest_frame: int,
) -> None:
    """Reads each batch's truth once, and computes on what each of the readers makes of it.

    With NumPy, each thread reads and computes. With torch, only this thread computes.
    """

    def whole_batch(batch: list[int]) -> None:
        truth = read_truth(batch)
        for read in readers:
            compute(read(batch, truth))

    def reads(pool: ThreadPoolExecutor) -> Iterator[Future[T]]:
        for batch in work:
            truth = pool.submit(quietly(read_truth), batch)
            for read in readers:
                yield pool.submit(quietly(lambda r, b, t: r(b, t.result())), read, batch, truth)

    if device.is_numpy:
        spread(whole_batch, work, largest_frame)
        return
    queued = deque[Any]()
    # Each reader holds a batch in pinned memory, at 16 bytes per pixel or less.
    for loaded in ahead(reads, thread_count(16 * max(largest_frame, BATCH_PIXELS))):
        compute(loaded)
        if device.cuda:
            queued.append(device.cuda.current_stream(device.place).record_event())
        # Pinned memory is held until its copy has run, so stay at most two batches ahead.
        if len(queued) > 2:
            queued.popleft().synchronize()


def spread(call: Callable[[T], None], work: Sequence[T], largest_frame: int) -> None:
    """Calls it on every core. If calls fail, it raises what a plain loop would have."""
    keep_freed_memory()
    pending, errors = deque(enumerate(work)), dict[int, Exception]()

    @quietly
    def drain() -> None:
        with suppress(IndexError):
            while not errors:
                at, each = pending.popleft()
                try:
                    call(each)
                except Exception as error:
                    errors[at] = error

    threads = min(thread_count(BYTES_PER_PIXEL // 2 * largest_frame), len(work))
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        try:
            others = [pool.submit(drain) for _ in range(threads - 1)]
            drain()
        finally:
            pending.clear()
    for other in others:
        other.result()
    if errors:
        raise errors[min(errors)]
