"""What every kind's scorer is given, and what it must provide."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spatialboard.metrics.metric import Metric
from spatialboard.predictions import Predictions
from spatialboard_evaluator.terms import Terms
from spatialboard_evaluator.truth import Truth

# Maps are read-only views of files, and nothing here writes to them.
warnings.filterwarnings("ignore", "The given NumPy array is not writable", UserWarning)


class Scorer(ABC):
    """Holds one track's truth on a device, to score any number of methods against it."""

    def __init__(self, truth: Truth, track: str, device: torch.device) -> None:
        self.truth = truth
        self.items = truth.task.items
        self.spec = truth.task.spec
        self.track = self.spec.tracks[track]
        self.device = device

    @abstractmethod
    def score(self, predictions: Predictions) -> Terms: ...

    def references(self) -> dict[str, Terms]:
        """The terms of the rows that come from private data and not from a bundle."""
        return {}

    def floats(self, values: Any) -> Tensor:
        with np.errstate(invalid="ignore"):  # A signalling NaN from a stranger is still a NaN.
            return torch.as_tensor(np.asarray(values, np.float64), device=self.device)


def terms_of(metrics: Iterable[Metric], record: object) -> Terms:
    """Applies each metric's formula to a kind's record of tensors."""
    terms = {}
    for metric in metrics:
        if metric.per_item and (found := metric.per_item(record)) is not None:
            terms[metric.name] = stacked(found)
    return terms


def stacked(found: Tensor | tuple[Tensor, ...]) -> Any:
    return np.stack([t.cpu().numpy() for t in (found if isinstance(found, tuple) else (found,))])
