"""The scorer of each task kind, and the device that it runs on."""

import torch

from evaluator.kinds.choice import ChoiceScorer
from evaluator.kinds.dense import DenseScorer
from evaluator.kinds.depth_order import DepthOrderScorer
from evaluator.kinds.distance import DistanceScorer
from evaluator.kinds.matching import MatchingScorer
from evaluator.kinds.scorer import Scorer
from evaluator.truth import Truth
from spatialboard.board.benchmarks import KindName
from spatialboard.errors import UserError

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
