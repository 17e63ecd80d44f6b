"""results/B/deadline.json: the entries that were in when a challenge closed, scored or not.

The first run after the deadline writes it, so nothing that comes later can pass for in time.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from spatialboard import limits
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, Format, Record
from spatialboard.board.submissions import DESCRIPTION, Entry, Method, read_methods
from spatialboard.board.tasks import Benchmark
from spatialboard.results.fingerprints import entry_sha256
from spatialboard.results.ledger import Day, Ledger
from spatialboard_evaluator.run.arrivals import History
from spatialboard_evaluator.run.kept_bundles import keep
from spatialboard_evaluator.run.receipts import merges

# By task and track.
Ledgers = Mapping[tuple[str, str], Ledger]


class Entered(NamedTuple):
    task: str
    track: str
    method: str
    owner: str
    sha256: str
    # Empty for a file.
    url: str
    # Whether its owner had marked the method as their entry.
    marked: bool


class Deadline(Record):
    format: Format = FORMAT
    closes: Day
    # The board's last commit before the deadline.
    commit: str | None = None
    # Of an owner's entries on a track, the latest stands last.
    entries: list[Entered]
    # Pull requests that came in time, and were merged after that commit.
    merged_later: list[int] | None = None
    seal: str | None = None


class _Found(NamedTuple):
    entered: Entered
    # The file that names the bundle or is it, and the commit that it was read from.
    file: Path | None
    commit: str | None


def deadline_file(board: Board, benchmark: str) -> Path:
    return board.results / benchmark / "deadline.json"


def work_folder(board: Board) -> Path:
    return board.private / "work"


def entries_now(
    board: Board, benchmark: Benchmark, history: History | None, ledgers: Ledgers
) -> list[Entered]:
    if history:
        history.require_all_merges()
    found = [
        _Found(entered, file, history.head if history and _in_git(board, history, file) else None)
        for entered, file in _entries(board, benchmark, read_methods(board))
    ]
    return _in_order(found, history, ledgers)


def settle(
    board: Board, benchmark: Benchmark, history: History | None, ledgers: Ledgers
) -> Deadline:
    """An entry was in time if the ledger, git or this machine's disk shows that it was."""
    deadline, closes = benchmark.spec.deadline, benchmark.spec.closes
    assert deadline and closes
    methods, commit, since = read_methods(board), None, date.min
    if history:
        history.require_all_merges()
        owners = {m.id: m.submission.owner for m in methods.values() if m.submission}
        baselines = [name for name, owner in owners.items() if owner in board.config.maintainers]
        if commit := history.last_before(deadline, baselines):
            since = history.day_of(commit)
    present, found = list(_entries(board, benchmark, methods)), []
    # The ledger also lists bundles that were withdrawn, and the commit tells of all before it.
    standing = {entered[:4]: entered.marked and not commit for entered, _ in present}
    for (task, track), ledger in ledgers.items():
        for past in ledger.tries:
            place = (task, track, past.method, past.owner)
            if place in standing and since <= date.fromisoformat(past.day) <= closes:
                found.append(_Found(Entered(*place, past.sha256, "", standing[place]), None, None))
    if history and commit:
        with _submissions_at(board, history, commit) as then:
            found += (_Found(*each, commit) for each in _entries(board, benchmark, then))
    for entered, file in present:
        # Unlike the time of a file's content, that of its status cannot be set.
        was_here = file.lstat().st_ctime < deadline.timestamp()
        if was_here and not (history and _in_git(board, history, file)):
            found.append(_Found(entered, file, None))
    latest = {each.entered[:3]: each for each in found}
    entries = _in_order(list(latest.values()), history, ledgers)
    return Deadline(closes=closes.isoformat(), commit=commit, entries=entries)


