"""A metric for `dense` tasks. A task shows it if its `metrics` list it."""

from spatialboard import Metric

METRICS = [
    Metric(
        name="mae",
        label="MAE",
        summary="Mean absolute depth error.",
        better="lower",
        decimals=4,
        unit="m",
        per_pixel=lambda pixels: abs(pixels.predicted - pixels.true),
    ),
]
