"""Finds what ships beside the package: the two sides, site sources, benchmarks and workflows.

A wheel carries them inside the package; a checkout has them at its root.
"""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "_shipped" if (PACKAGE / "_shipped").is_dir() else PACKAGE.parent


def expose_sides() -> None:
    """Makes `evaluator` and `generator` mean ours, whatever the working folder holds.

    Only commands call this. The Python API leaves a researcher's own modules alone.
    """
    if sys.path[:1] != [str(ROOT)]:
        sys.path.insert(0, str(ROOT))
