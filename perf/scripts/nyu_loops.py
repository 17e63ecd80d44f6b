"""NYU's protocol as a script: in plain NumPy, with `evaluate`, or with `DepthMetrics`."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

predictions, truths, way = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]


def frames():
    for path in sorted(predictions.iterdir()):
        yield np.load(path), np.asarray(Image.open(truths / f"{path.stem}.png"), "f4") / 1000


def plain(p, g):
    p, g = p[45:471, 41:601], g[45:471, 41:601]
    mask = (g > 0.001) & (g < 10)
    p, g = p[mask].clip(0.001, 10), g[mask]
    worst, error, log_error = np.maximum(p / g, g / p), p - g, np.log(p) - np.log(g)
    return {
        "abs_rel": (abs(error) / g).mean(),
        "sq_rel": (error**2 / g).mean(),
        "rmse": (error**2).mean() ** 0.5,
        "rmse_log": (log_error**2).mean() ** 0.5,
        "log10": abs(np.log10(p) - np.log10(g)).mean(),
        "silog": 100 * log_error.std(),
        **{f"delta_{n}": 100 * (worst < 1.25**n).mean() for n in (1, 2, 3)},
    }


if way == "plain":
    score = np.mean([plain(*frame)["abs_rel"] for frame in frames()])
elif way == "api":
    import spatialboard

    scores = spatialboard.evaluate(predictions, truth=truths, protocol="nyu").scores
    score = scores[scores.metric == "abs_rel"].value.item()
else:
    import spatialboard

    metrics = spatialboard.DepthMetrics("nyu")
    for frame in frames():
        metrics.update(*frame)
    score = metrics.compute()["abs_rel"]
print(json.dumps({"abs_rel": float(score)}))
