"""The columns of `distance` tasks."""

from collections import defaultdict
from statistics import median
from typing import Any

import numpy as np

from spatialboard.board.tasks import Task
from spatialboard.errors import Problems, UserError, examples
from spatialboard.forms.maps.units import measured_in_wrong_unit
from spatialboard.kinds.distance import DistanceSettings
from spatialboard.sheets import Sheet, SheetRow
from spatialboard_evaluator.authoring.importers.giveaways import refuse_told_distances
from spatialboard_evaluator.authoring.importers.install import Question, hidden_among
from spatialboard_evaluator.authoring.importers.sensor_split import challenge_scenes
from spatialboard_evaluator.authoring.importers.table import (
    MARKS,
    POINTS,
    Fields,
    SheetLayout,
    marks_in,
)
from spatialboard_evaluator.scorers.distance import sensor_distances

CAMERA = ("fx", "fy", "cx", "cy")
SENSOR = ("sensor_z0", "sensor_z1")
# Ratios of the tape's distance to the sensor's. A sensor that looks through glass gives too long a
# distance, so only a gross ratio counts against a sheet in that direction, or against one scene.
_FEET, _GROSS = 3, 25


def _distance(sheet: Sheet, row: SheetRow, task: Task) -> Fields:
    if not row["scene"]:
        raise UserError(f"{sheet.where(row)}: scene is empty. Name the scene of every frame.")
    item, camera = marks_in(sheet, row), [sheet.number(row, column) for column in CAMERA]
    if not (0.1 < camera[2] / max(item["width"], 1) < 0.9 and camera[0] > 10):
        raise UserError(
            f"{sheet.where(row)}: fx and cx do not fit an image {item['width']} wide. Give the "
            "intrinsics in that image's pixels."
        )
    truth: dict[str, Any] = {"distance": sheet.number(row, "distance"), "intrinsics": camera}
    if any(column in sheet.columns for column in SENSOR):
        sheet.require(*SENSOR)
        # An empty cell, like 0 or NaN, is a hole in the sensor's map.
        readings = (sheet.number(row, c, finite=False) if row[c] else 0 for c in SENSOR)
        truth["sensor"] = [z if 0 < z < float("inf") else 0 for z in readings]
    if any(track.intrinsics == "given" for track in task.spec.tracks.values()):
        item["intrinsics"] = camera
    return item, truth


def _finish(sheet: Sheet, task: Task, questions: list[Question]) -> None:
    measured = defaultdict(set)
    for question in questions:
        measured[question.item["scene"]].add(question.truth["distance"])
    readings = [z for question in questions for z in question.truth.get("sensor", ()) if z]
    with Problems() as problems:
        if mixed := [scene for scene, distances in measured.items() if len(distances) > 1]:
            problems.add(
                f"{sheet.path}: the frames of a scene share one measured distance, but those of "
                f"{examples(mixed)} do not. Give each pair of marks its own scene."
            )
        for column, values in (("distance", [*map(min, measured.values())]), ("sensor", readings)):
            if values and measured_in_wrong_unit(sorted(values)[len(values) // 2]):
                problems.add(
                    f"{sheet.path}: the median {column} value is over 100. Give it in metres."
                )
    _compare_with_sensor(sheet, questions)
    if questions and "split" not in sheet.columns and len(task.spec.splits) > 1:
        _split_by_sensor(task, questions)
    refuse_told_distances(sheet, hidden_among(task, questions))


def _compare_with_sensor(sheet: Sheet, questions: list[Question]) -> None:
    """Stops where the tape and the sensor differ as only two units can."""
    sensed = [question for question in questions if all(question.truth.get("sensor", (0,)))]
    if not sensed:
        return
    columns = [(q.item["points"], q.truth["sensor"], q.truth["intrinsics"]) for q in sensed]
    implied = sensor_distances(*(np.array(c, np.float64) for c in zip(*columns, strict=True)))
    ratios = defaultdict(list)
    for question, metres in zip(sensed, implied.tolist(), strict=True):
        if metres > 0 and question.truth["distance"] > 0:
            ratios[question.item["scene"]].append(question.truth["distance"] / metres)
    of_scene = {scene: median(each) for scene, each in ratios.items()}
    overall = median(of_scene.values() or [1])
    if not 1 / _GROSS < overall < _FEET:
        odd, ratio = "most scenes", overall
    elif scenes := [scene for scene, each in ratios.items() if min(each) > _GROSS]:
        odd, ratio = examples(scenes), of_scene[scenes[0]]
    else:
        return
    raise UserError(
        f"{sheet.path}: in {odd}, distance is {ratio:.3g} times what sensor_z0 and sensor_z1 "
        "imply, so one of them is in another unit, such as centimetres. Give both in metres."
    )


def _split_by_sensor(task: Task, questions: list[Question]) -> None:
    assert isinstance(task.spec, DistanceSettings)
    hard = challenge_scenes(
        [question.item["scene"] for question in questions],
        [question.item["points"] for question in questions],
        [question.truth["sensor"] for question in questions],
        [question.truth["intrinsics"] for question in questions],
        task.spec.challenge_rsd,
    )
    normal, challenge, *_ = task.hidden_splits or task.spec.splits
    for question in questions:
        question.item["split"] = challenge if question.item["scene"] in hard else normal


DISTANCE = SheetLayout(
    ("scene", *MARKS, "distance", *CAMERA),
    SENSOR,
    _distance,
    _finish,
    SENSOR,
    numbers=(*POINTS, "distance", *CAMERA, *SENSOR),
)
