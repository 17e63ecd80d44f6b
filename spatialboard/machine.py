"""What this machine lets a process use."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


def usable_cores() -> int:
    """On a shared node this is the job's own share, which `os.cpu_count` overstates."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """A large board has a million records that stay in use, so collecting garbage is wasted."""
    threshold = gc.get_threshold()
    gc.set_threshold(200_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*threshold)
