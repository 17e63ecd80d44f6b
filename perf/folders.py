"""Whole commands on what researchers run: NYU's and KITTI's test sets in size, and a small quiz."""

import json
import os
import shutil
from unittest.mock import patch

import numpy as np
from PIL import Image

from perf import inputs, timing
from perf.agreement import require_equal, scores_in
from tests.boards import add_task, new_board

QUESTIONS = 750


def _indoors(rng):
    """In millimetres, with a sensor's noise, which grows with the square of the depth."""
    true, predicted = (each[:480, :640] for each in inputs.depth_pair(rng))
    return 1000 * true + rng.standard_normal(true.shape) * true**2, predicted


def _road(rng):
    """In 256ths of a metre. A laser has measured a quarter of the lower two thirds."""
    true, predicted = (8 * each[:375, :1242] for each in inputs.depth_pair(rng))
    measured = (rng.random(true.shape) < 0.25) & (np.arange(375)[:, None] >= 125)
    return 256 * true * measured, predicted


# The protocol, the number of frames, and what makes a stored true map and its prediction.
DATASETS = {
    "NYU's size": ("nyu", 654, _indoors),
    "KITTI's size": ("kitti-garg", 652, _road),
}


def measure(folder, rng, large):
    found = {
        f"{name}, {frames} frames": _one_set(folder, rng, protocol, frames, make)
        for name, (protocol, frames, make) in DATASETS.items()
    }
    columns = (column for name in found for column in (name, "Faster"))
    timing.heading("Two folders, with the truth in PNG files", "Work", *columns)
    for work in next(iter(found.values())):
        gains = (
            f"{each['Plain script'].seconds / each[work].seconds:.1f}x" for each in found.values()
        )
        pairs = zip((each[work] for each in found.values()), gains, strict=True)
        timing.row(work, *(cell for pair in pairs for cell in pair))
    timing.heading(f"A task of {QUESTIONS} questions", "Command", "Time and peak memory")
    timing.row("`evaluate`", _quiz(folder, rng))


def _one_set(folder, rng, protocol, frames, make):
    truths, predictions = [], []
    for at in range(inputs.DISTINCT):
        true, predicted = make(rng)
        truths.append(folder / f"{protocol}-{at}.png")
        Image.fromarray(true.round().clip(0, 65534).astype("u2")).save(truths[-1])
        predictions.append(folder / f"{protocol}-{at}.npy")
        np.save(predictions[-1], predicted)
    ids = [f"{at:05}" for at in range(frames)]
    true = inputs.link_frames(truths, folder / "true", ids)
    maps = inputs.link_frames(predictions, folder / "maps", ids)
    words = ("evaluate", maps, "--truth", true, "--protocol", protocol, "--format", "csv")

    def script(way):
        return timing.script("dataset_loops", maps, true, protocol, way, repeats=2)

    found = {
        "Plain script": script("plain"),
        "`evaluate --truth`": timing.command(*words, repeats=4),
    }
    # Linux keeps the compiled code there. Other systems show a usual run in this row.
    with patch.dict(os.environ, XDG_CACHE_HOME=str(folder / "cache")):
        found["The same, on its very first run"] = timing.command(*words)
    shutil.rmtree(folder / "cache", ignore_errors=True)
    found |= {"`spatialboard.evaluate`": script("api"), "`DepthMetrics`": script("metrics")}
    for name, timed in found.items():
        scores = (json.loads if timed.output.startswith("{") else scores_in)(timed.output)
        require_equal(name, scores, json.loads(found["Plain script"].output))
    return found


def _quiz(folder, rng):
    true, given = rng.choice(list("ABCD"), (2, QUESTIONS)).tolist()
    items = [{"id": f"q{at}", "split": "test", "options": list("ABCD")} for at in range(QUESTIONS)]
    truth = [{"id": f"q{at}", "answer": answer} for at, answer in enumerate(true)]
    add_task(new_board(root := folder / "board"), "perf/quiz", items, truth, kind="choice")
    lines = (f"q{at},The answer is {answer}.\n" for at, answer in enumerate(given))
    (sheet := folder / "answers.csv").write_text("id,answer\n" + "".join(lines))
    words = ("evaluate", sheet, "--task", "perf/quiz", "--board", root, "--format", "csv")
    timed = timing.command(*words, repeats=5)
    expected = {"accuracy": 100 * np.mean(np.equal(true, given))}
    require_equal("The quiz", scores_in(timed.output), expected)
    return timed
