"""Runs a baseline, and saves its output in the plain layout, as a researcher would."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import yaml

from spatialboard.board.tasks import Task
from spatialboard_evaluator.authoring.demo.baselines.catalogue import Baseline, Predict

MATCHES_KEPT = 20


def write_predictions(predict: Predict, task: Task, folder: Path) -> Path:
    """Returns the file or folder to give to `pack`."""
    folder.mkdir(parents=True)
    rows: list[Sequence[object]] = []
    for item in task.items:
        output = predict(task, item)
        if isinstance(output, dict):
            np.savez(folder / f"{item.id}.npz", **output)  # type: ignore[arg-type]
        elif isinstance(output, str):
            rows.append((item.id, output))
        else:
            rows += [(item.id, *match) for match in output[:MATCHES_KEPT].round(4).tolist()]
    if not rows:
        return folder
    matches = not isinstance(output, str)
    header = ("id", "x0", "y0", "x1", "y1", "score") if matches else ("id", "answer")
    return write_table(folder / ("matches.csv" if matches else "answers.csv"), header, rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def submission_text(baseline: Baseline) -> str:
    """Its submission.yml."""
    details = {
        "name": baseline.name,
        "owner": baseline.owner,
        "final": baseline.final,
        "description": baseline.description,
        "family": baseline.family,
        "architecture": baseline.architecture,
        "settings": baseline.settings,
        "open_weights": True,
        "training_data": "None: it has no learned weights.",
    }
    given = {name: value for name, value in details.items() if value}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True)
