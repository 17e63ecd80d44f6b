"""Metrics of `dense` tasks. Most are formulas per pixel, averaged over each frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spatialboard.arrays import Array, Namespace
from spatialboard.errors import suggestion
from spatialboard.metrics.metric import Metric, invalid_share
from spatialboard.metrics.pooling import SHARE


@dataclass(frozen=True)
class Frames:
    """One value per frame, for the metrics that have no formula per pixel."""

    xp: Namespace
    invalid: Array
    # In degrees; None unless the method's own intrinsics are scored.
    fov_error: Array | None
    # The share of the scored pixels that were predicted and not filled.
    coverage: Array
    # None unless the task has that column.
    boundary_f1: Array | None


# Terms that several formulas use. Each is an attribute of `Pixels`, computed once when first read.
SHARED_TERMS: dict[str, Callable[["Pixels"], Array]] = {
    "error": lambda px: px.predicted - px.true,
    "relative": lambda px: px.error / px.true,
    "ratio": lambda px: px.predicted / px.true,
    "inverse_ratio": lambda px: px.true / px.predicted,
    "worse_ratio": lambda px: px.xp.where(px.ratio > px.inverse_ratio, px.ratio, px.inverse_ratio),
    # Both depths lie within the range, so compiled code need not look for 0, infinity or NaN.
    "log_ratio": lambda px: getattr(px.xp, "log_of_normal", px.xp.log)(px.ratio),
    # A variance is the difference of two close means, which float32 would lose.
    "precise_log_ratio": lambda px: px.xp.astype(px.log_ratio, px.xp.float64),
    # ‖P − G‖ ÷ ‖G‖ and ‖P‖ ÷ ‖G‖, or None if the method or the truth has no points.
    "point_error": lambda px: px.point_distance(True),
    "point_ratio": lambda px: px.point_distance(False),
}


@dataclass(frozen=True)
class Pixels:
    """Float32 values of some pixels, in any shape."""

    xp: Namespace
    # In metres. The prediction is aligned, and then clamped to the task's range.
    predicted: Array
    true: Array
    # The predicted point's distance from the true point (True) or from the camera, over ‖G‖.
    point_distance: Callable[[bool], Array | None]

    def __getattr__(self, name: str) -> Array:
        if name not in SHARED_TERMS:
            raise AttributeError(f"Pixels has no {name!r}. {suggestion(name, SHARED_TERMS)}")
        return vars(self).setdefault(name, SHARED_TERMS[name](self))

    def terms(self, metric: Metric) -> tuple[Array, ...]:
        return metric.checked(metric.per_pixel and metric.per_pixel(self), self.true.shape, "pixel")


def _error(
    name: str,
    label: str,
    summary: str,
    per_pixel: Callable[[Pixels], Array],
    finish: Callable[..., Array] | None = None,
    unit: str = "",
    decimals: int = 4,
) -> Metric:
    return Metric(name, label, summary, "lower", decimals, unit, finish, per_pixel=per_pixel)


def _share(name: str, label: str, summary: str, **formula: Any) -> Metric:
    return Metric(name, label, summary, "higher", 2, "%", pooling=SHARE, **formula)


def _within(power: int) -> Metric:
    return _share(
        f"delta_{power}",
        f"δ{'₁₂₃'[power - 1]}",
        f"Share of pixels whose depth is off by a factor of less than {1.25**power:.4g}.",
        per_pixel=lambda px: px.worse_ratio < 1.25**power,
    )


ABS_REL = _error(
    "abs_rel", "AbsRel", "Depth error as a share of the true depth.", lambda px: abs(px.relative)
)
METRICS = (
    ABS_REL,
    _error(
        "sq_rel",
        "SqRel",
        "Squared depth error over the true depth.",
        lambda px: px.error * px.relative,
        unit="m",
    ),
    _error(
        "rmse",
        "RMSE",
        "Root of the mean squared depth error.",
        lambda px: px.error**2,
        lambda mean: mean**0.5,
        unit="m",
    ),
    _error(
        "rmse_log",
        "RMSE log",
        "Root of the mean squared natural logarithm of predicted over true depth.",
        lambda px: px.log_ratio**2,
        lambda mean: mean**0.5,
    ),
    _error(
        "log10",
        "log10",
        "Size of the base-10 logarithm of predicted over true depth.",
        lambda px: abs(px.log_ratio),
        lambda mean: mean / math.log(10),
    ),
    _error(
        "silog",
        "SILog",
        "100 times the standard deviation of the log ratio, as on KITTI. Blind to a wrong scale.",
        lambda px: (px.precise_log_ratio, px.precise_log_ratio**2),
        lambda mean, mean_square: 100 * (mean_square - mean * mean).clip(0, None) ** 0.5,
        decimals=3,
    ),
    _within(1),
    _within(2),
    _within(3),
    _error(
        "point_rel",
        "Point rel",
        "Distance from the predicted to the true 3D point, as a share of the true point's range.",
        lambda px: px.point_error,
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
    _share(
        "coverage",
        "Coverage",
        "Share of the scored pixels that the method predicted. The others are filled from the "
        "nearest predicted pixel.",
        per_item=lambda frames: frames.coverage,
    ),
    invalid_share(
        "Share of frames that are missing, cannot be aligned, have a coverage under half, or gain "
        "a better alignment from the pixels that they leave out."
    ),
)
BOUNDARY_F1 = _share(
    "boundary_f1",
    "Boundary F1",
    "How well the predicted steps in depth between neighbouring pixels match the true ones.",
    per_item=lambda frames: frames.boundary_f1,
)
OPTIONAL_METRICS = (
    _share(
        "point_delta_1",
        "Point δ₁",
        "Share of 3D points that are off by less than a quarter of both their own and the true "
        "point's range.",
        per_pixel=lambda px: (
            None if px.point_error is None else px.point_error < px.point_ratio.clip(0, 1) / 4
        ),
    ),
    BOUNDARY_F1,
)
