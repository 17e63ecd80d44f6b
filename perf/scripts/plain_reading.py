"""The floor: touch every byte of both maps of each frame, and compute nothing."""

import sys
from pathlib import Path

import numpy as np

predictions, truths = Path(sys.argv[1]), Path(sys.argv[2])
for path in sorted(predictions.iterdir()):
    for file in (path, truths / path.name):
        np.load(file, mmap_mode="r").view(np.uint32).max()
