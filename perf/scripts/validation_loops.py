"""Maps that are in memory already. Prints each way's milliseconds per frame, and its scores."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from nine_metrics import mean_of, nine_metrics

from spatialboard import DepthMetrics

ROUNDS = 5
predicted, true = (
    np.stack([np.load(path) for path in sorted(Path(folder).iterdir())]) for folder in sys.argv[1:]
)
tensors = torch.from_numpy(predicted), torch.from_numpy(true)


def updating(*batches):
    metrics = DepthMetrics()
    for batch in zip(*batches, strict=True):
        metrics.update(*batch)
    return metrics.compute()


WAYS = {
    "Plain loop": lambda: mean_of(list(map(nine_metrics, *tensors))),
    "`DepthMetrics`, single arrays": lambda: updating(predicted, true),
    "`DepthMetrics`, tensors of 8 frames": lambda: updating(*(each.split(8) for each in tensors)),
}
found = {}
for name, way in WAYS.items():
    seconds = []
    for _ in range(ROUNDS):
        start, scores = time.perf_counter(), way()
        seconds.append(time.perf_counter() - start)
    found[name] = 1000 * min(seconds) / len(true), scores
print(json.dumps(found))
