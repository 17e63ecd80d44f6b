"""Lists the files of a folder of predictions."""

import os
from pathlib import Path

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".xlsm", ".eval")


def files_in(folder: Path) -> list[str]:
    """Paths within it, with '/' between their parts. Links are followed; hidden files are not."""
    found: list[str] = []

    def walk(path: str, prefix: str, above: tuple[str, ...]) -> None:
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.name[0] == "." or entry.name == "__MACOSX":
                    continue
                if entry.is_file():
                    found.append(prefix + entry.name)
                elif entry.is_dir() and (real := os.path.realpath(entry)) not in above:
                    walk(entry.path, f"{prefix}{entry.name}/", (*above, real))

    walk(str(folder), "", (os.path.realpath(folder),))
    found.sort()
    return found
