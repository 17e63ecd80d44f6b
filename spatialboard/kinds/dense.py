"""The `dense` kind: a depth or a point for every pixel."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.items import Intrinsics, Item
from spatialboard.forms.maps.form import WholeMapForm
from spatialboard.forms.maps.measured_depth import DepthTruth
from spatialboard.kinds.kind import Kind
from spatialboard.metrics.dense import METRICS


class DenseItem(Item):
    needs = ("width", "height")


class DenseTruth(DepthTruth):
    depth: str
    intrinsics: Intrinsics

    def files(self) -> tuple[str]:
        return (self.depth,)


class DenseSettings(TaskSpec):
    aligns = True
    depth_range: tuple[PositiveFloat, PositiveFloat] = (0.001, 1000.0)

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.depth_range[0] >= self.depth_range[1]:
            raise ValueError("depth_range should be [nearest, farthest], in metres")
        return self


KIND = Kind(
    name="dense",
    version=1,
    item=DenseItem,
    truth=DenseTruth,
    settings=DenseSettings,
    forms=(WholeMapForm(),),
    metrics=METRICS,
    ranked_by="abs_rel",
    scorer="spatialboard_evaluator.scorers.dense:DenseScorer",
)
