"""Spatial Inconsistencies, from the annotations of github.com/UCDvision/spatial-incon."""

from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from spatialboard.board.records import explain
from spatialboard.text import open_text
from spatialboard_evaluator.authoring.importers.install import Question

TASK = "inconsistency/moved-object"
ANNOTATIONS = "public_eval_annotations.json"


class ViewPair(BaseModel):
    pair_id: str
    scene_id: str
    a_path: str
    b_path: str
    moved_object_letter: str
    num_labels: Annotated[int, Field(ge=2, le=len(ascii_uppercase))]
    depth_bucket: str | None = None
    lighting_bucket: str | None = None
    plausibility_bucket: str | None = None
    object_class: str | None = None
    scene_class: str | None = None


class Release(BaseModel):
    version: Literal[2]
    records: list[ViewPair]


_PUBLIC = {"pair_id", "scene_id", "a_path", "b_path"}


def read_release(source: Path) -> list[Question]:
    path = source / ANNOTATIONS if source.is_dir() else source
    with open_text(path) as file:
        text = file.read()
    try:
        release = Release.model_validate_json(text)
    except ValidationError as error:
        raise explain(error, str(path), Release) from None
    return [
        Question(
            f"{path}, record {number}",
            {
                "id": pair.pair_id,
                "split": "test",
                "scene": pair.scene_id,
                "images": [pair.a_path, pair.b_path],
                "options": list(ascii_uppercase[: pair.num_labels]),
            },
            {"answer": pair.moved_object_letter}
            | pair.model_dump(exclude={*_PUBLIC, "moved_object_letter"}, exclude_none=True),
        )
        for number, pair in enumerate(release.records, start=1)
    ]
