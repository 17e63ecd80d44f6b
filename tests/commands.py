"""Runs the real command line in this process."""

import contextlib
import csv
import io
from typing import NamedTuple

from spatialboard.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


def run(*arguments, board=None, expect=0):
    """Fails unless the exit code is `expect`; None takes any. A traceback fails the test."""
    words = [*map(str, arguments), *(["--board", str(board)] if board else [])]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    code = 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(words)
        except SystemExit as stop:
            code = stop.code or 0
    result = Run(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    assert expect is None or code == expect, result.err
    return result


def cells(csv_text):
    """Long-form CSV by (split, slice, method, metric), with numbers as floats.

    A reported row's method is prefixed with "reported:".
    """
    found = {}
    for row in csv.DictReader(io.StringIO(csv_text)):
        method = ("reported:" if row["source"] == "reported" else "") + row["method"]
        key = (row["split"], row["slice"], method, row["metric"])
        assert key not in found, "select one track"
        found[key] = {k: float(row[k]) if row[k] else None for k in ("value", "low", "high", "n")}
    return found


def table(board, task, *options):
    return cells(run("table", task, "--format", "csv", *options, board=board).out)
