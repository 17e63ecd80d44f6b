"""What is on the board now: each track's truth, fingerprints and bundles. No torch, no scoring."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spatialboard import limits
from spatialboard.board.editions import ItemHistory
from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE
from spatialboard.board.submissions import Entry, Method, read_methods
from spatialboard.board.tasks import Task
from spatialboard.bundles import keys
from spatialboard.bundles.refusals import Reason, Refusal
from spatialboard.check.slices import empty_slices, fields_in
from spatialboard.errors import Problems, UserError
from spatialboard.kinds.sealing import inspect_bundle
from spatialboard.machine import rarely_collecting
from spatialboard.results import fingerprints as prints
from spatialboard.results.item_history import Ruling, current_history, history_file, read_history
from spatialboard.results.ledger import Ledger, ledger_file, read_ledger
from spatialboard.results.schema import Results, read_results, results_file
from spatialboard_evaluator.run.failures import BoardChanged
from spatialboard_evaluator.run.truth_digest import fingerprinted_truth
from spatialboard_evaluator.truth import Truth

Say = Callable[[str], None]


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    owner: str | None
    sha256: str | None
    # Set if it is refused without being opened.
    fault: Reason | None = None
    scored_before: bool = False

    @property
    def method(self) -> str:
        return self.entry.method


@dataclass(frozen=True, eq=False)
class TrackPlan:
    board: Board
    key_ids: tuple[str, ...]
    history: ItemHistory
    # Whether this run adds to the history.
    revised: bool
    truth: Truth
    track: str
    fingerprints: dict[str, str]
    candidates: list[Candidate]
    architectures: dict[str, str]
    previous: Results | None
    ledger: Ledger

    @property
    def task(self) -> Task:
        return self.truth.task

    @property
    def name(self) -> str:
        return f"{self.task.id} ({self.track})"

    @property
    def changed(self) -> list[str]:
        """The fingerprints that differ from those of the stored results."""
        # Release 0.1.0 knew no editions.
        before = {"edition": "1"} | self.previous.fingerprints if self.previous else {}
        return [name for name, now in self.fingerprints.items() if before.get(name) != now]

    def cache_key(self, *parts: object) -> str:
        return prints.digest([self.fingerprints[name] for name in prints.OF_TERMS], parts)


class Undecided(UserError):
    """A task's questions have changed, and a maintainer must say whether its bundles count."""


@rarely_collecting()
def plan_board(
    board: Board, say: Say, rulings: Mapping[str, Ruling]
) -> tuple[list[TrackPlan], dict[Task, str]]:
    """A plan for each track of each open task, and the tasks that wait for a ruling, with why.

    A missing or wrong key or truth raises.
    """
    _refuse_links(board)
    methods = read_methods(board)
    entered = defaultdict(list)
    for method in methods.values():
        for entry in method.entries:
            entered[entry.task, entry.track].append(entry)
    plans: list[TrackPlan] = []
    held = {}
    with Problems() as problems:
        for task in board.tasks.values():
            with problems.collect():
                try:
                    plans += _plan_task(board, task, methods, entered, rulings.get(task.id))
                except Undecided as undecided:
                    held[task] = str(undecided)
    for task in {*held, *(plan.task for plan in plans)}:
        for track in task.spec.tracks:
            entered.pop((task.id, track), None)
    for (name, track), entries in entered.items():
        for entry in entries:
            say(f"{entry.method}: not scored on {name!r} ({track!r}), which is not an open track.")
    return plans, held


def _plan_task(
    board: Board,
    task: Task,
    methods: Mapping[str, Method],
    entered: Mapping[tuple[str, str], list[Entry]],
    ruling: Ruling | None,
) -> Iterator[TrackPlan]:
    # Before the items are read, for the reason that the truth is digested first.
    public = {track: prints.public_fingerprints(task, track) for track in task.spec.tracks}
    if not task.items:
        return
    keys.require_private_keys(board)
    key_ids = tuple(keys.public_keys(board))
    truth, of_truth = fingerprinted_truth(board, task, key_ids)
    empty_slices(task, fields_in((*task.items, *truth.lines)))
    past = read_history(board, task)
    history, undecided = current_history(board, task, past, methods, ruling)
    if undecided:
        raise Undecided(undecided)
    of_task = {"truth": of_truth, "edition": str(history.edition)}
    for track in task.spec.tracks:
        entries = entered[task.id, track]
        built = prints.architectures({entry.method: methods[entry.method] for entry in entries})
        yield TrackPlan(
            board,
            key_ids,
            history,
            history is not past,
            truth,
            track,
            of_task | public[track] | {"architectures": prints.digest(built)},
            [_candidate(task, each, methods[each.method], key_ids, history) for each in entries],
            built,
            read_results(board, task.id, track),
            read_ledger(board, task.id, track),
        )


def _candidate(
    task: Task, entry: Entry, method: Method, key_ids: Sequence[str], history: ItemHistory
) -> Candidate:
    if method.submission is None:
        return Candidate(entry, None, None, "bad-submission")
    owner, source = method.submission.owner, entry.source
    if not isinstance(source, Path):
        return Candidate(entry, owner, source.sha256)
    try:
        if source.lstat().st_size > limits.BUNDLE_IN_GIT_BYTES:
            raise Refusal("too-large")
        inspect_bundle(source, entry, owner, task, key_ids, history)
        return Candidate(entry, owner, prints.file_sha256(source))
    except Refusal as refusal:
        return Candidate(entry, owner, None, refusal.reason)
    except FileNotFoundError:
        raise BoardChanged(source) from None


def _refuse_links(board: Board) -> None:
    """A link could pass hidden truth off as open, or have results written over the key."""

    def check(*paths: Path) -> None:
        within = {board.root / p for path in paths for p in _and_parents(path, board.root)}
        with Problems() as problems:
            for path in sorted(path for path in within if path.is_symlink()):
                problems.add(f"{path}: is a symbolic link. Put the file or folder itself there.")

    check(board.submissions, board.results, board.root / keys.PUBLIC_FILE)
    check(*board.root.glob("benchmarks/*/benchmark.yml"))
    for task in board.tasks.values():
        check(task.items_file, task.folder / TRUTH_FILE, task.benchmark.folder / "reported.csv")
        check(history_file(board, task))
        for track in task.spec.tracks:
            check(results_file(board, task.id, track), ledger_file(board, task.id, track))


def _and_parents(path: Path, root: Path) -> list[Path]:
    relative = path.relative_to(root)
    return [relative, *relative.parents[:-1]]
