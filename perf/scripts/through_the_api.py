"""An inference loop whose model takes no time: the same map is added for every item."""

import sys

import numpy as np

import spatialboard

board, task, depth = sys.argv[1], sys.argv[2], np.load(sys.argv[3])
with spatialboard.submit(task, method="api", owner="o", quantity="depth", board=board) as run:
    for item in run.items():
        run.add(item, depth)
