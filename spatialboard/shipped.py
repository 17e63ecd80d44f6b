"""Finds the data that ships with the package: site sources, benchmarks and workflows.

A wheel carries them inside the package; a checkout has them at its root.
"""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
