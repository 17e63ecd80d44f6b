"""Opening and scoring bundles, in this process or on a worker, through one Executor interface."""

import hashlib
import os
import pickle
import secrets
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from spatialboard import limits
from spatialboard.board.editions import ItemHistory
from spatialboard.board.folder import PRIVATE_VARIABLE, Board
from spatialboard.board.tasks import Task
from spatialboard.bundles import keys
from spatialboard.bundles.refusals import Refusal
from spatialboard.errors import UserError
from spatialboard.kinds.sealing import inspect_bundle, open_bundle
from spatialboard.results.fingerprints import scoring_digest
from spatialboard_evaluator.run.failures import BoardChanged, NotScored, discreetly, whereabouts
from spatialboard_evaluator.run.fetch import discard_if_damaged, fetch
from spatialboard_evaluator.run.plan import Candidate, Say
from spatialboard_evaluator.run.truth_digest import fingerprinted_truth
from spatialboard_evaluator.scorers.devices import CPU, choose_device
from spatialboard_evaluator.scorers.scorer import Scorer, scorer_for
from spatialboard_evaluator.terms import Terms
from spatialboard_evaluator.truth import Truth

Verdict = Terms | NotScored


def work_folder(board: Board) -> Path:
    return board.private / "work"


@dataclass(frozen=True, eq=False)
class BundleScorer:
    """One track's truth and the board's keys, ready to score bundles."""

    board: Board
    key_ids: tuple[str, ...]
    history: ItemHistory
    truth: Truth
    track: str
    device: str
    fingerprints: dict[str, str]

    @cached_property
    def scorer(self) -> Scorer:
        return scorer_for(self.truth, self.track, self.device)

    def references(self) -> dict[str, Terms]:
        """These rows are small, so a process that has scored no bundle starts no GPU for them."""
        scorer = self.scorer if "scorer" in vars(self) else scorer_for(self.truth, self.track, CPU)
        return scorer.references()

    def examine(self, candidate: Candidate, sealed: bytes) -> Verdict:
        """A bundle's terms, or why it has none. Only the maintainer's own errors raise."""
        assert candidate.owner
        task = self.truth.task
        with discreetly():
            scorer = self.scorer
        try:
            with self._as_file(candidate, sealed) as path:
                envelope = inspect_bundle(
                    path, candidate.entry, candidate.owner, task, self.key_ids, self.history
                )
                key = keys.private_key(self.board, envelope.header.key)
                return scorer.score(open_bundle(envelope, task, key, again=candidate.scored_before))
        except Refusal as refusal:
            source = candidate.entry.source
            if not isinstance(source, Path) and discard_if_damaged(self.board, source):
                return self.examine(candidate, sealed)
            return NotScored(refusal.reason)
        except (UserError, OSError):
            raise
        except Exception as error:  # One bundle must not stop the rest.
            return NotScored("failed", whereabouts(error))

    @contextmanager
    def _as_file(self, candidate: Candidate, sealed: bytes) -> Iterator[Path]:
        if not isinstance(source := candidate.entry.source, Path):
            yield fetch(self.board, source)
            return
        work_folder(self.board).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=work_folder(self.board)) as folder:
            (copy := Path(folder, "bundle")).write_bytes(sealed)
            yield copy

    @cached_property
    def _public_part(self) -> bytes:
        board, task = self.board, self.truth.task
        bare = Task(
            replace(task.benchmark, folder=task.benchmark.folder.resolve()), task.name, task.spec
        )
        # A worker needs no checkout of the board, so the items go along.
        vars(bare)["items"] = task.items
        place = replace(board, root=board.root.resolve(), private=board.private.resolve())
        # The nonce has a worker that outlives this run read its truth again for the next.
        nonce = secrets.token_hex(8)
        rules = (self.key_ids, self.history)
        parts = (place, rules, bare, self.track, self.device, self.fingerprints, nonce)
        return zlib.compress(pickle.dumps(parts), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        """Neither key nor truth is sent to a worker: it reads its own."""
        return _on_this_worker, (self._public_part,)


@lru_cache(maxsize=1)
def _on_this_worker(public_part: bytes) -> BundleScorer:
    try:
        place, rules, task, track, device, expected, _ = pickle.loads(zlib.decompress(public_part))
    except ModuleNotFoundError as error:
        raise UserError(f"it lacks {error.name}. Install the board's plug-ins on it.") from None
    key_ids, history = rules
    private = Path(os.environ.get(PRIVATE_VARIABLE) or place.private).expanduser()
    board = replace(place, private=private)
    if scoring_digest(task) != expected["code"]:
        raise UserError(
            f"its code for {task.id} is not the code here. Install the same versions of "
            "spatialboard and its plug-ins on it, and restart it."
        )
    with discreetly():
        truth, of_truth = fingerprinted_truth(board, task, key_ids)
    if of_truth != expected["truth"]:
        raise UserError(f"its truth in {truth.folder} is not the truth here. Copy it over again.")
    return BundleScorer(board, key_ids, history, truth, track, device, expected)


@dataclass(frozen=True)
class Workers:
    executor: Executor
    # The name from which each worker chooses its device.
    device: str
    # Says which devices they chose, the first time that it is called.
    announce: Callable[[], None]
    # How many bundles are handed over at a time. Each is held in memory until it is scored.
    width: int = 2
    # Called while waiting. Raises if the wait would never end.
    check: Callable[[], None] = lambda: None
    result: Callable[["Future[Verdict]"], Verdict] = Future.result

    def examine(
        self, examiner: BundleScorer, candidates: Iterable[Candidate]
    ) -> Iterator[tuple[Candidate, Verdict]]:
        """In the order in which they finish."""
        running: dict[Future[Verdict], Candidate] = {}

        def until_fewer_than(most: int) -> Iterator[tuple[Candidate, Verdict]]:
            while len(running) >= most:
                done, _ = wait(running, timeout=1, return_when=FIRST_COMPLETED)
                if not done:
                    self.check()
                for future in done:
                    yield running.pop(future), self.result(future)

        try:
            for candidate in candidates:
                try:
                    sealed = _obtain(examiner.board, candidate)
                except Refusal as refusal:
                    yield candidate, NotScored(refusal.reason)
                    continue
                self.announce()
                running[self.executor.submit(examiner.examine, candidate, sealed)] = candidate
                yield from until_fewer_than(self.width)
            yield from until_fewer_than(1)
        finally:
            for future in running:
                future.cancel()


@contextmanager
def local_workers(device: str, say: Say) -> Iterator[Workers]:
    """One thread is enough, because a scorer spreads its work over the cores or fills the GPU."""
    announce = cache(lambda: say(f"Scoring with {choose_device(device).description}."))
    with ThreadPoolExecutor(1) as executor:
        yield Workers(executor, device, announce)


def _obtain(board: Board, candidate: Candidate) -> bytes:
    """A file's bytes, read once, so that what is scored is what the ledger names.

    A download is too large to hand over, and is read from the private folder.
    """
    if not isinstance(source := candidate.entry.source, Path):
        fetch(board, source)
        return b""
    try:
        with source.open("rb") as file:
            sealed = file.read(min(source.stat().st_size, limits.BUNDLE_IN_GIT_BYTES))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise BoardChanged(source) from None
    if hashlib.sha256(sealed).hexdigest() != candidate.sha256:
        raise BoardChanged(source)
    return sealed
