"""Dense scoring from .npy files."""

import json
import math
import shutil

import numpy as np

from perf import inputs, timing
from tests.boards import add_task, new_board
from tests.commands import cells

TASK = "perf/dense"
# Each case's alignment, and which of the folders of predictions it reads.
CASES = {
    "": ("none", "full"),
    ", half-size maps": ("none", "half"),
    ", scale alignment": ("scale", "full"),
    ", affine alignment": ("affine", "full"),
}


def measure(folder, rng, large):
    sizes = (10, 100, 1000) if large else (10, 100)
    sources = {"true": [], "full": [], "half": []}
    for at in range(inputs.DISTINCT):
        true, full = inputs.depth_pair(rng)
        for name, depth in zip(sources, (true, full, full[::2, ::2]), strict=True):
            sources[name].append(folder / f"{name}-{at}.npy")
            np.save(sources[name][-1], depth)
    columns = (*(f"{size:,} frames" for size in sizes), "A further frame", "Faster")
    timing.heading("Dense metrics on 1280×720 frames", "Work", *columns)
    for case, (alignment, maps) in CASES.items():
        found = {}
        for size in sizes if not case else (sizes[0], sizes[-1]):
            timings = _one_size(folder, sources["true"], sources[maps], size, alignment, not case)
            for name, timed in timings.items():
                found.setdefault(name, {})[size] = timed
        plain = found.pop("Plain loop")
        timing.compared(f"Plain loop{case}", sizes, plain)
        for name, timings in found.items():
            timing.compared(name + case, sizes, timings, plain)


def _one_size(folder, truths, predictions, size, alignment, is_usual):
    shutil.rmtree(root := folder / "board", ignore_errors=True)
    ids = [f"{at:05}" for at in range(size)]
    frame = {"split": "test", "width": inputs.WIDTH, "height": inputs.HEIGHT}
    add_task(
        new_board(root),
        TASK,
        [{"id": name, **frame} for name in ids],
        [{"id": name, "depth": f"maps/{name}.npy", "intrinsics": inputs.CAMERA} for name in ids],
        kind="dense",
        tracks={"default": {"alignment": alignment}},
    )
    true = inputs.link_frames(truths, root / ".private/truth" / TASK / "maps", ids)
    maps = inputs.link_frames(predictions, folder / "maps", ids)
    reading = (maps, "--task", TASK, "--quantity", "depth", "--board", root)
    found = {
        "Plain loop": timing.script("plain_dense", maps, true, alignment, repeats=1 + is_usual),
        "`evaluate`": timing.command("evaluate", *reading, "--format", "csv", repeats=2 + is_usual),
    }
    ours = cells(found["`evaluate`"].output)
    for metric, plain in json.loads(found["Plain loop"].output).items():
        if not math.isclose(ours["test", "", "yours", metric]["value"], plain, rel_tol=1e-4):
            raise SystemExit(f"{metric} differs from the plain loop's {plain}: {ours}")
    if is_usual:
        found["Only reading both maps"] = timing.script("plain_reading", maps, true, repeats=2)
    return found
