"""What this machine lets a process use."""

import os


def usable_cores() -> int:
    """On a shared node this is the job's own share, which `os.cpu_count` overstates."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
