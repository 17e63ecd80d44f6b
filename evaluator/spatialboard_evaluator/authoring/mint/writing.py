"""Gives drafts their secret names, and writes a task's files, items and truth."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from spatialboard.board.folder import Board
from spatialboard.board.tasks import Task
from spatialboard_evaluator.authoring.importers.install import Question, install
from spatialboard_evaluator.authoring.mint.recipe import Asset, Draft
from spatialboard_evaluator.authoring.mint.secret_seed import Secret

# Files are encoded on this many threads, and so many at a time.
WRITERS, BATCH = 2, 32
# Scene attributes go into the truth under this prefix, clear of a recipe's own fields.
SCENE_FIELD = "scene_"


def write_task(
    board: Board, task: Task, drafts: Sequence[Draft], secret: Secret, written: dict[str, Path]
) -> None:
    """`written` gathers each asset's file by its key, so that a later task can copy it."""
    uses = Counter(asset.key for draft in drafts for asset in _assets([draft.item, draft.truth]))
    files: dict[Path, Asset] = {}

    def with_paths(value: Any, folder: Path, item_id: str) -> Any:
        if isinstance(value, dict):
            return {key: with_paths(entry, folder, item_id) for key, entry in value.items()}
        if isinstance(value, list):
            return [with_paths(entry, folder, item_id) for entry in value]
        if not isinstance(value, Asset):
            return value
        stem = item_id if uses[value.key] == 1 else secret.name("file", task.name, value.key)
        path = f"{value.folder}/{stem}{value.ending}"
        files[folder / path] = value
        return path

    questions = []
    # Files are written in this order too, so that their times tell no more than their names.
    for names, draft in sorted(
        ((_names(task, draft, secret), draft) for draft in drafts), key=_in_order
    ):
        item = {"id": names["id"]} | with_paths(draft.item, task.folder, names["id"]) | names
        truth = {SCENE_FIELD + name: text for name, text in draft.scene.notes.attributes.items()}
        truth |= with_paths(draft.truth, board.truth_folder(task), names["id"])
        questions.append(Question(str(draft.scene.folder), item, truth))
    install(board, task, questions, replace=False)

    def content_of(asset: Asset) -> bytes:
        return written[asset.key].read_bytes() if asset.key in written else asset.make()

    with ThreadPoolExecutor(WRITERS) as pool:
        for batch in _batches(list(files)):
            contents = pool.map(content_of, [files[path] for path in batch])
            for path, content in zip(batch, contents, strict=True):
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
                written[files[path].key] = path


def _names(task: Task, draft: Draft, secret: Secret) -> dict[str, str]:
    # An id covers the whole question, so an old bundle never fits a question that has changed.
    content = json.dumps(draft.item, default=lambda asset: asset.key)
    names = {
        "id": secret.name("item", task.name, content),
        "scene": secret.name("scene", draft.scene.digest),
    }
    if "group" in draft.item:
        names["group"] = secret.name("group", draft.item["group"])
    return names


def _in_order(named: tuple[dict[str, str], Draft]) -> tuple[str, str, int, str]:
    names, draft = named
    return names["scene"], names.get("group", ""), draft.item.get("frame", 0), names["id"]


def _batches(paths: list[Path]) -> Iterator[list[Path]]:
    return (paths[start : start + BATCH] for start in range(0, len(paths), BATCH))


def _assets(value: Any) -> Iterator[Asset]:
    if isinstance(value, Asset):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _assets(entry)
