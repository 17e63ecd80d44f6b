"""Metrics of `dense` tasks. Each is a finish on means over a frame's measured pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from spatialboard.metrics.metric import Metric, invalid_share
from spatialboard.metrics.pooling import SHARE

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Frames:
    """One value a frame, for the metrics that are not sums over pixels."""

    invalid: "Tensor"
    # In degrees; None unless the method's own intrinsics are scored.
    fov_error: "Tensor | None"


class Pixels(Protocol):
    """A block of pixels, along each tensor's last axis. Each term is computed once, when asked."""

    @property
    def predicted(self) -> "Tensor":
        """p: aligned, then clamped to the task's range."""

    @property
    def true(self) -> "Tensor":
        """g."""

    @property
    def error(self) -> "Tensor":
        """p − g."""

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
    def log_moments(self) -> "tuple[Tensor, Tensor]":
        """The sums of ln(p ÷ g) and of its square, exact enough to give a variance."""

    @property
    def point_error(self) -> "Tensor | None":
        """‖P − G‖ ÷ ‖G‖, or None if the method gives neither intrinsics nor points."""

    def count_below(self, term: "Tensor", threshold: float) -> "Tensor":
        """How many pixels have the term under the threshold."""

    def sum_of_sizes(self, term: "Tensor") -> "Tensor":
        """The sum of the term's absolute value."""

    def sum(self, term: "Tensor", times: "Tensor | None" = None) -> "Tensor":
        """The sum of a term, or of a product of two. Only measured pixels end up counting."""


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
        pixel_sums=lambda px: px.count_below(px.log_distance, power * math.log(1.25)),
        per_item=lambda mean: mean,
        pooling=SHARE,
    )


METRICS = (
    _error(
        "abs_rel",
        "AbsRel",
        "Depth error as a share of the true depth.",
        lambda px: px.sum_of_sizes(px.relative),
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
        lambda px: px.log_moments[1],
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
        lambda px: px.log_moments,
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
    invalid_share(
        "Share of frames that are missing, cannot be aligned, or have no finite, positive depth at "
        "over half of their measured pixels."
    ),
)
