"""Metrics of `distance` tasks, after Pumpire."""

from dataclasses import dataclass

from spatialboard.arrays import Array, Namespace
from spatialboard.metrics.metric import Metric, invalid_share
from spatialboard.metrics.pooling import SHARE, SPREAD


@dataclass(frozen=True)
class Distances:
    """One value per frame. Distances are in metres, and `predicted` is clamped."""

    xp: Namespace
    predicted: Array
    measured: Array
    invalid: Array
    # In degrees; None unless the method's own intrinsics are scored.
    fov_error: Array | None = None

    @property
    def worst_ratio(self) -> Array:
        return self.xp.maximum(self.predicted / self.measured, self.measured / self.predicted)


def _within(threshold: float) -> Metric:
    return Metric(
        name=f"delta_{threshold:.2f}".replace(".", "_"),
        label=f"δ<{threshold:.2f}",
        summary=f"Share of frames whose distance is off by a factor of less than {threshold:.2f}.",
        better="higher",
        decimals=2,
        unit="%",
        per_item=lambda frames: frames.worst_ratio < threshold,
        pooling=SHARE,
        in_mean_rank=True,
    )


METRICS = (
    Metric(
        name="mean_rank",
        label="Mean rank",
        summary="Mean of the method's places on AE, RE, LE, the three δ and RSD, each taken on "
        "the values as printed.",
        better="lower",
        decimals=2,
    ),
    Metric(
        name="ae",
        label="AE",
        summary="Absolute error of the distance between the two marked points.",
        better="lower",
        decimals=3,
        unit="m",
        per_item=lambda frames: abs(frames.predicted - frames.measured),
        in_mean_rank=True,
    ),
    Metric(
        name="re",
        label="RE",
        summary="Distance error as a share of the measured distance.",
        better="lower",
        decimals=3,
        per_item=lambda frames: abs(frames.predicted - frames.measured) / frames.measured,
        in_mean_rank=True,
    ),
    Metric(
        name="le",
        label="LE",
        summary="Size of the natural logarithm of predicted over measured distance.",
        better="lower",
        decimals=3,
        per_item=lambda frames: abs(frames.xp.log(frames.predicted / frames.measured)),
        in_mean_rank=True,
    ),
    _within(1.05),
    _within(1.10),
    _within(1.25),
    Metric(
        name="rsd",
        label="RSD",
        summary="Standard deviation of a scene's distances over their mean: how steady a method "
        "is from view to view, right or not.",
        better="lower",
        decimals=3,
        per_item=lambda frames: (frames.predicted, ~frames.invalid),
        pooling=SPREAD,
        in_mean_rank=True,
    ),
    Metric(
        name="fov_error",
        label="FoV error",
        summary="Error of the predicted horizontal field of view. It is not part of the rank.",
        better="lower",
        decimals=2,
        unit="°",
        per_item=lambda frames: frames.fov_error,
        ours=True,
    ),
    invalid_share("Share of frames that give no distance between 1 mm and 1 km."),
)
