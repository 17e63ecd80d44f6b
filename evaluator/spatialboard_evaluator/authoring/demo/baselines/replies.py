"""Baselines that answer in words, as a language model would, so that the reply parser has work."""

import random
import re
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard_evaluator.authoring.demo.baselines.inputs import grey, hues
from spatialboard_evaluator.authoring.demo.baselines.matching import patch_matches
from spatialboard_evaluator.authoring.demo.solids import Array

# Where each colour word lies on the hue circle, in degrees.
COLOUR_WORDS = {
    "red": 0,
    "orange": 30,
    "yellow": 60,
    "green": 120,
    "cyan": 180,
    "blue": 230,
    "purple": 275,
    "pink": 330,
}
# The direction, in the picture, in which each phrase points.
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "in front of": (0, 1), "behind": (0, -1)}
SMALLEST_BLOB = 60
BEST_MATCHES = 40


def random_guess(task: Task, item: Item) -> str:
    return f"Answer: {random.Random(item.id).choice(list(item.choices))}"


def first_option(task: Task, item: Item) -> str:
    return next(iter(item.choices))


def higher_is_farther(task: Task, item: Item) -> str:
    assert item.points
    (_, first), (_, second) = item.points
    if first == second:
        return "Both markers are on the same row, so I cannot tell."
    return f"One marker is higher in the picture. Final answer: {1 if first < second else 2}"


def pose_from_matches(task: Task, item: Item) -> str:
    """Turning shifts all points alike; moving shifts near ones more, against the move."""
    matches = patch_matches(task, item)[:BEST_MATCHES]
    axis = 0 if "left" in item.choices["A"] else 1
    shifts = matches[:, 2 + axis] - matches[:, axis]
    # The floor is nearer towards the bottom of the picture, which is false upside down.
    rows = matches[:, 1]
    later = rows[:, None] - rows > 10
    slope = np.median((shifts[:, None] - shifts)[later]) if later.any() else 0
    label = "B" if slope < 0 else "A"
    return f"Near points shift against the camera's move. The answer is ({label})."


def _blobs(path: Path) -> dict[str, Array]:
    """The largest region of each colour word."""
    degrees = hues(path) * 360
    vivid = np.isfinite(degrees)
    gaps = np.abs((degrees[vivid, None] - list(COLOUR_WORDS.values()) + 180) % 360 - 180)
    words = np.full(degrees.shape, -1)
    words[vivid] = gaps.argmin(1)
    blobs = {}
    for number, word in enumerate(COLOUR_WORDS):
        regions, count = ndimage.label(words == number)
        sizes = np.bincount(regions[vivid], minlength=2)[1:]
        if count and sizes.max() >= SMALLEST_BLOB:
            blobs[word] = regions == sizes.argmax() + 1
    return blobs


@lru_cache(maxsize=2)
def _places(path: Path) -> dict[str, Array]:
    return {word: np.argwhere(blob).mean(0)[::-1] for word, blob in _blobs(path).items()}


def colour_blobs(task: Task, item: Item) -> str:
    """Finds objects by their colour words, and reasons in the picture's plane alone."""
    assert item.question
    places = _places(task.folder / item.images[0])
    named = [word for word in re.findall(r"\w+", item.question) if word in COLOUR_WORDS]
    way = next((way for phrase, way in DIRECTIONS.items() if phrase in item.question), None)
    if not places.keys() >= set(named) or item.question.startswith("Of the objects"):
        return "I am not able to work that out."
    if way is None:
        anchor, first, second = (places[word] for word in named)
        holds = np.linalg.norm(anchor - first) < np.linalg.norm(anchor - second)
    elif len(named) == 2:
        holds = (places[named[0]] - places[named[1]]) @ way > 0
    else:
        count = sum((place - places[named[0]]) @ way > 0 for place in places.values())
        return f"I looked for each colour in turn. Final answer: **{count}**"
    return "Yes, it is." if holds else "No, it is not."


def _lettered_blobs(task: Task, item: Item) -> dict[str, tuple[Array, Array]]:
    """Each letter's region in both views, where its colour is found in both."""
    first, second = (_blobs(task.folder / name) for name in item.images)
    found = {}
    for letter, (x, y) in item.attribute("letters").items():
        around = (slice(max(y - 9, 0), y + 10), slice(max(x - 9, 0), x + 10))
        word = max(first, key=lambda word: first[word][around].sum(), default=None)
        if word in second:
            found[letter] = first[word], second[word]
    return found


def _highest(scores: dict[str, float], reason: str) -> str:
    if not scores:
        return "I could not find the lettered objects in the second view."
    return f"{reason} Final answer: {max(scores, key=lambda letter: scores[letter])}"


def outline_change(task: Task, item: Item) -> str:
    def outline(blob: Array) -> Array:
        image = Image.fromarray(blob)
        return np.asarray(image.crop(image.getbbox()).resize((24, 24)))

    changes = {
        letter: float((outline(first) != outline(second)).mean())
        for letter, (first, second) in _lettered_blobs(task, item).items()
    }
    return _highest(changes, "One outline changes more than the others.")


def smudge_finder(task: Task, item: Item) -> str:
    """Knows no geometry: looks for the object with the least detail round it."""
    detail = np.abs(ndimage.laplace(grey(task, item, 1)))
    smoothness = {}
    for letter, (_, blob) in _lettered_blobs(task, item).items():
        ring = ndimage.maximum_filter(blob, 7) & ~ndimage.maximum_filter(blob, 3)
        smoothness[letter] = -float(np.median(detail[ring]))
    return _highest(smoothness, "The floor round one object is smudged.")
