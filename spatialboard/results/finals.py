"""results/B/NAME.final.json: a final ranking, frozen with all that is needed to show it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from spatialboard import clock
from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, Format, Name, Record
from spatialboard.board.submissions import Method, Submission
from spatialboard.board.tasks import Benchmark
from spatialboard.errors import UserError, suggestion
from spatialboard.results.escaping import bibtex_text
from spatialboard.results.leaderboard import Leaderboard, RowKey, Score, Table, leaderboard
from spatialboard.results.ledger import Day
from spatialboard.results.schema import Cell, Results, read_stored
from spatialboard.results.states import BoardState, joined, numbers_digest
from spatialboard.text import one_line

SUFFIX = ".final.json"

# "running" takes entries for a final ranking. After "finished", the live board carries on.
Phase = Literal["upcoming", "running", "closed", "finished"]


class FinalTrack(Record):
    # On the final part, without slices. Its `bundles` are the entries that count.
    results: Results
    # What the live table said of those bundles at the time. An entry may never have been on it.
    live: list[Cell] = Field(default_factory=list)
    # The bundles that had been scored on the live part, by anyone.
    live_tries: int = 0
    # Of those, how many were ever scored on whole splits, and so on the final part too.
    whole_tries: int = 0


class Final(Record):
    format: Format = FORMAT
    name: Name
    benchmark: Name
    day: Day
    # Of the board, when it was made. None if the board is not in git.
    commit: str | None = None
    # 1 for the benchmark's first final ranking. Each one wears the final part down.
    use: int
    # benchmark.yml and the entrants' descriptions, as they were.
    definition: BenchmarkSpec
    methods: dict[str, Submission]
    # Methods that a maintainer counted, although nothing showed that they came in time.
    ruled_on_time: list[str] = Field(default_factory=list)
    tracks: list[FinalTrack]
    seal: str | None = None


@dataclass(frozen=True)
class FinalBoard:
    track: FinalTrack
    # Its tables are those of the splits that have a final part.
    ranked: Leaderboard


def final_file(board: Board, benchmark: str, name: str) -> Path:
    return board.results / benchmark / (name + SUFFIX)


def read_finals(board: Board, benchmark: str = "*") -> list[Final]:
    """Oldest first. A final ranking outlives its benchmark, so by default those of all are read."""
    stored = (read_stored(path, Final) for path in board.results.glob(f"{benchmark}/*{SUFFIX}"))
    return sorted(filter(None, stored), key=lambda final: (final.day, final.benchmark, final.use))


def find_final(board: Board, benchmark: str, name: str) -> Final:
    finals = {final.name: final for final in read_finals(board) if final.benchmark == benchmark}
    if name not in finals:
        raise UserError(f"{benchmark} has no final ranking {name!r}. {suggestion(name, finals)}")
    return finals[name]


def final_boards(board: Board, final: Final) -> list[FinalBoard]:
    """From the frozen record alone, so no later edit of the board changes them."""
    then = Benchmark(board.root / "benchmarks" / final.benchmark, final.definition, board.find_kind)
    methods = {
        name: Method(name, board.submissions / name, described, (), ())
        for name, described in final.methods.items()
    }
    found = []
    for track in final.tracks:
        try:
            whole = then.tasks[track.results.task.partition("/")[2]]
            task = whole.with_items((), whole.hidden_splits)
            ranked = leaderboard(task, track.results.track, track.results, methods)
        except UserError as error:
            path = final_file(board, final.benchmark, final.name)
            needs = "keeps benchmark.yml as it was, and needs the plug-ins that it was scored with"
            raise UserError(f"{path}: {needs}.", *error.problems) from None
        found.append(FinalBoard(track, replace(ranked, sliced={})))
    return found


def live_table(track: FinalTrack, final: Table) -> Table:
    """What the live table said of a final table's rows. Places are among all that were on it."""
    scores: dict[RowKey, dict[str, Score]] = defaultdict(dict)
    for cell in track.live:
        if (cell.split, cell.slice) == (final.split, ""):
            scores[cell.source, cell.method][cell.metric] = Score(*cell[5:])
    rows = tuple(replace(row, scores=scores[row.key]) for row in final.rows if row.key in scores)
    metrics = tuple(m for m in final.kind.metrics if any(m.name in row.scores for row in rows))
    return replace(final, metrics=metrics, rows=rows, part="live")


def final_state(final: Final, boards: Iterable[Leaderboard]) -> BoardState:
    states = [BoardState(numbers_digest(b), final.day, final.commit, final.name) for b in boards]
    return joined(states)


def phase_of(benchmark: Benchmark, finals: list[Final], at: datetime | None = None) -> Phase | None:
    """None for a benchmark that has neither dates nor a final ranking."""
    spec, now = benchmark.spec, at or clock.now()
    own = [final for final in finals if final.benchmark == benchmark.name]
    if spec.start and now < spec.start:
        return "upcoming"
    if spec.deadline and now < spec.deadline:
        return "running"
    if any(spec.closes in (None, final.definition.closes) and _since(spec, final) for final in own):
        return "finished"
    if spec.closes:
        return "closed"
    return "running" if spec.opens else None


def _since(spec: BenchmarkSpec, final: Final) -> bool:
    """A later `opens` starts another round."""
    return spec.opens is None or final.definition.opens == spec.opens or final.day > str(spec.opens)


def address_of(final: Final) -> str:
    """Its page, from the site's root. People cite it, so it never changes."""
    return f"finals/{final.benchmark}/{final.name}/"


def bibtex(board: Board, final: Final) -> str:
    title = f"{final.definition.title}: final ranking {final.name}"
    commit = f", at commit {final.commit[:12]}" if final.commit else ""
    fields = {
        "title": f"{{{bibtex_text(one_line(title))}}}",
        "author": f"{{{bibtex_text(one_line(board.config.title))}}}",
        "year": final.day[:4],
        "note": f"Frozen on {final.day}{commit}",
    }
    if site := board.config.url:
        plain = re.sub(r"[{}\\\s]", lambda mark: f"%{ord(mark[0]):02X}", site.rstrip("/"))
        fields["url"] = f"{plain}/{address_of(final)}"
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{final.benchmark}-{final.name},\n{lines}}}\n"
