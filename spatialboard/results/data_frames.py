"""A leaderboard as a pandas DataFrame, for a reader's own analysis."""

import os
from collections.abc import Sequence

import pandas as pd

from spatialboard.opening import open_board
from spatialboard.results.formats import long_form
from spatialboard.results.leaderboard import Table, read_leaderboards


def scores(task: str, board: str | os.PathLike[str] = ".") -> pd.DataFrame:
    """Every published score of BENCHMARK/TASK, slices too, in the columns of `--format csv`."""
    opened = open_board(board)
    tables = []
    for ranked in read_leaderboards(opened, opened.task(task)):
        tables += [*ranked.overall.values(), *(t for by in ranked.sliced.values() for t in by)]
    return as_frame(tables)


def as_frame(tables: Sequence[Table]) -> pd.DataFrame:
    columns, rows = long_form(tables)
    numbers = {"value": "float64", "low": "float64", "high": "float64", "n": "Int64"}
    return pd.DataFrame([row[1:] for row in rows], columns=columns).astype(numbers)
