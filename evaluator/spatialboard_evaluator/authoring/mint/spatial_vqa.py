"""UniQA-3D's spatial questions, made from a scene's object attributes and positions."""

from dataclasses import dataclass

from numpy.random import Generator

from spatialboard_evaluator.authoring.mint.assets import photograph
from spatialboard_evaluator.authoring.mint.captures import Scene
from spatialboard_evaluator.authoring.mint.frames import Frame
from spatialboard_evaluator.authoring.mint.questions import Arrangement, Ask, questions
from spatialboard_evaluator.authoring.mint.recipe import Draft, DraftTask, Recipe, Unsuited
from spatialboard_evaluator.authoring.mint.secret_seed import evened, grouped, shuffled
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.visible_objects import sightings

FRAMES_TRIED = 8


@dataclass(frozen=True)
class Asked:
    scene: Scene
    frame: Frame
    objects: int
    ask: Ask


def lacks(scene: Scene) -> str | None:
    if not any(frame.mask_file for frame in scene.frames):
        return "no instance masks (mask/)"
    return None if scene.objects else "no object attributes (objects.csv)"


def propose(scene: Scene, settings: MintSettings, random: Generator) -> list[Asked]:
    """From one frame, the richest of a few: a second view would make the questions easier."""
    best: list[Asked] = []
    for frame in shuffled((f for f in scene.frames if f.mask_file), random)[:FRAMES_TRIED]:
        seen = {n: sighting for n, sighting in sightings(frame).items() if n in scene.objects}
        asks = questions(Arrangement(seen, scene.objects), random)[: settings.spatial_vqa.questions]
        best = max(best, [Asked(scene, frame, len(seen), ask) for ask in asks], key=len)
    if not best:
        raise Unsuited("no two objects that lie clearly apart and differ in their attributes")
    return best


def assemble(asked: list[Asked], settings: MintSettings, random: Generator) -> list[DraftTask]:
    drafts: list[Draft] = []
    for form in grouped(asked, lambda one: one.ask.form):
        options = len(form[0].ask.options)
        kept = evened(form, lambda one: one.ask.options.index(one.ask.answer), options, random)
        drafts += map(_draft, kept)
    spec = {
        "kind": "choice",
        "title": "Spatial VQA",
        "description": "Questions that turn on where objects lie. Left and right are as in the "
        "picture, and behind means farther from the camera.",
        "splits": ["regular"],
        "synonyms": {"yes": ["true"], "no": ["false"]},
        "slices": {
            "form": {"title": "Form of the question"},
            "objects": {
                "title": "Objects in the scene",
                "bins": [2, 6, 11, 12],
                "labels": ["2–5", "6–10", "over 10"],
            },
            "words": {
                "title": "Words in the question",
                "bins": [0, 12, 20, 21],
                "labels": ["under 12", "12–19", "20 or more"],
            },
        },
    }
    return [DraftTask("spatial-vqa", spec, drafts)]


def _draft(one: Asked) -> Draft:
    ask = one.ask
    item = {
        "split": "regular",
        "images": [photograph(one.frame)],
        "question": ask.text,
        "options": list(ask.options),
    }
    truth = {"answer": ask.answer, "form": ask.form, "objects": one.objects}
    truth |= {"words": len(ask.text.split()), "source": [one.frame.source]}
    return Draft(one.scene, item, truth)


SPATIAL_VQA = Recipe("spatial-vqa", propose, assemble, lacks)
