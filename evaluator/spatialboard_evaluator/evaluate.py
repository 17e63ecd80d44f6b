"""Scores predictions on the spot, where the truth is at hand, and stores nothing."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spatialboard.errors import UserError
from spatialboard.forms.request import Request, parse_sources
from spatialboard.opening import open_board
from spatialboard.packing.inputs import AnyPath
from spatialboard.packing.keywords import reading_from
from spatialboard.packing.reading import Given, read_predictions
from spatialboard.results.leaderboard import Table, leaderboard
from spatialboard.results.schema import Results
from spatialboard_evaluator.disclosure import for_the_truths_holder
from spatialboard_evaluator.scorers.scorer import Scorer, scorer_for
from spatialboard_evaluator.statistics.track import assess
from spatialboard_evaluator.terms import Terms
from spatialboard_evaluator.truth import Truth, read_truth

if TYPE_CHECKING:
    import pandas as pd

_PLACES = ("rank", "mean_rank")


@dataclass(frozen=True, repr=False)
class Evaluation:
    scorer: Scorer
    track: str
    terms: Terms
    # The method's and the references' cells, unrounded. Places are left to the leaderboard.
    results: Results
    # How the predictions were read.
    summary: str = ""

    def __repr__(self) -> str:
        from spatialboard.results.formats import to_text

        return to_text(self.tables())

    def tables(self, by: str | None = None) -> list[Table]:
        """For each split, or each level of a slice. They have no places, which need rivals."""
        task = self.scorer.truth.task
        ranked = leaderboard(task, self.track, None, {}, newcomer=self.results)
        return [_alone(table) for table in (ranked.sliced[by] if by else ranked.overall.values())]

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """In the columns of `table --format csv`, with slices and reference rows."""
        from spatialboard.results.data_frames import as_frame

        return as_frame([t for by in (None, *self.scorer.spec.slices) for t in self.tables(by)])

    @cached_property
    def items(self) -> "pd.DataFrame":
        """A row per item: its id, split, scene and slices, and its own value of each metric."""
        import pandas as pd

        truth, slices = self.scorer.truth, self.scorer.spec.slices
        columns: dict[str, Any] = {
            **{name: truth.attribute(spec.field or name) for name, spec in slices.items()},
            **{
                metric.name: metric.pooling.of_each_item(self.terms[metric.name])
                for metric in self.scorer.metrics
                if metric.name in self.terms and not metric.pooling.needs_several
            },
        }
        which = {name: truth.attribute(name) for name in ("id", "split", "scene")}
        return pd.DataFrame(which | columns | which | self.scorer.details(self.terms))


def _alone(table: Table) -> Table:
    rows = tuple(
        replace(row, scores={m: s for m, s in row.scores.items() if m not in _PLACES})
        for row in table.rows
        if row.source != "reported"
    )
    metrics = tuple(m for m in table.metrics if any(m.name in row.scores for row in rows))
    return replace(table, rows=rows, metrics=metrics)


def score_predictions(scorer: Scorer, track: str, predictions: Any, method: str) -> Evaluation:
    terms = scorer.score(predictions)
    assessment = assess(scorer.truth, track, [method], lambda _: terms, scorer.references(), {})
    results = for_the_truths_holder(assessment)
    cells = [cell for cell in results.cells if cell.metric not in _PLACES]
    return Evaluation(scorer, track, terms, results.model_copy(update={"cells": cells}))


def read_and_score(
    truth: Truth, request: Request, given: Given, method: str, device: str
) -> Evaluation:
    """All that the command and the function `evaluate` share."""
    _, read = read_predictions(request, given)
    # Only now, so that a mistake in the files does not wait for a GPU to start.
    scorer = scorer_for(truth, request.track_name, device)
    evaluation = score_predictions(scorer, request.track_name, read.predictions, method)
    read.confirm()
    return replace(evaluation, summary=read.summary)


def evaluate(
    predictions: AnyPath | Sequence[AnyPath] | Mapping[Any, Any],
    task: str,
    track: str | None = None,
    *,
    board: AnyPath = ".",
    method: str = "yours",
    device: str = "auto",
    **reading: Any,
) -> Evaluation:
    """Scores a file or folder, or a mapping from each item's id to what a model returned for it.

    `reading` takes the options of `pack`, such as quantity="depth".
    """
    opened = open_board(board)
    chosen = opened.task(task)
    request = Request(chosen, chosen.track(track), reading_from("evaluate", reading))
    given: Given
    if hasattr(predictions, "keys") and not hasattr(predictions, "columns"):
        # Such as a pandas Series, which is no Mapping.
        given = predictions if isinstance(predictions, Mapping) else dict(predictions)  # type: ignore[arg-type]
    else:
        paths = predictions if isinstance(predictions, list | tuple) else [predictions]
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UserError(
                "evaluate() takes a path, or a mapping from each item's id to its output. "
                f"spatialboard.items({task!r}) lists the ids."
            )
        given = parse_sources(list(map(str, paths)), chosen)
    return read_and_score(read_truth(opened, chosen), request, given, method, device)
