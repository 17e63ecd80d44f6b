"""Disturbs `score` on copies of a board, and prints what became of each run.

It is a program of its own, so that it can load its modules once and then fork for every run.
"""

import errno
import json
import os
import random
import resource
import shutil
import signal
import sys
import time
from itertools import count
from pathlib import Path

from spatialboard import clock
from spatialboard.results.ledger import Ledger
from spatialboard.results.schema import Results, read_stored
from tests.boards import snapshot
from tests.commands import run

KILLS = 50
start, board = Path(sys.argv[1]), Path(sys.argv[1]).with_name("disturbed")
began_at = clock.now()
clock.now = lambda: began_at


def fresh_copy():
    shutil.rmtree(board, ignore_errors=True)
    shutil.copytree(start, board)


def disturbed(prepare=lambda: None, kill_after=None):
    """The exit code of a run, once results/ has proved readable and the next run has mended it."""
    fresh_copy()
    if (child := os.fork()) == 0:
        code = 99
        try:
            prepare()
            code = run("score", board=board, expect=None).code
        finally:
            os._exit(code)
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for name, content in snapshot(board / "results").items():
        if name.endswith(".json"):
            read_stored(board / "results" / name, Ledger if ".ledger" in name else Results)
            assert content in (before.get(name), expected.get(name)), name
    run("score", board=board)
    assert snapshot(board / "results") == expected
    return code


def at_step(step, harm):
    """Calls `harm` just before the step-th time that a file in results/ is replaced or removed."""
    steps = count()

    def hook(event, arguments):
        is_step = event in ("os.rename", "os.remove") and "/results/" in str(arguments[0])
        if is_step and next(steps) == step:
            harm()

    return lambda: sys.addaudithook(hook)


def at_every_step(harm):
    codes = []
    while code := disturbed(at_step(len(codes), harm)):
        codes.append(code)
    return codes


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def no_file_over(size):
    """The kernel then takes part of a write and refuses the rest, as on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


before = snapshot(start / "results")
for _ in range(2):
    fresh_copy()
    began = time.monotonic()
    run("score", board=board)
    duration = time.monotonic() - began
expected = snapshot(board / "results")
assert expected != before

moments, killed = random.Random(5), 0
while killed < KILLS:
    killed += disturbed(kill_after=moments.uniform(0, 1.2 * duration)) == -signal.SIGKILL
largest = max(map(len, expected.values()))
report = {
    "killed": killed,
    "killed at a step": at_every_step(lambda: os.kill(os.getpid(), signal.SIGKILL)),
    "no space at a step": at_every_step(no_space),
    "cut writes": [disturbed(no_file_over(size)) for size in (0, 300, largest - 1)],
}
print(json.dumps(report))
