"""Decides what a task still lacks, fetches it, and says what is left for a person to do."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from spatialboard import atomic
from spatialboard.board.benchmarks import Download
from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE
from spatialboard.board.records import Record
from spatialboard.board.tasks import Task
from spatialboard.downloading import archives
from spatialboard.downloading.transfer import fetch
from spatialboard.downloading.unpacking import unpack
from spatialboard.errors import Problems, UserError, examples
from spatialboard.results.fingerprints import file_sha256
from spatialboard.text import count, one_line, say

STORE = ".downloads"


class Receipt(Record):
    """What `download` has done for a task. Without it, no file is ever replaced."""

    # The files of each archive, by `_key`.
    archives: dict[str, list[str]] = Field(default_factory=dict)
    # The SHA-256 of each file as it was unpacked.
    files: dict[str, str] = Field(default_factory=dict)


def _read_receipt(path: Path) -> Receipt:
    try:
        return Receipt.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Receipt()


@dataclass(frozen=True)
class _Place:
    task: Task
    folder: Path
    # Holds archives on their way, and receipts.
    store: Path
    # Whether the user chose the folder, so that other tasks may be in it too.
    is_elsewhere: bool

    def receipt_file(self, task: Task) -> Path:
        return self.store / f"{task.benchmark.name}.{task.name}.json"

    def receipt(self, task: Task) -> Receipt:
        return _read_receipt(self.receipt_file(task))

    def files_of_others(self) -> set[str]:
        paths = set(self.store.glob("*.json")) - {self.receipt_file(self.task)}
        return {name for path in paths if self.is_elsewhere for name in _read_receipt(path).files}

    def archive(self, entry: Download) -> Path:
        return self.store / f"{_key(entry)}.whole"

    def has(self, entry: Download) -> bool:
        names = self.receipt(self.task).archives.get(_key(entry))
        return names is not None and all(os.path.lexists(self.folder / name) for name in names)

    def missing(self) -> list[str]:
        return [name for name in self.task.input_files if not (self.folder / name).is_file()]


def download(board: Board, task: Task, inputs: Path | None, by_hand: Sequence[Path] = ()) -> None:
    """`inputs` takes the place of the task's folder. `by_hand` are archives that a person got."""
    if not task.items:
        raise UserError(
            f"{task.id} is closed, so it has no inputs to download.", *_pages(task.downloads)
        )
    place = _Place(task, inputs or task.folder, (inputs or board.root) / STORE, inputs is not None)
    is_whole = bool(task.input_files) and not place.missing()
    is_whole &= place.files_of_others().isdisjoint(task.input_files)
    begun = place.receipt_file(task).exists() or any(
        place.archive(entry).exists() for entry in task.downloads
    )
    # A board may hold its inputs in git as well as in an archive.
    wanted = [] if is_whole and not begun else [e for e in task.downloads if e.is_file]
    if by_hand or not all(map(place.has, wanted)):
        with _working_in(place.store), Problems() as problems:
            for path in by_hand:
                _unpack(place, _entry_of(task, path), path, path.name)
            for entry in wanted:
                with problems.collect():
                    if not place.has(entry):
                        _fetch_and_unpack(place, entry)
    _conclude(place)


@contextmanager
def _working_in(store: Path) -> Iterator[None]:
    atomic.write(store / ".gitignore", "*\n")
    try:
        with FileLock(store / "lock", timeout=0):
            yield
    except Timeout:
        raise UserError(f"{store}: another `download` is at work here. Wait for it.") from None


def _key(entry: Download) -> str:
    """With a checksum, a file that moves to another address is still the same."""
    return (entry.sha256 or hashlib.sha256(entry.url.encode()).hexdigest())[:32]


def _entry_of(task: Task, path: Path) -> Download:
    """The entry that a file from a browser belongs to."""
    checksum, listed = file_sha256(path), task.downloads
    unchecked = [entry for entry in listed if not entry.sha256]
    fitting = [entry for entry in listed if entry.sha256 == checksum]
    fitting += [entry for entry in unchecked if entry.file_name == path.name]
    if fitting:
        return fitting[0]
    if listed and not unchecked:
        raise UserError(
            f"{path}: has none of the checksums that benchmark.yml lists for {task.id}, so it is "
            "another file, or is incomplete. Download it again."
        )
    folder = next((entry.folder for entry in unchecked if not entry.is_file), None)
    return Download(url=path.name, sha256=checksum, folder=folder)


