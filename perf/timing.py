"""Whole commands, timed from outside, and printed as rows of a Markdown table."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*words: object, repeats: int = 1, before=lambda: None) -> Timing:
    """The fastest of some runs of Python with these arguments."""
    command = [sys.executable, "-I", HERE / "stopwatch.py", sys.executable, *map(str, words)]
    runs = []
    for _ in range(repeats):
        before()
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{words} failed:\n{done.stderr}")
        runs.append(Timing(*json.loads(done.stdout)))
    return min(runs)


def command(*words: object, **options) -> Timing:
    return timed("-m", "spatialboard", *words, **options)


def script(name: str, *words: object, **options) -> Timing:
    return timed(HERE / "scripts" / f"{name}.py", *words, **options)


def a_frame(timings: dict[int, Timing]) -> float:
    """Milliseconds that a further frame costs, from the smallest run to the largest."""
    few, many = min(timings), max(timings)
    return 1000 * (timings[many].seconds - timings[few].seconds) / (many - few)


def heading(title: str, *columns: object) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compared(name: str, sizes, timings: dict[int, Timing], plain: dict[int, Timing] | None = None):
    """A row: the whole command at each size, a further frame, and how much faster that is."""
    gain = f"{a_frame(plain) / a_frame(timings):.1f}x" if plain else ""
    row(name, *(timings.get(size, "") for size in sizes), f"{a_frame(timings):.3g} ms", gain)
