"""Disqualifications, bars and a challenge's dates, as they bear on a board and a pull request."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

from spatialboard.board.config import CONFIG_FILE, Config
from spatialboard.board.folder import Board
from spatialboard.board.submissions import Entry, Method
from spatialboard.bundles.refusals import EXPLANATIONS
from spatialboard.check.faults import BoardFaults
from spatialboard.errors import suggestion
from spatialboard.results.finals import phase_of, read_finals


def check_rulings(board: Board, methods: Mapping[str, Method], faults: BoardFaults) -> None:
    """A misspelt ruling would leave its method on the board."""
    config = board.config
    for ruling in (*config.disqualified, *config.barred):
        if ruling.benchmark and ruling.benchmark not in board.benchmarks:
            hint = suggestion(ruling.benchmark, board.benchmarks)
            faults.add(
                CONFIG_FILE, f"a ruling names the unknown benchmark {ruling.benchmark!r}. {hint}"
            )
    owners = {method.submission.owner for method in methods.values() if method.submission}
    _near_misses((ruling.method for ruling in config.disqualified), methods, faults)
    _near_misses((ruling.owner for ruling in config.barred), owners, faults)


def _near_misses(named: Iterable[str], known: Collection[str], faults: BoardFaults) -> None:
    """Only a warning, because a ruling outlives the folder that it was about."""
    spelled = {name.lower(): name for name in sorted(known)}
    for name in named:
        if name.lower() not in spelled:
            close = get_close_matches(name.lower(), spelled, 1)
            hint = f" Did you mean {spelled[close[0]]!r}?" if close else ""
            problem = f"a ruling names {name!r}, which nothing in submissions/ has.{hint}"
            faults.add(CONFIG_FILE, problem, blocks=False)


def check_admission(
    board: Board,
    config: Config,
    author: str,
    entries: Iterable[tuple[str, Entry]],
    faults: BoardFaults,
) -> None:
    """`entries` are those that a pull request brings, each with its file."""
    finals = read_finals(board)
    for name, entry in entries:
        benchmark = entry.task.partition("/")[0]
        if excluded := config.excludes(benchmark, entry.method, author):
            faults.add(name, f"{EXPLANATIONS[excluded[0]]} Their reason: {excluded[1]}")
        elif benchmark in board.benchmarks:
            phase = phase_of(board.benchmarks[benchmark], finals)
            if phase in ("upcoming", "closed"):
                why = EXPLANATIONS["early" if phase == "upcoming" else "late"]
                faults.add(name, why, blocks=False)
