"""Scores `depth-order` tasks: a choice that a map can answer too."""

from functools import cached_property

from spatialboard.arrays import Array
from spatialboard.forms.answers.form import Answers
from spatialboard.forms.maps.predictions import Patches
from spatialboard.metrics.choice import NO_ANSWER
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from spatialboard_evaluator.scorers.geometry import keep_valid, patch_offsets, sample_patches


class DepthOrderScorer(ChoiceScorer):
    @cached_property
    def marks(self) -> tuple[Array, Array]:
        points, sizes = [i.points for i in self.items], [i.size for i in self.items]
        return self.floats(points), self.floats(sizes)

    def given(self, predictions: Answers | Patches) -> Array:
        if not isinstance(predictions, Patches):
            return super().given(predictions)
        patches = keep_valid(self.floats(predictions.z), metric=predictions.quantity == "depth")
        offsets = patch_offsets(*self.marks, self.floats(predictions.grids))
        first, second = sample_patches(patches, offsets, self.spec.sampling).T
        if predictions.quantity == "relative-inverse-depth":
            first, second = second, first
        # Interpolating a flat patch can miss a tie by a rounding error, far below float32's step.
        gap, tie = first - second, 1e-12 * abs(first)
        given = self.xp.full_like(self.true, NO_ANSWER)
        given[gap > tie], given[gap < -tie] = self.numbers["1"], self.numbers["2"]
        return given
