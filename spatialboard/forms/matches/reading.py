"""Matches from a table with a row a match, or from a folder with a file a pair."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.items import Item
from spatialboard.errors import Problems, UserError, examples
from spatialboard.forms.containers.opening import open_container
from spatialboard.forms.faults import blaming
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.matches.arrays import (
    COLUMNS,
    SCORES,
    Found,
    best,
    matches_in,
    refuse_unread_scores,
)
from spatialboard.forms.request import ReadResult, Request, Source
from spatialboard.predictions import MATCHES_A_PAIR, Matches
from spatialboard.sheets import Sheet, SheetRow, read_sheet
from spatialboard.text import plain_key

Pair = Callable[[], Found]

_SUFFIXES = ("npz", "npy", "safetensors")


def read_matches(request: Request, sources: Sequence[Source]) -> ReadResult:
    task = request.task
    points = np.full((len(task.items), MATCHES_A_PAIR, 4), np.nan, np.float32)
    ranked_by: set[str | None] = set()
    with Problems() as problems:
        roll: Checklist[Pair] = Checklist(task, problems)
        for split, path in sources:
            with problems.collect():
                if path.is_dir() or path.suffix[1:].lower() in _SUFFIXES:
                    _enter_files(roll, Names(task, split), path)
                else:
                    _enter_table(roll, Names(task, split), path, request.reading.id_column)
        where = ", ".join(str(source.path) for source in sources)
        account = roll.close(where, request.reading.missing)
        for done, (position, pair) in enumerate(roll.found.items(), start=1):
            with problems.collect(), blaming(roll.places[position]), np.errstate(all="ignore"):
                matches, scores, name = pair()
                ranked_by.add(name)
                points[position] = best(matches, scores, task.items[position])
            request.progress(done, len(roll.found))
    return ReadResult(Matches(points), account | account_of(task.items, points, ranked_by))


def account_of(
    items: Sequence[Item], points: NDArray[np.float32], ranked_by: Collection[str | None]
) -> dict[str, str]:
    kept = np.isfinite(points).all(-1).sum(-1)
    asked = np.array([len(item.queries or ()) or MATCHES_A_PAIR for item in items])
    how = "at the query points" if any(i.queries for i in items) else "the best distinct ones"
    account = {"matches": f"{kept.sum():,} kept of the {asked.sum():,} asked for, {how}"}
    if ranked_by:
        names = (name or "no scores: the first five" for name in ranked_by)
        account["ranked by"] = "; ".join(sorted(names))
    if short := [items[position].id for position in np.flatnonzero(kept < asked).tolist()]:
        account["too few"] = f"{len(short):,} pairs, whose other matches miss: {examples(short)}"
    return account


def _enter_files(roll: Checklist[Pair], names: Names, path: Path) -> None:
    folder, files = (path, files_in(path)) if path.is_dir() else (path.parent, [path.name])
    pairs = [file for file in files if file.rpartition(".")[2].lower() in _SUFFIXES]
    if not pairs:
        raise UserError(
            f"{path}: has no <id>.npz files; it holds {examples(files) or 'nothing'}. "
            "For a table of matches, pass the table's own path."
        )
    for file in pairs:
        stem, where = file.rpartition(".")[0], str(folder / file)
        name = stem if names.fitting(stem) else stem.removesuffix("_matches")
        roll.enter(names, name, where, partial(_from_file, where))


def _from_file(path: str) -> Found:
    return matches_in(open_container(path))


def _enter_table(roll: Checklist[Pair], names: Names, path: Path, id_column: str | None) -> None:
    if path.suffix.lower() in (".h5", ".hdf5"):
        raise UserError(
            f"{path}: HDF5 is not read. Save each pair's keypoints0, keypoints1, matches0 and "
            "matching_scores0 as <id>.npz."
        )
    ids = plain_key(id_column or "id")
    sheet = read_sheet(path, (ids, *COLUMNS, *SCORES))
    sheet.require(ids, *COLUMNS)
    if not set(SCORES) & set(sheet.columns):
        with blaming(path):
            refuse_unread_scores(sheet.columns)
    rows: dict[str, list[SheetRow]] = {}
    for row in sheet.rows:
        if not row[ids]:
            roll.problems.add(f"{sheet.where(row)}: has no id. Give each match its pair's.")
        rows.setdefault(row[ids], []).append(row)
    for name, listed in rows.items():
        roll.enter(names, name, sheet.where(listed[0]), partial(_from_rows, sheet, listed))


def _from_rows(sheet: Sheet, rows: list[SheetRow]) -> Found:
    score = [column for column in SCORES if column in sheet.columns][:1]
    # A data frame writes NaN as an empty cell.
    values = np.array(
        [
            [sheet.number(row, c, finite=False) if row[c] else np.nan for c in (*COLUMNS, *score)]
            for row in rows
        ]
    )
    return Found(values[:, :4], *((values[:, 4], score[0]) if score else (None, None)))
