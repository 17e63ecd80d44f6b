"""Slices that name a field which nothing has."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from spatialboard.board.folder import Board
from spatialboard.board.items import TRUTH_FILE, Line, read_lines
from spatialboard.board.tasks import Task
from spatialboard.check.faults import BoardFaults
from spatialboard.errors import Problems
from spatialboard.results.fingerprints import out_of_date
from spatialboard.results.schema import read_results


def fields_in(lines: Iterable[Line]) -> set[str]:
    return set().union(*(line.model_fields_set for line in lines))


def empty_slices(task: Task, fields: Collection[str], *, all_known: bool = True) -> list[str]:
    """Raises for a misspelling. A benchmark may well offer a slice that these items do not fill."""
    wanted = {name: spec.field or name for name, spec in task.spec.slices.items()}
    unused = {field.lower(): field for field in sorted(fields) if field not in wanted.values()}
    empty = [name for name, field in wanted.items() if field not in fields]
    with Problems() as problems:
        for name in empty:
            # Unseen truth may well have `question_type` beside the items' `question`.
            like = [f for f in unused if all_known or f.count("_") == wanted[name].count("_")]
            for meant in get_close_matches(wanted[name].lower(), like, 1, 0.75):
                problems.add(
                    f"{task.benchmark.folder / 'benchmark.yml'}: {task.id} is sliced by "
                    f"{wanted[name]!r}, but no item has that field. Did you mean "
                    f"{unused[meant]!r}? Use one spelling on both sides, or remove the slice."
                )
    return empty


def check_slices(board: Board, task: Task, faults: BoardFaults) -> None:
    """Reads the names of the truth's fields if it is at hand, and else what `score` has seen."""
    fields, truth = fields_in(task.items), board.truth_folder(task) / TRUTH_FILE
    for path in {truth, task.folder / TRUTH_FILE}:
        if path.is_file():
            fields |= fields_in(line for _, line in read_lines(path, Line, Problems()))
    if truth.is_file():
        for name in empty_slices(task, fields):
            problem = f"the slice {name!r} of {task.id} is empty, as no item has its field."
            faults.add(task.benchmark.folder / "benchmark.yml", problem, blocks=False)
        return
    results = read_results(board, task.id, next(iter(task.spec.tracks)))
    if results and not out_of_date(task, results):
        return
    levels = {str(row[1]) for row in (*results.cells, *results.withheld)} if results else ()
    for name in {level.partition("=")[0] for level in levels if level}:
        fields.add(task.spec.slices[name].field or name if name in task.spec.slices else name)
    with Problems() as problems, problems.collect("Unless the hidden truth has it (run `score`)"):
        empty_slices(task, fields, all_known=False)
