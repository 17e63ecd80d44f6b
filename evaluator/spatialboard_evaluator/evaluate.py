"""`evaluate`: scores predictions on the spot, where the truth is at hand, and stores nothing."""

from spatialboard.predictions import Predictions
from spatialboard.results.schema import Results
from spatialboard_evaluator.disclosure import for_the_truths_holder
from spatialboard_evaluator.scorers.devices import Device
from spatialboard_evaluator.scorers.registry import scorer_for
from spatialboard_evaluator.statistics.track import assess
from spatialboard_evaluator.truth import Truth


def evaluate(
    truth: Truth, track: str, predictions: Predictions, method: str, device: Device | str
) -> Results:
    """The method's and the references' unrounded cells. Places are left to the leaderboard."""
    scorer = scorer_for(truth, track, device)
    terms = scorer.score(predictions)
    assessment = assess(truth, track, [method], lambda _: terms, scorer.references(), {})
    results = for_the_truths_holder(assessment)
    cells = [cell for cell in results.cells if cell.metric not in ("rank", "mean_rank")]
    return results.model_copy(update={"cells": cells})
