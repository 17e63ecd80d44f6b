"""A crowded board: a tenth of its methods send distances, and the rest 750 answers each."""

import shutil

import numpy as np

from perf import inputs, timing
from spatialboard.forms.answers.form import Answers
from spatialboard.forms.maps.predictions import Patches
from tests.boards import add_task, new_board, submit

QUESTIONS = 750
LABELS = list("ABCD")
REPLIES = ("{}", "({})", "Answer: {}", "Looking at both views, the answer is {}.")


def measure(folder, rng, large):
    # Methods, and frames in the distance task.
    boards = [(100, 6400), (1000, 6400), *([(10000, 6400), (1000, 64000)] if large else [])]
    found = [_one_board(folder / "board", rng, *size) for size in boards]
    columns = (f"{methods:,} methods, {frames:,} frames" for methods, frames in boards)
    timing.heading("A crowded board", "Work", *columns)
    for name in found[1]:
        timing.row(name, *(timings.get(name, "") for timings in found))


def _one_board(root, rng, methods, frames):
    shutil.rmtree(root, ignore_errors=True)
    items, truth = inputs.distance_items(rng, frames)
    splits = ["normal", "challenge"]
    distances = add_task(
        new_board(root),
        "perf/distance",
        items,
        truth,
        kind="distance",
        splits=splits,
        slices=["surface"],
    )
    quiz, true = _quiz(root, rng)
    for at in range(methods):
        details = {
            "family": f"family {at % 40}",
            "architecture": ("CNN", "Transformer", "VLM")[at % 3],
        }
        if at % 10:
            submit(root, quiz, f"m{at}", _answers(rng, true), **details)
        else:
            submit(root, distances, f"m{at}", _patches(rng, frames), **details)

    def run(*words, **options):
        return timing.command(*words, "--board", root, **options)

    found = {"`score`, cold": run("score")}
    submit(root, quiz, "one-more", _answers(rng, true))
    found["`score`, one more with answers"] = run("score")
    submit(root, distances, "another", _patches(rng, frames))
    found["`score`, one more with distances"] = run("score")
    found["`score`, nothing changed"] = run("score", repeats=2)
    found["`check`"] = run("check", repeats=2)
    found["`table`"] = run("table", quiz.id, repeats=2)
    found["`build`"] = run("build")
    run("build", "--sources", "--out", root / "sources")
    rendering = ("-m", "mkdocs", "build", "--quiet", "--config-file", root / "sources/mkdocs.yml")
    found["MkDocs alone, on the same pages"] = timing.timed(*rendering)
    if methods <= 1000 and frames == 6400:
        plain = timing.script("plain_intervals", methods // 10, methods - methods // 10)
        found["SciPy's bootstrap alone, with no slices or ranks"] = plain
    return found


def _quiz(root, rng):
    true = rng.choice(LABELS, QUESTIONS)
    human = np.where(rng.random(QUESTIONS) < 0.8, true, rng.choice(LABELS, QUESTIONS))
    items = [
        {"id": f"{at:03}", "split": "regular" if at < 500 else "flipped", "options": LABELS}
        for at in range(QUESTIONS)
    ]
    truth = [
        {"id": f"{at:03}", "answer": true[at], "human": human[at], "axis": at % 2, "gap": at % 5}
        for at in range(QUESTIONS)
    ]
    return add_task(root, "perf/quiz", items, truth, kind="choice", slices=["axis", "gap"]), true


def _answers(rng, true):
    given = np.where(rng.random(QUESTIONS) < rng.random(), true, rng.choice(LABELS, QUESTIONS))
    reply = rng.choice(REPLIES)
    return Answers([(at, [reply.format(label)]) for at, label in enumerate(given)])


def _patches(rng, frames):
    found = Patches.blank("depth", frames)
    of_scene = np.repeat(rng.lognormal(0, rng.uniform(0.1, 0.5), frames // 64), 64)
    found.z[:] = of_scene[:, None, None, None] * rng.lognormal(0, 0.05, found.z.shape)
    found.grids[:] = inputs.WIDTH, inputs.HEIGHT, 0, 0, inputs.WIDTH, inputs.HEIGHT
    found.intrinsics[:] = inputs.CAMERA * rng.lognormal(0, 0.05, (frames, 1))
    return found
