"""A timing counts only if its scores are those of the plain script."""

import math

from tests.commands import cells


def scores_in(csv_text):
    """By metric, from what `evaluate --format csv` printed for one split."""
    return {key[3]: cell["value"] for key, cell in cells(csv_text).items() if key[2] == "yours"}


def require_equal(name, ours, plain):
    for metric, expected in plain.items():
        if not math.isclose(ours[metric], expected, rel_tol=1e-4):
            raise SystemExit(f"{name}: {metric} is {ours[metric]}, but plainly {expected}.")
