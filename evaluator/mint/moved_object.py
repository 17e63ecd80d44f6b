"""Spatial inconsistency: which lettered object was pasted into the second view from a third?"""

import hashlib
import json
from dataclasses import dataclass
from itertools import permutations
from string import ascii_uppercase

import numpy as np
from numpy.random import Generator

from evaluator.mint.assets import picture
from evaluator.mint.captures import Scene
from evaluator.mint.drawing import with_letters
from evaluator.mint.frames import Array, Frame
from evaluator.mint.pasting import erased, likeness, pasted
from evaluator.mint.recipe import Draft, DraftTask, Recipe, Unsuited
from evaluator.mint.secret import deck, grouped, shuffled
from evaluator.mint.settings import MovedObject, Settings
from evaluator.mint.sightings import Sighting, sightings
from evaluator.mint.views import pool, relative_pose, typical_depth

CONTROLS = ("self-paste", "unedited")
# An object is whole if no more of its outline than this is cut off.
WHOLE = 0.08
# An object whose two outlines share more than this would look the same after the paste.
TOO_ALIKE = 0.85
# The paper calls a paste physically implausible if its view is rolled by more degrees than this.
PLAUSIBLE_ROLL = 5.0
# The third view is at least this many times `min_angle` from the second.
DONOR_APART = 2
MOST_VIEWPOINTS = 16


@dataclass(frozen=True, eq=False)
class Triple:
    scene: Scene
    frames: tuple[Frame, ...]
    # Each lettered object in each of the three views, by mask id.
    objects: dict[int, tuple[Sighting, ...]]
    moved: int
    split: str
    # Seeds the lettering.
    salt: int


def lacks(scene: Scene) -> str | None:
    enough = sum(frame.mask_file is not None for frame in scene.posed) >= 3
    return None if enough else "no three frames with poses and instance masks (pose/, mask/)"


