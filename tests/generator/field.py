"""A scored board of simulated methods, crowded enough to need every kind of page and figure."""

import numpy as np
import yaml

from spatialboard.forms.answers.form import Answers
from spatialboard.forms.maps.predictions import Patches
from tests.boards import add_task, new_board, submit
from tests.commands import run

HOSTILE_NAME = "=1+1 <script>window.ran=1</script> {{ 7*7 }} | \\input{x} {: onclick=ran=1}"
HOSTILE = {
    "name": HOSTILE_NAME,
    "description": "</div>\n\n```\n<img src=x onerror=ran=1>\n```\n\n[a](javascript:ran=1)\n"
    "{: onclick=ran=1}\n\n# {{ 7*7 }}\n\n[TOC]",
    "links": {
        "<b>paper</b>": "javascript:window.ran=1",
        "quoted": 'https://example.org/" onclick="ran=1',
        "code": "https://example.org/code?a=1&b=2",
    },
    "family": '=cmd"><a href="javascript:ran=1">x</a>',
    "architecture": "=2+2 <a href='javascript:ran=1'>y</a>",
    "settings": {"@<i>size</i>": "<a href='javascript:ran=1'>2</a>"},
}
WIDTH, HEIGHT, CAMERA = 64, 48, [50.0, 50.0, 30.0, 25.0]
POINTS = [[10, 12], [50, 30]]


def details(number):
    """Methods 1 to 3 are one family, which varies its effort."""
    about = {
        "name": f"Simulated {number}",
        "architecture": ("CNN", "Transformer", "VLM")[number % 3],
        "open_weights": number % 2 == 0,
    }
    if 1 <= number <= 3:
        about |= {
            "family": "Thinker",
            "settings": {"effort": ("high", "low", "medium")[number - 1]},
        }
    return about


def add_choice(root, rng, methods):
    items = [
        {"id": f"{split}{n}", "split": split, "options": list("ABCD")}
        for split in ("regular", "flipped")
        for n in range(240)
    ]
    hardness = rng.random(len(items))

    def answers(skill):
        right = 0.5 * hardness + 0.5 * rng.random(len(items)) < skill
        return np.where(right, "A", rng.choice(list("BCD"), len(items))).tolist()

    truth = [
        {"id": item["id"], "answer": "A", "human": human, "clutter": float(hard), "room": room}
        for item, human, hard, room in zip(
            items,
            answers(0.72),
            hardness,
            rng.choice(["hall", "den", "loft"], len(items)).tolist(),
            strict=True,
        )
    ]
    slices = {"clutter": {"bins": [0, 0.25, 0.5, 0.75, 1]}, "room": {}}
    task = add_task(root, "lab/quiz", items, truth, kind="choice", slices=slices)
    flipped = np.array([item["split"] == "flipped" for item in items])

    def enter(method, skill, **about):
        given = answers(skill - 0.2 * rng.random() * flipped)
        submit(root, task, method, Answers([(at, [a]) for at, a in enumerate(given)]), **about)

    for number in range(methods):
        enter(f"m{number}", 0.85 - 0.5 * (number / methods) ** 0.7, **details(number))
    enter("hostile", 0.8, **HOSTILE)
    enter("hostile-twin", 0.7, **HOSTILE | {"name": "Twin", "settings": {"@<i>size</i>": "1"}})
    return task


def add_distance(root, rng, methods, name="lab/tape"):
    scenes = [(split, n) for split in ("normal", "challenge") for n in range(24)]
    items = [
        {"id": f"{split}{n}-{frame}", "split": split, "scene": f"{split}{n}", "points": POINTS}
        | {"width": WIDTH, "height": HEIGHT}
        for split, n in scenes
        for frame in range(3)
    ]
    hard = np.array([1 + 2 * (item["split"] == "challenge") for item in items])[:, None]

    def depths(noise):
        by_scene = np.repeat(rng.normal(size=(len(scenes), 1)), 3, axis=0)
        return 2 * np.exp(
            noise * hard * (by_scene + rng.random() * rng.normal(size=(len(items), 2)))
        )

    # Both points lie 2 m away, so they are 2 × hypot(40, 18) ÷ 50 m apart.
    measured = {"distance": float(np.hypot(40, 18) / 25), "intrinsics": CAMERA}
    truth = [
        {"id": item["id"], "sensor": sensor, "surface": ("glass", "wood")[at // 3 % 2], **measured}
        for at, (item, sensor) in enumerate(zip(items, depths(0.03).tolist(), strict=True))
    ]
    tracks = {"estimation": {"intrinsics": "predicted"}, "completion": {"intrinsics": "given"}}
    task = add_task(root, name, items, truth, kind="distance", tracks=tracks, slices=["surface"])
    for number in range(methods):
        for track in tracks:
            patches = Patches.blank("depth", len(items))
            patches.z[:] = depths(0.02 + 0.3 * number / methods)[..., None, None]
            patches.grids[:] = WIDTH, HEIGHT, 0, 0, WIDTH, HEIGHT
            patches.intrinsics[:] = np.multiply(CAMERA, [*[rng.uniform(0.9, 1.1)] * 2, 1, 1])
            submit(root, task, f"m{number}", patches, track=track, **details(number))
    return task


def make_field(root, choosers=60, measurers=6):
    """lab/quiz and lab/tape. The first methods enter both."""
    rng = np.random.default_rng(7)
    new_board(root, title="Field <b>trial</b>", repository="lab/board")
    add_choice(root, rng, choosers)
    add_distance(root, rng, measurers)
    path = root / "benchmarks/lab/benchmark.yml"
    about = {"synthetic": True, "citation": "@misc{lab,\n  title = {A {3D} lab}\n}"}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | about, sort_keys=False))
    path.with_name("reported.csv").write_text(
        "task,split,method,metric,value,n,same_items,source\n"
        "quiz,regular,Cited,accuracy,55.5,240,yes,https://example.org/a\n"
        "quiz,regular,Elsewhere,accuracy,99.9,100,no,https://example.org/b\n"
    )
    run("score", board=root)
    return root