def _fetch_and_unpack(place: _Place, entry: Download) -> None:
    path = place.archive(entry)
    if entry.licence:
        say(one_line(f"Licence of {entry.file_name}: {entry.licence}"))
    if not entry.sha256:
        say(f"benchmark.yml gives no SHA-256 for {entry.url}, so it cannot be checked.")
    if not path.exists():
        fetch(entry, path)
    try:
        _unpack(place, entry, path, entry.file_name)
    except UserError as error:
        if not entry.sha256:
            # The server may have a better file next time.
            path.unlink()
            raise
        raise UserError(*error.problems, f"The download is kept as {path}.") from None
    if others := [
        other.id
        for other in place.task.benchmark.tasks.values()
        if entry in other.downloads
        and other.items_file.exists()
        and _key(entry) not in place.receipt(other).archives
    ]:
        say(f"{path} stays for {examples(others)}. Delete it if you need none of them.")
    else:
        path.unlink()


def _unpack(place: _Place, entry: Download, path: Path, name: str) -> None:
    task, receipt = place.task, place.receipt(place.task)
    # These come with the board, where a maintainer may have corrected them since.
    own = {task.items_file.name, TRUTH_FILE}
    with archives.opened(path, name) as everything:
        members = archives.below(everything, task.input_files, entry.folder, task.name, name)
        members = [member for member in members if member.name.lower() not in own]
        others = place.files_of_others()
        earlier = {file: sha256 for file, sha256 in receipt.files.items() if file not in others}
        done = unpack(members, place.folder, earlier, name)
    if taken := others.intersection(done.kept, task.input_files):
        raise UserError(
            f"{place.folder}: holds another task's {examples(sorted(taken))}, and those of "
            f"{task.id} differ. Give each task its own folder as --inputs."
        )
    # An archive that is listed again later must be unpacked again.
    for key in receipt.archives.keys() - map(_key, task.downloads):
        del receipt.archives[key]
    receipt.archives[_key(entry)] = [
        file for file in done.files if os.path.lexists(place.folder / file)
    ]
    receipt.files.update(done.files)
    atomic.write(place.receipt_file(task), receipt.model_dump_json())
    say(f"Wrote {count(len(done.written), 'file')} to {place.folder}.")
    if done.kept:
        say(
            f"Kept {count(len(done.kept), 'file')} that you changed or that git tracks, although "
            f"the archive's differ: {examples(done.kept)}. To get the archive's version of a file "
            "that you changed, delete it and run the command again."
        )


def _conclude(place: _Place) -> None:
    task, missing = place.task, place.missing()
    pages = _pages(task.downloads)
    if missing or (pages and not task.input_files and not place.receipt(task).archives):
        lacks = f"{len(missing):,} of the {count(len(task.input_files), 'input file')}"
        opening = f"{place.folder}: lacks {lacks} of {task.id}: {examples(missing)}."
        advice = (
            f"Then pass an archive as `spatialboard download {task.id} --from FILE`, or pass a "
            "folder as --inputs DIR to `items` and `pack`."
            if pages
            else "No download in benchmark.yml holds them. Update your copy of the board, or ask "
            f"its maintainers to run `spatialboard archive {task.id}`."
        )
        raise UserError(*([opening] if missing else []), *pages, advice)
    if task.input_files:
        files = count(len(task.input_files), "input file")
        say(f"{task.id} has its {files} in {place.folder}.")
    else:
        say(f"The items of {task.id} name no files, and nothing more is listed to download.")
    if place.is_elsewhere:
        say(f"Pass --inputs {place.folder} to `items` and `pack`.")


def _pages(entries: Sequence[Download]) -> list[str]:
    return [
        one_line(
            f"{entry.url} is a page, and not a file that a program can fetch. Open it in a "
            f"browser, and follow its terms. {entry.description}"
            + (f" Licence: {entry.licence}." if entry.licence else "")
        )
        for entry in entries
        if not entry.is_file
    ]