def with_later_merges(
    board: Board, benchmark: Benchmark, history: History | None, deadline: Deadline
) -> Deadline:
    """A pull request that GitHub had in time counts, however long it waited to be merged."""
    if not history or not benchmark.spec.deadline:
        return deadline
    for commit, receipt in merges(board, history):
        is_new = receipt.number not in (deadline.merged_later or ())
        is_later = history.turn_of(commit) > history.turn_of(deadline.commit)
        if not (is_new and is_later and receipt.received < benchmark.spec.deadline):
            continue
        with _submissions_at(board, history, commit) as then:
            own = {name: then[name] for name in receipt.methods if name in then}
            now = {entered[:3]: entered for entered, _ in _entries(board, benchmark, own)}
        # A mark that it does not bring itself may have come late, with another pull request.
        changed = history.git.paths("diff", "--name-only", "--relative", f"{commit}^", commit)
        marks = {
            old.method: old.marked
            for old in deadline.entries
            if f"submissions/{old.method}/{DESCRIPTION}" not in changed
        }
        now = {place: e._replace(marked=marks.get(e.method, e.marked)) for place, e in now.items()}
        brought = {bundle.sha256 for bundle in receipt.bundles}
        new = {place: entered for place, entered in now.items() if entered.sha256 in brought}
        # It may also have marked a method, or taken a bundle out.
        kept = [
            old._replace(marked=now[old[:3]].marked) if old[:3] in now else old
            for old in deadline.entries
            if old[:3] not in new and (old[:3] in now or old.method not in receipt.methods)
        ]
        numbers = [*(deadline.merged_later or ()), receipt.number]
        deadline = deadline.model_copy(
            update={"entries": [*kept, *new.values()], "merged_later": numbers}
        )
    return deadline


@contextmanager
def _submissions_at(board: Board, history: History, commit: str) -> Iterator[dict[str, Method]]:
    (scratch := work_folder(board)).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as root:
        history.export_submissions(commit, Path(root))
        yield read_methods(replace(board, root=Path(root)))


def _entries(
    board: Board, benchmark: Benchmark, methods: Mapping[str, Method]
) -> Iterator[tuple[Entered, Path]]:
    """Keeps a copy of each bundle, since its owner may yet replace it."""
    tracks = {(task.id, track) for task in benchmark.tasks.values() for track in task.spec.tracks}
    for method in methods.values():
        for entry in method.entries:
            if method.submission is None or (entry.task, entry.track) not in tracks:
                continue
            if sha256 := entry_sha256(entry, limits.BUNDLE_IN_GIT_BYTES):
                keep(board, entry, sha256)
                url, file = _whereabouts(method, entry)
                owner, marked = method.submission.owner, method.submission.final
                yield Entered(entry.task, entry.track, method.id, owner, sha256, url, marked), file


def _whereabouts(method: Method, entry: Entry) -> tuple[str, Path]:
    source = entry.source
    return ("", source) if isinstance(source, Path) else (source.url, method.folder / DESCRIPTION)


def _in_git(board: Board, history: History, file: Path) -> bool:
    return file.relative_to(board.root).as_posix() not in history.uncommitted


def _in_order(found: list[_Found], history: History | None, ledgers: Ledgers) -> list[Entered]:
    rivals = Counter((e.task, e.track, e.owner) for e, _, _ in found)
    days = {past.sha256: past.day for ledger in ledgers.values() for past in ledger.tries}

    def arrival(each: _Found) -> tuple[int, str, int]:
        entered, file, commit = each
        day = days.get(entered.sha256, date.max.isoformat())
        if rivals[entered.task, entered.track, entered.owner] == 1:
            return 0, "", 0
        if history and commit and file:
            name = f"submissions/{entered.method}/{file.name}"
            changed = history.last_change(commit, name, entered.sha256 if entered.url else None)
            return history.turn_of(changed), day, 0
        return sys.maxsize, day, file.lstat().st_mtime_ns if file else 0

    ordered = sorted(found, key=lambda each: (*each.entered[:2], arrival(each), each.entered))
    return [each.entered for each in ordered]
