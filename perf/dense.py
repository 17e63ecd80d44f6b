"""Dense scoring from .npy files, and from maps in memory."""

import json
import os
import shutil
from typing import NamedTuple

import numpy as np

from perf import inputs, timing
from perf.agreement import require_equal, scores_in
from spatialboard.metrics.dense import METRICS
from tests.boards import add_task, new_board

TASK = "perf/dense"
# Each is a multiple of the distinct frames, so all give the same scores. Plain loops skip the last.
SIZES = (inputs.DISTINCT, 10 * inputs.DISTINCT, 100 * inputs.DISTINCT)


class Case(NamedTuple):
    # Which of the predictions it reads.
    maps: str
    alignment: str = "none"


CASES = {
    "": Case("full"),
    ", half-size maps": Case("half"),
    ", scale alignment": Case("full", "scale"),
    ", affine alignment": Case("full", "affine"),
    ", 2 % to fill": Case("holes"),
    ", point maps": Case("points"),
}


def measure(folder, rng, large):
    sizes, sources = SIZES if large else SIZES[:2], _sources(folder, rng)
    columns = (*(f"{size:,} frames" for size in sizes), "Per further frame", "Faster")
    timing.heading("Dense metrics on 1280×720 frames", "Work", *columns)
    further = {}
    for name, case in CASES.items():
        found = {}
        for size in sizes:
            for work, timed in _one_size(folder, sources, case, size).items():
                found.setdefault(work, {})[size] = timed
        timing.compared(f"Plain loop{name}", sizes, plain := found.pop("Plain loop"))
        for work, timings in found.items():
            if "evaluate" in work:
                expected = json.loads(plain[sizes[0]].output)
                for timed in timings.values():
                    require_equal(work + name, scores_in(timed.output), expected)
            timing.compared(work + name, sizes, timings, plain)
        further[name] = timing.a_frame(plain), timing.a_frame(found["`evaluate`"])
    gains = (f"{further[''][0] / ours:.1f}x{name}" for name, (_, ours) in further.items() if name)
    print(f"\nBeside the first loop, which has less to do: {'; '.join(gains)}.")
    _in_memory(folder, sources)


def _sources(folder, rng):
    sources = {}
    for at in range(inputs.DISTINCT):
        true, full = inputs.depth_pair(rng)
        maps = {"true": true, "full": full, "half": full[::2, ::2]}
        maps |= {"holes": inputs.with_holes(rng, full), "points": inputs.point_map(full)}
        for name, values in maps.items():
            sources.setdefault(name, []).append(path := folder / f"{name}-{at}.npy")
            np.save(path, values)
    return sources


def _one_size(folder, sources, case, size):
    shutil.rmtree(root := folder / "board", ignore_errors=True)
    ids, has_points = [f"{at:05}" for at in range(size)], case.maps == "points"
    frame = {"split": "test", "width": inputs.WIDTH, "height": inputs.HEIGHT}
    add_task(
        new_board(root),
        TASK,
        [{"id": name, **frame} for name in ids],
        [{"id": name, "depth": f"maps/{name}.npy", "intrinsics": inputs.CAMERA} for name in ids],
        kind="dense",
        tracks={"default": {"alignment": case.alignment}},
        **({"metrics": [*(m.name for m in METRICS), "point_delta_1"]} if has_points else {}),
    )
    true = inputs.link_frames(sources["true"], root / ".private/truth" / TASK / "maps", ids)
    maps = inputs.link_frames(sources[case.maps], folder / "maps", ids)
    words = ("evaluate", maps, "--task", TASK, "--board", root, "--format", "csv", "--quantity")
    words += ("points" if has_points else "depth",)
    is_usual = case == CASES[""]
    found = {"`evaluate`": timing.command(*words, repeats=2 + is_usual)}
    if size < SIZES[-1]:
        of_loop = maps, true, case.alignment, case.maps, *inputs.CAMERA
        found["Plain loop"] = timing.script("plain_dense", *of_loop, repeats=1 + is_usual)
    if is_usual and size < SIZES[-1] and hasattr(os, "sched_setaffinity"):
        found["`evaluate`, on one core"] = alone = _on_one_core(words)
        if alone.output != found["`evaluate`"].output:
            raise SystemExit("The scores depend on the number of cores.")
    if is_usual:
        found["Only reading both maps"] = timing.script("plain_reading", maps, true, repeats=2)
    return found


def _on_one_core(words):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return timing.command(*words, repeats=2)
    finally:
        os.sched_setaffinity(0, cores)


def _in_memory(folder, sources):
    ids = [f"{at:05}" for at in range(inputs.DISTINCT)]
    folders = (inputs.link_frames(sources[name], folder / name, ids) for name in ("full", "true"))
    found = json.loads(timing.script("validation_loops", *folders).output)
    timing.heading("A validation loop on 1280×720 frames in memory", "Work", "Per frame", "Faster")
    plain, expected = found.pop("Plain loop")
    timing.row("Plain loop", f"{plain:.3g} ms", "")
    for name, (milliseconds, scores) in found.items():
        require_equal(name, scores, expected)
        timing.row(name, f"{milliseconds:.3g} ms", f"{plain / milliseconds:.1f}x")
