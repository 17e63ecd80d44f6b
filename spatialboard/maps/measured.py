"""Measured depth maps: a benchmark's truth, and a capture's sensor readings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_depth(path: Path, scale: float = 1.0) -> NDArray[np.float32]:
    """An (h, w) map in metres, from a file in `scale` units a metre. It may be read-only."""
    if path.suffix == ".npy":
        stored = np.load(path, mmap_mode="r")
    elif path.suffix == ".npz":
        stored = np.load(path)["depth"]
    else:
        from PIL import Image

        stored = np.asarray(Image.open(path))
    return np.asarray(stored if scale == 1 else stored / np.float32(scale), np.float32)
