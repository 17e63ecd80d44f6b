"""The truths that a private folder has held, to notice when an older backup has been restored."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.records import Record
from spatialboard.board.tasks import Task
from spatialboard.results.schema import read_stored, stored_text


class Held(Record):
    # Fingerprints, the latest last.
    truths: list[str] = Field(default_factory=list)
    # Whether a truth that seemed older has been met, and not accepted since.
    doubted: bool = False


def history_folder(board: Board, task: Task) -> Path:
    return board.private / "history" / task.id


@dataclass(frozen=True)
class TruthHistory:
    path: Path
    held: Held
    # The fingerprint behind the public results, if the truth here seems to be from before it.
    newer: str | None
    # Whether this folder meets the truth for the first time.
    is_new: bool = False

    def save(self) -> None:
        atomic.write(self.path, stored_text(self.held))


def trace_truth(
    board: Board, task: Task, current: str, published: str | None, accepted: bool
) -> TruthHistory:
    """A correction starts from the published truth. So this folder must have held that one, and
    must not have gone back to one from before it."""
    path = history_folder(board, task) / "truths.json"
    held = read_stored(path, Held) or Held()
    published = published or next(reversed(held.truths), current)
    if published != current and not accepted:
        if held.doubted or published not in held.truths:
            return TruthHistory(path, held, published)
        if current in held.truths[: held.truths.index(published)]:
            return TruthHistory(path, held.model_copy(update={"doubted": True}), published)
    truths = [*(each for each in held.truths if each != current), current]
    return TruthHistory(path, Held(truths=truths), None, current not in held.truths)


def older_truth(board: Board, task: Task) -> str:
    return (
        f"{task.id}: the truth in {board.truth_folder(task)} is older than the one behind the "
        "published results, or was not made from it. Has an older backup been restored? Scoring "
        "with it would undo later corrections, so restore the latest one. If this truth is the "
        f"right one, run `spatialboard score --accept-truth {task.id}` once. Add --push if the "
        "board is scored with it."
    )
