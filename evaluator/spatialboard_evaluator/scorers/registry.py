"""The scorer of each task kind, and the device that it runs on."""

import torch

from spatialboard.board.benchmarks import KindName
from spatialboard.errors import UserError
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from spatialboard_evaluator.scorers.dense import DenseScorer
from spatialboard_evaluator.scorers.depth_order import DepthOrderScorer
from spatialboard_evaluator.scorers.distance import DistanceScorer
from spatialboard_evaluator.scorers.matching import MatchingScorer
from spatialboard_evaluator.scorers.scorer import Scorer
from spatialboard_evaluator.truth import Truth

SCORERS: dict[KindName, type[Scorer]] = {
    "choice": ChoiceScorer,
    "depth-order": DepthOrderScorer,
    "distance": DistanceScorer,
    "dense": DenseScorer,
    "matching": MatchingScorer,
}


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError("--device cuda: torch finds no GPU here. Pass --device cpu or auto.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def scorer_for(truth: Truth, track: str, device: str) -> Scorer:
    return SCORERS[truth.task.spec.kind](truth, track, choose_device(device))
