"""NYU's or KITTI's protocol as a script: in plain NumPy, with `evaluate` or with `DepthMetrics`."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

predictions, truths, protocol, way = Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]
# Units per metre, the farthest depth, and the crop: Eigen's of 640×480, or Garg's of 1242×375.
scale, far, crop = {
    "nyu": (1000, 10, np.s_[45:471, 41:601]),
    "kitti-garg": (256, 80, np.s_[153:371, 44:1197]),
}[protocol]


def frames():
    for path in sorted(predictions.iterdir()):
        yield np.load(path), np.asarray(Image.open(truths / f"{path.stem}.png"), "f4") / scale


def plain(p, g):
    p, g = p[crop], g[crop]
    mask = (g > 0.001) & (g < far)
    p, g = p[mask].clip(0.001, far), g[mask]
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
    rows = [plain(*frame) for frame in frames()]
    scores = {name: np.mean([float(row[name]) for row in rows]) for name in rows[0]}
elif way == "api":
    import spatialboard

    table = spatialboard.evaluate(predictions, truth=truths, protocol=protocol).scores
    scores = dict(zip(table.metric, table.value, strict=True))
else:
    import spatialboard

    metrics = spatialboard.DepthMetrics(protocol)
    for frame in frames():
        metrics.update(*frame)
    scores = metrics.compute()
print(json.dumps(scores))
