"""`evaluate`, as the command and the function share it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

from spatialboard.board.tasks import Task
from spatialboard.errors import UserError, examples
from spatialboard.forms.request import Request, parse_sources
from spatialboard.opening import open_board
from spatialboard.packing.inputs import AnyPath
from spatialboard.packing.keywords import reading_from
from spatialboard.packing.reading import Given, read_predictions
from spatialboard_evaluator.depth_folder import TruthOptions
from spatialboard_evaluator.evaluate import folder_task
from spatialboard_evaluator.evaluate.chosen_splits import truth_to_score, what_is_scored
from spatialboard_evaluator.evaluate.evaluation import AGAINST, DIFFERENCE, Evaluation
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import Truth

# A path, several paths, or a mapping from each item's id to what a model returned for it.
Predicted = AnyPath | Sequence[AnyPath] | Mapping[Any, Any]


def find_truth(
    task: str | None,
    board: AnyPath,
    truth: AnyPath | None,
    protocol: str | None,
    align: str | None,
    options: TruthOptions,
    splits: Sequence[str],
) -> Truth:
    """Of a board's task, or of a folder of true depth maps."""
    if truth is not None and task is None:
        if splits:
            raise UserError("--split goes with --task. Choose true maps with --truth-files.")
        return folder_task.folder_truth(Path(truth).expanduser(), protocol, align, options)
    if task is None or truth is not None:
        raise UserError("Pass either --task, for a board's task, or --truth, for a folder of maps.")
    if (protocol, align, options) != (None, None, TruthOptions()):
        raise UserError(
            "--protocol, --align and the --truth-... options go with --truth. A task has its "
            "own, in benchmark.yml; choose its alignment with --track."
        )
    opened = open_board(board)
    return truth_to_score(opened, opened.task(task), splits)


def read_and_score(
    truth: Truth,
    request: Request,
    predictions: Predicted,
    against: Predicted | None,
    method: str,
    device: str,
) -> Evaluation:
    if against is not None and method in (AGAINST, DIFFERENCE):
        raise UserError(f"A comparison has a row {method!r} of its own. Pass another --method.")
    reading = request.reading
    assumed = isinstance(truth.task, folder_task.FolderTask) and not (
        reading.quantity or reading.preset
    )
    if assumed:
        reading = folder_task.with_usual_quantity(reading, request.track.alignment)
    given = [_given(each, truth.task.whole) for each in (predictions, against) if each is not None]
    readings = (reading, replace(reading, replies_to=None))
    read = [
        read_predictions(replace(request, reading=options), each)[1]
        for options, each in zip(readings, given, strict=False)
    ]
    # Only now, so that a mistake in the files does not wait for a GPU to start.
    scorer, terms = scorer_for(truth, request.track_name, device), []
    for result in read:
        if assumed:
            folder_task.check_quantity(truth, result.predictions)
        terms.append(scorer.score(result.predictions))
        result.confirm()
    summary = "\nAgainst:\n".join(result.summary for result in read)
    summary = "\n".join([*what_is_scored(truth.task), summary])
    other = terms[1] if against is not None else None
    first = read[0].predictions
    found = Evaluation(scorer, request.track_name, method, first, terms[0], other, summary)
    if empty := [item.id for item in compress(scorer.items, ~found.scored)]:
        summary += f"\nLeft out, as the truth has nothing to score: {examples(empty)}."
    return replace(found, summary=summary)


def _given(predictions: Any, task: Task) -> Given:
    if hasattr(predictions, "keys") and not hasattr(predictions, "columns"):
        # Such as a pandas Series, which is no Mapping.
        return predictions if isinstance(predictions, Mapping) else dict(predictions)
    paths = predictions if isinstance(predictions, list | tuple) else [predictions]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UserError("evaluate() takes a path, or a mapping from each item's id to its output.")
    return parse_sources(list(map(str, paths)), task)


def evaluate(
    predictions: Predicted,
    task: str | None = None,
    track: str | None = None,
    *,
    board: AnyPath = ".",
    split: str | Sequence[str] | None = None,
    truth: AnyPath | None = None,
    protocol: str | None = None,
    align: str | None = None,
    truth_scale: float | None = None,
    truth_files: AnyPath | None = None,
    truth_masks: str | None = None,
    against: Predicted | None = None,
    method: str = "yours",
    device: str = "auto",
    **reading: Any,
) -> Evaluation:
    """Scores predictions for a board's `task`, or against `truth`, a folder of depth maps.

    `split` names one split or several. By default, a task's open splits are scored if it has any.
    `reading` takes the options of `pack`, such as quantity="depth".
    """
    options = reading_from("evaluate", reading)
    of_truth = TruthOptions(truth_scale, str(truth_files) if truth_files else None, truth_masks)
    splits = [split] if isinstance(split, str) else list(split or ())
    found = find_truth(task, board, truth, protocol, align, of_truth, splits)
    request = Request(found.task, found.task.track(track), options)
    return read_and_score(found, request, predictions, against, method, device)
