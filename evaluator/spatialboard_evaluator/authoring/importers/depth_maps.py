"""A dense task from folders of true depth maps, as `evaluate --truth` reads them."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from spatialboard import atomic
from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, NAME_PATTERN, validate
from spatialboard.board.tasks import Benchmark, Task
from spatialboard.errors import UserError
from spatialboard.forms.containers.zip_folders import open_file
from spatialboard.forms.faults import blaming
from spatialboard.forms.request import Source
from spatialboard.kinds.dense import DenseSettings
from spatialboard_evaluator.authoring.importers.install import Question, install
from spatialboard_evaluator.depth_folder import read_depth_folder


def task_to_fill(board: Board, name: str, fields: dict[str, Any], hidden: bool) -> Task:
    """As the board declares it, or else in a new benchmark that is not yet written."""
    benchmark, _, task = name.partition("/")
    if benchmark in board.benchmarks:
        known = board.task(name)
        written = known.benchmark.spec.tasks[known.name]
        asked = {field: fields[field] for field in ("protocol", "tracks") if field in fields}
        if written | asked != written or known.hidden > hidden:
            raise UserError(
                f"{known.benchmark.folder / 'benchmark.yml'}: has another protocol, alignment or "
                "`truth` than the options give. Edit the file, or leave the options out."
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
    board: Board, task: Task, sources: Sequence[Source], scale: float | None, *, replace: bool
) -> str:
    if not isinstance(task.spec, DenseSettings):
        raise UserError(
            f"{task.id} is a {task.spec.kind} task. Depth maps are a dense task's truth."
        )
    if len(task.spec.splits) > 1 and not all(source.split for source in sources):
        named = " ".join(f"{split}=DIR" for split in task.spec.splits)
        raise UserError(f"{task.id} has several splits. Pass a folder for each, as {named}.")
    questions, copies = [], {}
    for split, path in sources:
        root, frames = read_depth_folder(path, task.spec.rules, scale)
        for item, truth in frames:
            where = str(root / truth["depth"])
            for field in truth.keys() & {"depth", "mask"}:
                with blaming(file := root / truth[field]), open_file(str(file)) as opened:
                    checksum = hashlib.sha256(opened.read()).hexdigest()[:32]
                # Named by content, so that no map of the task's present truth is overwritten.
                truth[field] = f"maps/{checksum}{file.suffix}"
                copies[board.truth_folder(task) / truth[field]] = file
            if len(sources) > 1:
                item["id"] = f"{split or path.name}/{item['id']}"
            questions.append(Question(where, item | {"split": split or task.spec.splits[0]}, truth))
    if task.hidden:
        board.prepare_private()
    definition = task.benchmark.folder / "benchmark.yml"
    with _undone_on_failure([*copies, definition]) as new:
        for target in copies.keys() & new:
            with (
                open_file(str(copies[target])) as source,
                atomic.replacing(target, durable=False) as copy,
            ):
                shutil.copyfileobj(source, copy)
        if definition in new:
            declared = task.benchmark.spec.model_dump(exclude_unset=True)
            atomic.write(definition, yaml.safe_dump(declared, sort_keys=False))
        return install(board, task, questions, replace=replace)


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
