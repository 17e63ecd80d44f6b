"""Metrics of `dense` tasks. Each is a finish on means over a frame's measured pixels."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from spatialboard.metrics.metric import Metric
from spatialboard.metrics.pooling import SHARE

if TYPE_CHECKING:
    from torch import Tensor


class Pixels(Protocol):
    """A block of pixels, as (frames, pixels) tensors. Each term is computed once, when asked."""

    @property
    def predicted(self) -> "Tensor":
        """p: aligned, then clamped to the task's range."""

    @property
    def true(self) -> "Tensor":
        """g; a positive stand-in where nothing was measured."""

    @property
    def error(self) -> "Tensor":
        """p − g. This and the terms below are zero where nothing was measured."""

    @property
    def relative(self) -> "Tensor":
        """(p − g) ÷ g."""

    @property
    def log_ratio(self) -> "Tensor":
        """ln(p ÷ g)."""

    @property
    def log_distance(self) -> "Tensor":
        """|ln(p ÷ g)|."""

    @property
    def log_deviation(self) -> "Tensor":
        """ln(p ÷ g) less a value typical of the frame, which keeps its variance exact."""

    @property
    def point_error(self) -> "Tensor | None":
        """‖P − G‖ ÷ ‖G‖, or None if the method gives neither intrinsics nor points."""

    @property
    def usable(self) -> "Tensor":
        """1 where the method's own value is finite and above the range's lower end, else 0."""

    def below(self, term: "Tensor", threshold: float) -> "Tensor":
        """1 where the term is under the threshold, else 0."""

    def sum(self, term: "Tensor", times: "Tensor | None" = None) -> "Tensor":
        """A sum a frame, over its measured pixels. `times` must be zero at the others."""


def _error(
    name: str,
    label: str,
    summary: str,
    sums: "Callable[[Pixels], Tensor | tuple[Tensor, ...] | None]",
    finish: "Callable[..., Tensor]" = lambda mean: mean,
    unit: str = "",
    decimals: int = 4,
) -> Metric:
    return Metric(name, label, summary, "lower", decimals, unit, finish, pixel_sums=sums)


def _within(power: int) -> Metric:
    return Metric(
        name=f"delta_{power}",
        label=f"δ{'₁₂₃'[power - 1]}",
        summary=f"Share of pixels whose depth is off by a factor of less than {1.25**power:.4g}.",
        better="higher",
        decimals=2,
        unit="%",
        pixel_sums=lambda px: px.sum(px.below(px.log_distance, power * math.log(1.25))),
        per_item=lambda mean: mean,
        pooling=SHARE,
    )


METRICS = (
    _error(
        "abs_rel",
        "AbsRel",
        "Depth error as a share of the true depth.",
        lambda px: px.sum(px.relative.abs()),
    ),
    _error(
        "sq_rel",
        "SqRel",
        "Squared depth error over the true depth.",
        lambda px: px.sum(px.error, times=px.relative),
        unit="m",
    ),
    _error(
        "rmse",
        "RMSE",
        "Root of the mean squared depth error.",
        lambda px: px.sum(px.error, times=px.error),
        lambda mean: mean.sqrt(),
        unit="m",
    ),
    _error(
        "rmse_log",
        "RMSE log",
        "Root of the mean squared natural logarithm of predicted over true depth.",
        lambda px: px.sum(px.log_distance, times=px.log_distance),
        lambda mean: mean.sqrt(),
    ),
    _error(
        "log10",
        "log10",
        "Size of the base-10 logarithm of predicted over true depth.",
        lambda px: px.sum(px.log_distance),
        lambda mean: mean / math.log(10),
    ),
    _error(
        "silog",
        "SILog",
        "100 times the standard deviation of the log ratio, as on KITTI. Blind to a wrong scale.",
        lambda px: (px.sum(px.log_deviation), px.sum(px.log_deviation, times=px.log_deviation)),
        lambda mean, mean_square: 100 * (mean_square - mean * mean).clamp(min=0).sqrt(),
        decimals=3,
    ),
    _within(1),
    _within(2),
    _within(3),
    _error(
        "point_rel",
        "Point rel",
        "Distance from the predicted to the true 3D point, as a share of the true point's range.",
        lambda px: None if px.point_error is None else px.sum(px.point_error),
    ),
    Metric(
        name="fov_error",
        label="FoV error",
        summary="Error of the predicted horizontal field of view.",
        better="lower",
        decimals=2,
        unit="°",
        per_item=lambda frames: frames.fov_error,
    ),
    Metric(
        name="invalid",
        label="Invalid",
        summary="Share of frames that are missing, cannot be aligned, or have no usable value at "
        "over half of their measured pixels.",
        better="lower",
        decimals=2,
        unit="%",
        pixel_sums=lambda px: px.sum(px.usable),
        per_item=lambda usable: usable < 0.5,
        pooling=SHARE,
        sliced=False,
        ours=True,
    ),
)
