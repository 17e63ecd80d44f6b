"""Lists the files of a folder. A zip is a folder too, and so is an HDF5 file of many maps."""

import os
from collections.abc import Collection
from pathlib import Path

from spatialboard.forms.containers.hdf5 import UNNAMED_DATASET, entries_in, is_hdf5
from spatialboard.forms.containers.opening import DEPTH_KEYS
from spatialboard.forms.containers.zip_folders import is_hidden, is_zip, members_of
from spatialboard.forms.faults import blaming

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".xlsm", ".eval")


def is_folder(path: Path, keys: Collection[str] = DEPTH_KEYS) -> bool:
    """An HDF5 file is one unless it has a map of its own, under one of the keys."""
    return path.is_dir() or is_zip(path) or (is_hdf5(path) and ".h5" not in files_in(path, keys))


def files_in(folder: Path, keys: Collection[str] = DEPTH_KEYS) -> list[str]:
    """Paths within it, with '/' between their parts. Links are followed; hidden files are not.

    `open_container` opens the folder's path joined with any of them.
    """
    with blaming(folder):
        if is_zip(folder):
            return sorted(members_of(folder))
        if is_hdf5(folder):
            return [f"{name}.h5" for name in entries_in(str(folder), (*keys, UNNAMED_DATASET))]
    found: list[str] = []

    def walk(path: str, prefix: str, above: tuple[str, ...]) -> None:
        with os.scandir(path) as entries:
            for entry in entries:
                if is_hidden(entry.name):
                    continue
                if entry.is_file():
                    found.append(prefix + entry.name)
                elif entry.is_dir() and (real := os.path.realpath(entry)) not in above:
                    walk(entry.path, f"{prefix}{entry.name}/", (*above, real))

    walk(str(folder), "", (os.path.realpath(folder),))
    found.sort()
    return found
