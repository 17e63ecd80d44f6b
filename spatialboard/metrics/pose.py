"""Metrics of `pose` tasks."""

from dataclasses import dataclass

from spatialboard.arrays import Array, Namespace
from spatialboard.metrics.metric import Metric, invalid_share
from spatialboard.metrics.pooling import SHARE


@dataclass(frozen=True)
class PoseErrors:
    """Angles in degrees, one per pair. All are 180 for an invalid pair."""

    xp: Namespace
    rotation: Array
    translation: Array
    # The larger of the two.
    error: Array
    invalid: Array


def _auc(degrees: int) -> Metric:
    return Metric(
        name=f"auc_{degrees}",
        label=f"AUC@{degrees}°",
        summary=f"Mean of max(0, 1 − error ÷ {degrees}°), where a pair's error is the larger of "
        "its rotation and translation errors.",
        better="higher",
        decimals=2,
        unit="%",
        per_item=lambda pairs: (1 - pairs.error / degrees).clip(0, None),
        pooling=SHARE,
        ours=True,
    )


METRICS = (
    *map(_auc, (5, 10, 20, 30)),
    Metric(
        name="rotation_error",
        label="Rotation error",
        summary="Angle between the predicted and the true rotation. A failure counts as 180°.",
        better="lower",
        decimals=2,
        unit="°",
        per_item=lambda pairs: pairs.rotation,
    ),
    Metric(
        name="translation_error",
        label="Translation error",
        summary="Angle between the predicted and the true translation, whatever their lengths. "
        "The opposite direction and a failure both count as 180°.",
        better="lower",
        decimals=2,
        unit="°",
        per_item=lambda pairs: pairs.translation,
    ),
    invalid_share("Share of pairs whose pose is missing, is not rigid or has no translation."),
)
