"""The usual way to get two pixels a frame: load each map whole."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

folder, suffix, items = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
depths = []
for item in map(json.loads, items.read_text().splitlines()):
    path = folder / f"{item['id']}{suffix}"
    if suffix == ".png":
        depth = np.asarray(Image.open(path))
    else:
        depth = np.load(path)["depth"] if suffix == ".npz" else np.load(path)
    depths.append([float(depth[y, x]) for x, y in item["points"]])
print(len(depths))
