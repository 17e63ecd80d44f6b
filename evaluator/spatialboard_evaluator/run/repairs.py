"""Reads what earlier runs stored, and repairs or refuses what has been edited or deleted since."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spatialboard.board.tasks import Task
from spatialboard.results.finals import SUFFIX, Final
from spatialboard.results.ledger import Ledger, ledger_file
from spatialboard.results.schema import Results, S, results_file
from spatialboard_evaluator.run.failures import Undecided
from spatialboard_evaluator.run.seals import Seals


@dataclass(frozen=True)
class Past:
    """A track's last results and its ledger, as far as they can be trusted."""

    results: Results | None
    ledger: Ledger
    # Whether a holder of this board's key wrote `results`.
    is_sealed: bool
    # Whether both files hold just this, so that a run with nothing to do need not write them.
    is_intact: bool
    repairs: list[str]
    # Whether the key behind the keyed fingerprints of `results` has left board.pub.
    is_rekeyed: bool


def read_past(seals: Seals, task: str, track: str) -> Past:
    board, repairs = seals.board, []
    condition, results = seals.read(path := results_file(board, task, track), Results)
    if condition == "altered":
        results = seals.last_published(path, Results)
        repairs.append(f"{_name(seals, path)}: had been edited, and is written again")
    state, ledger = seals.read(path := ledger_file(board, task, track), Ledger)
    # An earlier ledger has a good seal too, so the private copy's tries always count.
    if known := seals.last_published(path, Ledger):
        listed = {(t.method, t.sha256) for t in ledger.tries} if ledger else set()
        lost = [t for t in known.tries if (t.method, t.sha256) not in listed]
        if lost or state == "altered" or (ledger is None and known.changes):
            harms = {"altered": "had been edited", "missing": "was missing"}
            how = harms.get(state, "lacked tries that this machine has scored")
            repairs.append(f"{_name(seals, path)}: {how}, and is restored from the private folder")
        ledger = ledger.model_copy(update={"tries": ledger.tries + lost}) if ledger else known
    tried = {(t.method, t.sha256) for t in ledger.tries} if ledger else set()
    shown = {(m, s.shown) for m, s in results.bundles.items() if s.shown} if results else set()
    if (state == "altered" and not known) or not shown <= tried:
        raise Undecided(
            f"{_name(seals, path)}: has been edited or deleted, so the tries on {task} are "
            "unknown. Only `score` writes this file; restore it from git."
        )
    is_intact = condition == state == "intact" and not repairs
    is_rekeyed = seals.is_of_a_former_key(results_file(board, task, track))
    return Past(
        results, ledger or Ledger(), condition != "unsealed", is_intact, repairs, is_rekeyed
    )


def frozen_files(seals: Seals, closed: list[Task]) -> Iterator[tuple[Path, type[Results | Final]]]:
    """What can never be worked out again: final rankings, and the results of closed tasks."""
    folders = (seals.board.results, seals.copies)
    names = {path.relative_to(folder) for folder in folders for path in folder.glob(f"*/*{SUFFIX}")}
    yield from ((seals.board.results / name, Final) for name in sorted(names))
    for task in closed:
        yield from ((results_file(seals.board, task.id, t), Results) for t in task.spec.tracks)


def mend_frozen(seals: Seals, path: Path, record: type[S]) -> tuple[bytes, str] | None:
    """The file's right content and a line to say so, if it has been edited."""
    condition, name = seals.read(path, record).condition, _name(seals, path)
    known = seals.last_published(path, record) if condition in ("altered", "missing") else None
    if known and condition == "altered":
        return seals.sealed(path, known), f"{name}: had been edited, and is restored"
    if known:
        # Putting it back unasked could publish what a maintainer made and then thought better of.
        raise missing_frozen(seals, path)
    if condition == "altered":
        raise Undecided(f"{name}: has been edited since it was frozen. Restore it from git.")
    return None


def missing_frozen(seals: Seals, path: Path) -> Undecided:
    return Undecided(
        f"{_name(seals, path)}: is missing. If it was made without --push, commit and push it. "
        f"Otherwise restore it from git, or from {seals.copy_of(path)}. If it was never published "
        "and is not wanted, delete that copy."
    )


def _name(seals: Seals, path: Path) -> str:
    return path.relative_to(seals.board.root).as_posix()