def propose(scene: Scene, settings: Settings, random: Generator) -> list[Triple]:
    wanted = settings.moved_object
    seen = {
        frame: {n: s for n, s in sightings(frame).items() if s.plain and s.cut <= WHOLE}
        for frame in _viewpoints(scene, wanted, random)
    }
    angles = {pair: _angle(*pair) / wanted.min_angle for pair in permutations(seen, 2)}
    # A paste from a view close to the second would turn the object too little to notice.
    orders = shuffled((f for f in permutations(seen, 3) if angles[f[1:]] >= DONOR_APART), random)
    # The first two views are best close together, where a reader can follow the camera's move.
    orders.sort(key=lambda frames: angles[frames[:2]] // 2)
    shown: set[Frame] = set()
    donors: set[Frame] = set()
    found: list[tuple[tuple[Frame, ...], dict[int, tuple[Sighting, ...]]]] = []
    while len(found) < wanted.pairs:
        # A view is shown once or never. So no item shows another's second view unedited, nor the
        # view that a paste came from.
        free = (f for f in orders if not shown.intersection(f) and not donors.intersection(f[:2]))
        for frames in sorted(free, key=lambda frames: frames[2] not in donors):
            if objects := _lettered([seen[frame] for frame in frames], wanted, random):
                found.append((frames, objects))
                shown.update(frames[:2])
                donors.add(frames[2])
                break
        else:
            break
    if not found:
        raise Unsuited(
            f"no three views, {wanted.min_angle:g}° apart, that each show the same "
            f"{wanted.fewest_labels} objects whole (moved_object: min_angle, fewest_labels)"
        )
    # Half of the pairs are the test, and they include each scene's first.
    controls = shuffled(CONTROLS, random) if wanted.controls else ["test", "test"]
    splits = ("test", controls[0], controls[1], "test")
    return [
        Triple(
            scene,
            frames,
            objects,
            shuffled(objects, random)[0],
            splits[at % len(splits)],
            int(random.integers(2**63)),
        )
        for at, (frames, objects) in enumerate(shuffled(found, random))
    ]


def _angle(first: Frame, second: Frame) -> float:
    """About how many degrees apart two cameras are, seen from what the first looks at."""
    baseline = np.linalg.norm(relative_pose(first, second)[:3, 3])
    return float(np.degrees(2 * np.arctan(baseline / (2 * typical_depth(first)))))


def _viewpoints(scene: Scene, wanted: MovedObject, random: Generator) -> list[Frame]:
    """Frames that are all well apart: a video's next frame is as good as the unedited view."""
    kept: list[Frame] = []
    for frame in pool(scene, random):
        if frame.mask_file and all(_angle(other, frame) >= wanted.min_angle for other in kept):
            kept.append(frame)
    return kept[:MOST_VIEWPOINTS]


def _lettered(
    views: list[dict[int, Sighting]], wanted: MovedObject, random: Generator
) -> dict[int, tuple[Sighting, ...]]:
    """Only objects that could be the moved one get a letter, so its size or place is no clue."""
    common = sorted(set(views[0]).intersection(*views[1:]))
    if len(common) < wanted.fewest_labels:
        return {}
    able = [n for n in common if likeness(views[1][n], views[2][n]) <= TOO_ALIKE]
    chosen = shuffled(able, random)[: len(ascii_uppercase)]
    objects = {number: tuple(view[number] for view in views) for number in chosen}
    return objects if len(objects) >= wanted.fewest_labels else {}


def assemble(triples: list[Triple], settings: Settings, random: Generator) -> list[DraftTask]:
    drafts = [
        _draft(triple, answer, settings.moved_object.inpainting)
        for group in grouped(triples, lambda triple: (triple.split, len(triple.objects)))
        for triple, answer in zip(
            group, deck(ascii_uppercase[: len(group[0].objects)], len(group), random), strict=True
        )
    ]
    for field, names in (("object_depth", "close medium far"), ("lighting", "dark medium bright")):
        # Thirds, and not fixed edges, since captures range from tabletops to streets.
        for split in grouped(drafts, lambda draft: draft.item["split"]):
            for place, draft in enumerate(sorted(split, key=lambda draft: draft.truth[field])):
                draft.truth[f"{field}_bucket"] = names.split()[3 * place // len(split)]
    spec = {
        "kind": "choice",
        "title": "Moved object",
        "description": "One object in the second view was pasted in from a third. Two splits are "
        "controls, in which nothing is inconsistent: in self-paste the object was erased and put "
        "back as it was, and in unedited it was left alone. A method that beats chance on those "
        "is finding traces of the editing.",
        "prompt": "These are two views of one still scene. One of the objects lettered in image 1 "
        "appears in image 2 in a way that the camera's move cannot explain. Which letter is it?",
        "splits": ["test", *CONTROLS],
        "slices": {
            "object_depth_bucket": {"title": "Object depth", "order": ["close", "medium", "far"]},
            "lighting_bucket": {"title": "Scene lighting", "order": ["dark", "medium", "bright"]},
            "roll": {
                "title": "Physical plausibility",
                "bins": [0, PLAUSIBLE_ROLL, 180],
                "labels": ["plausible", "implausible"],
            },
            "num_labels": {
                "title": "Number of labels",
                "bins": [2, 5, 11, 16, 21, 27],
                "labels": ["2–4", "5–10", "11–15", "16–20", "21–26"],
            },
        },
    }
    return [DraftTask("moved-object", spec, drafts)]


def _draft(triple: Triple, answer: str, inpainting: str) -> Draft:
    first, second, third = triple.frames
    letters = ascii_uppercase[: len(triple.objects)]
    # A later mint may deal another answer. If the other objects then kept their order, the one
    # that did not would stand out.
    random = np.random.default_rng([triple.salt, ord(answer)])
    others = iter(shuffled((n for n in triple.objects if n != triple.moved), random))
    numbers = {letter: triple.moved if letter == answer else next(others) for letter in letters}
    places = {letter: triple.objects[number][0].heart for letter, number in numbers.items()}
    _, place, cutout = triple.objects[triple.moved]

    def edited() -> Array:
        if triple.split == "unedited":
            return second.colour
        source = (third.colour, cutout) if triple.split == "test" else (second.colour, place)
        return pasted(erased(second.colour, place, inpainting), place, *source)

    edit = f"{second.digest} {third.digest} {triple.moved} {triple.split} {inpainting}"
    item = {
        "split": triple.split,
        "images": [
            picture(f"{first.digest} {places}", lambda: with_letters(first.colour, places), 1),
            picture(edit, edited, 2),
        ],
        "options": list(letters),
        "letters": places,
    }
    rotation = relative_pose(third, second)
    truth = {
        "answer": answer,
        "object": triple.moved,
        "object_depth": round(place.depth, 3),
        "lighting": round(float(second.colour.mean()) / 255, 3),
        "roll": round(abs(float(np.degrees(np.arctan2(rotation[1, 0], rotation[0, 0])))), 1),
        "num_labels": len(letters),
        "source": [frame.source for frame in triple.frames],
    }
    return Draft(triple.scene, item, truth)


def edition(scene: Scene, settings: Settings) -> str:
    inputs = [settings.moved_object.model_dump(), [frame.digest for frame in scene.frames]]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:8]


MOVED_OBJECT = Recipe("moved-object", lacks, propose, assemble, edition=edition)
