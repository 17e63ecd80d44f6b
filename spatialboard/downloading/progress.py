"""How far a long copy has come, on standard error."""

import sys
import time
from types import TracebackType
from typing import Self

from spatialboard.text import byte_size, one_line

# Seconds between two reports: on a terminal, where each replaces the last, and in a log.
ON_TERMINAL, IN_LOG = 0.2, 10.0


class Progress:
    def __init__(self, label: str, total: int | None, done: int = 0) -> None:
        self._label, self._total, self._done, self._first = one_line(label), total, done, done
        self._in_place = sys.stderr.isatty()
        self._started = self._shown = time.monotonic()
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._show("\n")

    def advance(self, size: int) -> None:
        self._done += size
        if time.monotonic() - self._shown >= (ON_TERMINAL if self._in_place else IN_LOG):
            self._show("" if self._in_place else "\n")

    def _show(self, end: str) -> None:
        self._shown = time.monotonic()
        line = f"{self._label}: {byte_size(self._done)}"
        if self._total:
            line += f" of {byte_size(self._total)} ({100 * self._done // self._total} %)"
        if (seconds := self._shown - self._started) >= 1:
            line += f", {byte_size(int((self._done - self._first) / seconds))}/s"
        if self._in_place:
            self._width = max(self._width, len(line))
            line = "\r" + line.ljust(self._width)
        print(line, end=end, file=sys.stderr, flush=True)
