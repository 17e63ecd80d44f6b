"""Two folders under a protocol, in the size of NYU's test set: by command and from Python."""

import json
import math

import numpy as np
from PIL import Image

from perf import inputs, timing
from tests.commands import cells

SIZES = (10, 654)
PART = np.s_[:480, :640]


def measure(folder, rng, large):
    truths, predictions = [], []
    for at in range(inputs.DISTINCT):
        true, predicted = inputs.depth_pair(rng)
        truths.append(folder / f"true-{at}.png")
        Image.fromarray((1000 * true[PART]).clip(0, 65535).astype("u2")).save(truths[-1])
        predictions.append(folder / f"predicted-{at}.npy")
        np.save(predictions[-1], predicted[PART])
    found = {}
    for size in SIZES:
        ids = [f"{at:05}" for at in range(size)]
        true = inputs.link_frames(truths, folder / "true", ids)
        maps = inputs.link_frames(predictions, folder / "maps", ids)
        words = ("evaluate", maps, "--truth", true, "--protocol", "nyu", "--format", "csv")
        command = timing.command(*words, repeats=3)
        timings = {
            "Plain loop": timing.script("nyu_loops", maps, true, "plain", repeats=3),
            "`spatialboard.evaluate`": timing.script("nyu_loops", maps, true, "api", repeats=3),
            "`DepthMetrics`": timing.script("nyu_loops", maps, true, "metrics", repeats=3),
        }
        ours = cells(command.output)["test", "", "yours", "abs_rel"]["value"]
        for name, timed in timings.items():
            if not math.isclose(json.loads(timed.output)["abs_rel"], ours, rel_tol=1e-4):
                raise SystemExit(f"{name} gave {timed.output}, and the command {ours}.")
        for name, timed in ({"`evaluate --truth`": command} | timings).items():
            found.setdefault(name, {})[size] = timed
    columns = (*(f"{size} frames" for size in SIZES), "A further frame", "Faster")
    timing.heading("Two folders of 640×480 frames", "Work", *columns)
    timing.compared("Plain loop", SIZES, plain := found.pop("Plain loop"))
    for name, timings in found.items():
        timing.compared(name, SIZES, timings, plain)
