"""A dense task from folders of true depth maps, as `evaluate --truth` reads them."""

import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from spatialboard import atomic
from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, NAME_PATTERN, validate
from spatialboard.board.tasks import Benchmark, Task
from spatialboard.errors import UserError
from spatialboard.forms.containers.hdf5 import HYPERSIM_SUFFIX, is_hdf5
from spatialboard.forms.containers.zip_folders import open_file
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.measured_depth import (
    check_true_unit,
    open_depth,
    read_depth,
    read_mask,
)
from spatialboard.forms.request import Source
from spatialboard.kinds.dense import DenseSettings
from spatialboard_evaluator.authoring.importers.install import Question, install, truth_folder_of
from spatialboard_evaluator.depth_folder import TruthOptions, read_depth_folder


def task_to_fill(board: Board, name: str, fields: dict[str, Any], hidden: bool) -> Task:
    """As the board declares it, or else in a new benchmark that is not yet written."""
    benchmark, _, task = name.partition("/")
    if benchmark in board.benchmarks:
        known = board.task(name)
        written = known.benchmark.spec.tasks[known.name]
        asked = {field: fields[field] for field in ("protocol", "tracks") if field in fields}
        unopened = set(fields.get("open_splits", ())) & set(known.hidden_splits)
        if written | asked != written or known.hidden > hidden or unopened:
            raise UserError(
                f"{known.benchmark.folder / 'benchmark.yml'}: has another protocol, alignment, "
                "`truth` or `open_splits` than the options give. Edit the file, or leave the "
                "options out."
            )
        return known
    if not re.fullmatch(f"{NAME_PATTERN}/{NAME_PATTERN}", name):
        raise UserError(
            f"--task {name}: should be BENCHMARK/TASK, of letters, digits, '-' and '_'."
        )
    truth = "hidden" if hidden else "open"
    declared = {"format": FORMAT, "title": benchmark, "truth": truth, "tasks": {task: fields}}
    spec = validate(declared, "The options", BenchmarkSpec)
    return Benchmark(board.root / "benchmarks" / benchmark, spec, board.find_kind).tasks[task]


def import_maps(
    board: Board, task: Task, sources: Sequence[Source], options: TruthOptions, *, replace: bool
) -> str:
    if not isinstance(task.spec, DenseSettings):
        raise UserError(
            f"{task.id} is a {task.spec.kind} task. Depth maps are a dense task's truth."
        )
    if len(task.spec.splits) > 1 and not all(source.split for source in sources):
        named = " ".join(f"{split}=DIR" for split in task.spec.splits)
        raise UserError(f"{task.id} has several splits. Pass a folder for each, as {named}.")
    questions, copies, folders = [], {}, dict[str, Path]()
    for split, path in sources:
        _check_place(board, task, path)
        folder = truth_folder_of(board, task, split or task.spec.splits[0])
        root, frames = read_depth_folder(path, task.spec.rules, options)
        for item, truth in frames:
            where = str(root / truth["depth"])
            # Now, while the map has its own name, and before it can stop the board's scoring.
            depth = read_depth(Path(where), options.scale, task.spec.rules)
            with blaming(where):
                task.spec.rules.scored_part((item["width"], item["height"]))
                check_true_unit(depth, options.scale, task.spec.rules)
            for field in sorted(truth.keys() & {"depth", "mask"}):
                content, suffix = _content(root, truth[field], field)
                checksum = hashlib.sha256(content).hexdigest()[:32]
                original = root, truth[field], field
                # Named by content, so that no map of the task's present truth is overwritten.
                truth[field] = f"maps/{checksum}{suffix}"
                copies[folder / truth[field]] = original
            if folders.setdefault(truth["depth"], folder) != folder:
                raise UserError(
                    f"{where}: is in both an open and a hidden split, so hidden truth would be "
                    "published. Keep each map on one side."
                )
            if len(sources) > 1:
                item["id"] = f"{split or path.name}/{item['id']}"
            questions.append(Question(where, item | {"split": split or task.spec.splits[0]}, truth))
    if task.hidden:
        board.prepare_private()
    definition = task.benchmark.folder / "benchmark.yml"
    with _undone_on_failure([*copies, definition]) as new:
        for target in copies.keys() & new:
            with atomic.replacing(target, durable=False) as copy:
                copy.write(_content(*copies[target])[0])
        if definition in new:
            declared = task.benchmark.spec.model_dump(exclude_unset=True)
            atomic.write(definition, yaml.safe_dump(declared, sort_keys=False))
        return install(board, task, questions, replace=replace)


def _check_place(board: Board, task: Task, source: Path) -> None:
    """Elsewhere in a board, it is enough that git ignores the source."""
    place, pages = source.resolve(), (board.root / "site_src").resolve()
    if task.hidden and (place.is_relative_to(pages) or task.folder.resolve().is_relative_to(place)):
        raise UserError(
            f"{source}: holds hidden truth among the board's public files. Move the maps out of "
            "the board, and import them from there."
        )


def _content(root: Path, name: str, field: str) -> tuple[bytes, str]:
    """The bytes and suffix of a map's copy. An entry of an HDF5 file becomes a file of its own."""
    file = root / name
    with blaming(file):
        if is_hdf5(root):
            values = read_mask(file) if field == "mask" else open_depth(file, 1).whole()[..., 0]
            np.save(saved := io.BytesIO(), values)
            return saved.getvalue(), ".npy"
        with open_file(str(file)) as opened:
            # Hypersim's ray lengths are known by their double suffix.
            return opened.read(), HYPERSIM_SUFFIX if name.endswith(HYPERSIM_SUFFIX) else file.suffix


@contextmanager
def _undone_on_failure(paths: list[Path]) -> Iterator[list[Path]]:
    """Gives those that do not exist yet, and removes them again if the block fails."""
    new = [path for path in paths if not path.exists()]
    try:
        yield new
    except BaseException:
        for path in new:
            path.unlink(missing_ok=True)
        raise
