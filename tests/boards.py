"""Small boards and submissions, built without the commands under test."""

import shutil
from pathlib import Path

import yaml

from spatialboard import shipped
from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.items import json_lines
from spatialboard.board.submissions import bundle_name
from spatialboard.board.tasks import Benchmark
from spatialboard.bundles import keys
from spatialboard.forms.answers.form import Answers
from spatialboard.forms.maps.predictions import Maps, Patches
from spatialboard.kinds.registry import find_kind
from spatialboard.kinds.sealing import write_bundle
from spatialboard.opening import open_board


def new_board(root, *, papers=False, **config):
    """A board with a key. `papers` adds the three shipped benchmarks."""
    root.mkdir(parents=True, exist_ok=True)
    (root / "board.yml").write_text(yaml.safe_dump({"format": 1, **config}))
    if papers:
        for source in shipped.ROOT.glob("benchmarks/*/*.*"):
            folder = root / "benchmarks" / source.parent.name
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder)
    keys.new_key(open_board(root))
    return root


def add_task(root, name, items, truth, *, hidden=True, holdout=0, **spec):
    """Declares B/T with the given settings, writes its items and truth, and returns the Task.

    Its splits are scored whole, unless `holdout` is a share, or None for the default.
    """
    benchmark, task = name.split("/")
    path = root / "benchmarks" / benchmark / "benchmark.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    declared = yaml.safe_load(path.read_text()) if path.exists() else {"tasks": {}}
    declared |= {"format": 1, "title": benchmark, "truth": "hidden" if hidden else "open"}
    declared["holdout"] = holdout
    spec.setdefault("splits", list(dict.fromkeys(item["split"] for item in items)))
    declared["tasks"][task] = spec
    path.write_text(yaml.safe_dump(declared, sort_keys=False))
    board = open_board(root)
    task = board.task(name)
    public = task.spec.open_splits if hidden else ()
    opened = {item["id"] for item in items if item.get("split") in public}
    files = {
        task.items_file: items,
        board.truth_folder(task) / "truth.jsonl": [t for t in truth if t.get("id") not in opened],
    }
    if opened:
        files[task.folder / "truth.jsonl"] = [line for line in truth if line["id"] in opened]
    for file, lines in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json_lines(lines))
    return open_board(root).task(name)


def bare_task(kind):
    """With one split, `s`, and no files."""
    spec = BenchmarkSpec(format=1, title="b", tasks={"t": {"kind": kind, "splits": ["s"]}})
    return Benchmark(Path("b"), spec, find_kind).tasks["t"]


def form_of(task, predictions):
    """By their type, so that a test can seal a form that the task does not take."""
    known = {Answers: "choice", Patches: "distance", Maps: "dense"}
    return find_kind(known.get(type(predictions), task.spec.kind)).forms[0]


def submit(root, task, method, predictions, *, track=None, owner=None, **details):
    """Seals predictions for a Task into submissions/, and returns the bundle's path."""
    owner, track = owner or f"owner-{method}", task.track(track)
    folder = root / "submissions" / method
    folder.mkdir(parents=True, exist_ok=True)
    described = {"name": method, "owner": owner, **details}
    (folder / "submission.yml").write_text(yaml.safe_dump(described))
    path, key = folder / bundle_name(task.id, track), keys.current_key(open_board(root))
    with path.open("wb") as file:
        place = {"task": task, "track": track, "method": method, "owner": owner}
        write_bundle(file, form_of(task, predictions), predictions, key=key, **place)
    return path


def snapshot(folder):
    """Every file under a folder, with its bytes."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
