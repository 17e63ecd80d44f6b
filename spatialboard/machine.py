"""What this machine lets a process use."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")

# What the threads that work on whole maps may plan to take together.
HOST_BYTES = 1 << 30


def usable_cores() -> int:
    """On a shared node this is the job's own share, which `os.cpu_count` overstates."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def keep_freed_memory() -> None:
    """Freeing one large block raises glibc's threshold for giving memory back.

    That would otherwise happen after every frame, and cost a fault for each page of the next.
    """
    bytes(30 << 20)


def thread_count(bytes_each: int) -> int:
    return max(1, min(usable_cores(), HOST_BYTES // bytes_each))


def ahead(start: Callable[[ThreadPoolExecutor], Iterator[Future[T]]], threads: int) -> Iterator[T]:
    """Results in order. Each thread runs at most one call ahead of their consumer."""
    started: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for future in start(pool):
            started.append(future)
            if len(started) > threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules are never garbage, and searching them for it is a fifth of a short command's time."""
    known = len(sys.modules)
    with rarely_collecting():
        yield
        if len(sys.modules) > known:
            gc.freeze()


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """A large board has a million records that stay in use, so collecting garbage is wasted."""
    threshold = gc.get_threshold()
    gc.set_threshold(200_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*threshold)
