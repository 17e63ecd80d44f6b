"""Decides whether bundles for earlier items still count, now that the items may have changed."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Literal

from spatialboard.board.editions import Cause, ItemHistory, Revision, Wording, layout_of
from spatialboard.board.folder import Board
from spatialboard.board.submissions import Entry, Method
from spatialboard.board.tasks import Task
from spatialboard.bundles.envelope import read_envelope
from spatialboard.bundles.refusals import Refusal
from spatialboard.clock import today
from spatialboard.errors import examples
from spatialboard.results.fingerprints import items_digest
from spatialboard.results.schema import read_results, read_stored

# What a maintainer says of a change.
Ruling = Literal["correction", "new-questions"]
Options = Mapping[str, str]


def history_file(board: Board, task: Task) -> Path:
    return board.results / task.id / "items.history"


def read_history(board: Board, task: Task) -> ItemHistory | None:
    return read_stored(history_file(board, task), ItemHistory)


def current_history(
    board: Board,
    task: Task,
    past: ItemHistory | None,
    methods: Mapping[str, Method],
    ruling: Ruling | None = None,
) -> tuple[ItemHistory, str | None]:
    """The history up to today's items, and what a maintainer must first decide, if anything."""
    if past and past.revisions[-1].wording == task.wording:
        return _overruled(past, ruling) if ruling else past, None
    layout = layout_of([task.items[position] for position in task.by_id])
    texts = {i.id: i.options for i in task.items if i.options and any(i.options.values())}
    past = past or _unrecorded_past(board, task, layout)
    earlier = past.revisions if past else []

    def extended(cause: Cause, edition: int) -> ItemHistory:
        latest = Revision(today().isoformat(), cause, edition, task.wording)
        options = sorted(texts.items())
        return ItemHistory(revisions=[*earlier, latest], layout=layout, options=options)

    if past is None:
        return extended("first", 1), None
    known = past.editions.get(task.wording)
    if known == past.edition and ruling != "new-questions":
        return extended("restored", known), None
    apart = known if known and known != past.edition else _unused_edition(past)
    reworded = {
        name: (old, texts[name]) for name, old in past.options if texts.get(name, old) != old
    }
    if layout != past.layout or any(_moved(*change) for change in reworded.values()):
        return extended("replaced", apart), None
    corrected, renewed = extended("correction", past.edition), extended("new-questions", apart)
    if ruling:
        return corrected if ruling == "correction" else renewed, None
    if (shown := earlier[-1].wording.shown) is None:
        change = "has changed since it was scored, perhaps in a question or an image"
    elif shown != task.wording.shown:
        change = "has another question, prompt, image or prior than when it was scored"
    elif crossed := [name for name, pair in reworded.items() if _seem_swapped(*pair)]:
        change = f"has options that seem to have swapped their texts, in {examples(crossed)}"
    elif known:
        change = "has options again that were set apart as other questions"
    else:
        return extended("reworded", past.edition), None
    entries = (e for method in methods.values() for e in method.entries if e.task == task.id)
    if not (affected := _affected(entries, corrected, renewed)):
        return renewed, None
    return corrected, (
        f"{task.id} {change}, and the bundles of {examples(affected)} were made before that. It is "
        f"not scored until you decide. If their predictions still hold, run `spatialboard score "
        f"--correction {task.id}`. If the methods must be run again, run `spatialboard score "
        f"--new-questions {task.id}`. Add --push if the board is scored with it."
    )


def _unused_edition(past: ItemHistory) -> int:
    return 1 + max(revision.edition for revision in past.revisions)


def _overruled(past: ItemHistory, ruling: Ruling) -> ItemHistory:
    """Judges the last edit again. A scheduled run often meets it before the maintainer does."""
    last, keeps = past.revisions[-1], ruling == "correction"
    before = [revision.edition for revision in past.revisions if revision.wording != last.wording]
    if not before or last.cause == "replaced" or keeps == (before[-1] == last.edition):
        return past
    edition = before[-1] if keeps else _unused_edition(past)
    latest = Revision(today().isoformat(), ruling, edition, last.wording)
    return past.model_copy(update={"revisions": [*past.revisions, latest]})


def _unrecorded_past(board: Board, task: Task, layout: str) -> ItemHistory | None:
    """Release 0.1.0 kept no history, but its results tell whether the file has been edited."""
    stored = (read_results(board, task.id, track) for track in task.spec.tracks)
    if all(r.fingerprints.get("items") == items_digest(task) for r in stored if r):
        return None
    unknown = Wording(task.fingerprint, None, None)
    return ItemHistory(
        revisions=[Revision(today().isoformat(), "first", 1, unknown)], layout=layout
    )


def _moved(old: Options, new: Options) -> bool:
    """Whether one option now has the very text that another had."""
    before = {text.casefold() for text in old.values() if text}
    return any(new[label].casefold() in before - {old[label].casefold()} for label in old)


def _seem_swapped(old: Options, new: Options) -> bool:
    """Whether two options are each more like the other's earlier text than like their own."""

    def alike(now: str, then: str) -> float:
        return SequenceMatcher(None, new[now].casefold(), old[then].casefold()).ratio()

    changed = [label for label in old if old[label] != new[label]]
    return any(
        alike(a, b) + alike(b, a) > alike(a, a) + alike(b, b) for a, b in combinations(changed, 2)
    )


def _affected(entries: Iterable[Entry], corrected: ItemHistory, renewed: ItemHistory) -> list[str]:
    """The methods whose bundles count only after a correction. One at a URL may be such."""

    def depends(entry: Entry) -> bool:
        if not isinstance(entry.source, Path):
            return True
        try:
            wording = read_envelope(entry.source).header.wording
        except Refusal:
            return False
        return corrected.accepts(wording) and not renewed.accepts(wording)

    return sorted({entry.method for entry in entries if depends(entry)})
