"""The scorer of each task kind."""

from spatialboard.board.benchmarks import KindName
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from spatialboard_evaluator.scorers.dense import DenseScorer
from spatialboard_evaluator.scorers.depth_order import DepthOrderScorer
from spatialboard_evaluator.scorers.devices import Device, choose_device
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


def scorer_for(truth: Truth, track: str, device: Device | str) -> Scorer:
    chosen = choose_device(device) if isinstance(device, str) else device
    return SCORERS[truth.task.spec.kind](truth, track, chosen)
