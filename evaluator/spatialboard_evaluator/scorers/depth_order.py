"""Scores `depth-order` tasks: a choice that a map can answer too."""

from functools import cached_property

import torch
from torch import Tensor

from spatialboard.metrics.choice import NO_ANSWER
from spatialboard.predictions import Patches, Predictions
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from spatialboard_evaluator.scorers.geometry import keep_valid, patch_offsets, sample_patches


class DepthOrderScorer(ChoiceScorer):
    @cached_property
    def marks(self) -> tuple[Tensor, Tensor]:
        return self.floats([i.points for i in self.items]), self.floats(
            [i.size for i in self.items]
        )

    def given(self, predictions: Predictions) -> Tensor:
        if not isinstance(predictions, Patches):
            return super().given(predictions)
        patches = keep_valid(self.floats(predictions.z), metric=predictions.quantity == "depth")
        offsets = patch_offsets(*self.marks, self.floats(predictions.grids))
        first, second = sample_patches(patches, offsets, self.spec.sampling).unbind(-1)
        if predictions.quantity == "relative-inverse-depth":
            first, second = second, first
        # Interpolating a flat patch can miss a tie by a rounding error, far below float32's step.
        gap = (first - second).where((first - second).abs() > 1e-12 * first.abs(), 0)
        given = torch.full_like(self.true, NO_ANSWER)
        return given.masked_fill(gap > 0, self.numbers["1"]).masked_fill(gap < 0, self.numbers["2"])
