"""A leaderboard as a pandas DataFrame, for a reader's own analysis."""

import os

import pandas as pd

from spatialboard.board.folder import open_board
from spatialboard.board.submissions import read_methods
from spatialboard.results.formats import CSV_COLUMNS, long_form
from spatialboard.results.leaderboard import leaderboard
from spatialboard.results.schema import read_results


def scores(task: str, board: str | os.PathLike[str] = ".") -> pd.DataFrame:
    """Every published score of BENCHMARK/TASK, slices too, in the columns of `--format csv`."""
    opened = open_board(board)
    found, methods = opened.task(task), read_methods(opened)
    tables = []
    for track in found.spec.tracks:
        ranked = leaderboard(found, track, read_results(opened, task, track), methods)
        tables += [*ranked.overall.values(), *(t for by in ranked.sliced.values() for t in by)]
    rows = [(*where, metric.name, *score[:4]) for where, metric, score in long_form(tables)]
    numbers = {"value": "float64", "low": "float64", "high": "float64", "n": "Int64"}
    return pd.DataFrame(rows, columns=list(CSV_COLUMNS)).astype(numbers)
