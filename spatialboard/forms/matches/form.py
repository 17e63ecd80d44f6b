"""Matches from a table with a row per match, a folder with a file per pair, or hloc's files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.benchmarks import Track
from spatialboard.board.items import Item
from spatialboard.errors import examples
from spatialboard.forms.array_form import SUFFIXES, ArrayForm, ArrayReader
from spatialboard.forms.containers.hdf5 import is_hdf5
from spatialboard.forms.containers.in_memory import container_of
from spatialboard.forms.containers.stored_arrays import Container
from spatialboard.forms.faults import blaming
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.matches.arrays import (
    COLUMNS,
    MATCHES_A_PAIR,
    SCORES,
    best,
    matches_in,
    refuse_unread_scores,
)
from spatialboard.forms.matches.hloc import HlocFile, matches_file
from spatialboard.forms.request import Request, Source
from spatialboard.sheets import Sheet, SheetRow, read_sheet
from spatialboard.text import plain_key


class MatchForm(ArrayForm):
    """Each pair's best matches, as x0, y0, x1, y1."""

    name, shape, example = "matches", (MATCHES_A_PAIR, 4), "matches.csv"
    options = ("id_column", "features")

    def guide(self, track: Track) -> str:
        return (
            "Save a table with the columns `id`, `x0`, `y0`, `x1` and `y1`, with five matches per "
            "pair, and pass the table's own path."
        )

    def reader(self, request: Request) -> "MatchReader":
        return MatchReader(self, request)


class MatchReader(ArrayReader):
    def __init__(self, form: ArrayForm, request: Request) -> None:
        super().__init__(form, request)
        self.ranked_by: set[str | None] = set()

    def discover(self, source: Source, found: Checklist[Callable[[], Container]]) -> None:
        path = source.path
        if is_hdf5(path := (path.is_dir() and matches_file(path)) or path):
            names = Names(self.task, source.split)
            HlocFile(path, self.request.reading.features, names).enter(found)
            return
        if path.is_dir() or path.suffix.lower() in (*SUFFIXES, ".zip"):
            super().discover(source, found)
            return
        ids = plain_key(self.request.reading.id_column or "id")
        sheet, names = _read_table(source.path, ids), Names(self.task, source.split)
        rows: dict[str, list[SheetRow]] = {}
        for row in sheet.rows:
            if not row[ids]:
                found.problems.add(f"{sheet.where(row)}: has no id. Give each match its pair's.")
            rows.setdefault(row[ids], []).append(row)
        for name, listed in rows.items():
            found.enter(names, name, sheet.where(listed[0]), partial(_from_rows, sheet, listed))

    def reduce(self, item: Item, output: Container) -> NDArray[Any]:
        matches, scores, name = matches_in(output)
        self.ranked_by.add(name)
        return best(matches, scores, item)

    def account(self, predictions: NDArray[Any]) -> dict[str, str]:
        items, kept = self.items, np.isfinite(predictions).all(-1).sum(-1)
        asked = np.array([len(item.queries or ()) or MATCHES_A_PAIR for item in items])
        how = "at the query points" if any(i.queries for i in items) else "the best distinct ones"
        account = {"matches": f"{kept.sum():,} kept of the {asked.sum():,} asked for, {how}"}
        if self.ranked_by:
            names = (name or "no scores: the first five" for name in self.ranked_by)
            account["ranked by"] = "; ".join(sorted(names))
        if short := [items[position].id for position in np.flatnonzero(kept < asked).tolist()]:
            account["too few"] = (
                f"{len(short):,} pairs, whose other matches miss: {examples(short)}"
            )
        return account


def _read_table(path: Path, ids: str) -> Sheet:
    sheet = read_sheet(path, (ids, *COLUMNS, *SCORES), (*COLUMNS, *SCORES))
    sheet.require(ids, *COLUMNS)
    if not set(SCORES) & set(sheet.columns):
        with blaming(path):
            refuse_unread_scores(sheet.columns)
    return sheet


def _from_rows(sheet: Sheet, rows: list[SheetRow]) -> Container:
    def column(name: str) -> NDArray[Any]:
        # A data frame writes NaN as an empty cell.
        return np.array([sheet.number(r, name, finite=False) if r[name] else np.nan for r in rows])

    score = [name for name in SCORES if name in sheet.columns][:1]
    return container_of({name: column(name) for name in (*COLUMNS, *score)})
