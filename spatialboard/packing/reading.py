"""Reads a researcher's files in whichever form the task takes."""

from collections.abc import Sequence

from spatialboard.errors import UserError
from spatialboard.forms.answers.tables import REPLY_FILE, TABLE_SUFFIXES, read_answers
from spatialboard.forms.containers.opening import OPENERS
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.maps.reading import read_maps
from spatialboard.forms.matches.reading import read_matches
from spatialboard.forms.request import ReadResult, Request, Source


def read_predictions(request: Request, sources: Sequence[Source]) -> ReadResult:
    task, reading, kind = request.task, request.reading, request.task.spec.kind
    refuse_map_options(request)
    if kind == "matching":
        return read_matches(request, sources)
    tables = [source.path for source in sources if source.path.suffix.lower() in TABLE_SUFFIXES]
    if tables and kind in ("distance", "dense"):
        raise UserError(f"{tables[0]}: is a table, and {task.id} takes maps. Pass their folder.")
    if tables and reading.for_maps:
        raise UserError(f"{tables[0]}: holds answers. Leave out {', '.join(reading.for_maps)}.")
    if kind == "choice" or (
        kind == "depth-order" and not reading.for_maps and not any(map(_holds_maps, sources))
    ):
        return read_answers(request, sources)
    return read_maps(request, sources)


def refuse_map_options(request: Request) -> None:
    takes = {"choice": "answers", "matching": "matches"}.get(request.task.spec.kind)
    if takes and (flags := request.reading.for_maps):
        raise UserError(f"{request.task.id} takes {takes}, not maps. Leave out {', '.join(flags)}.")
    if takes == "matches" and request.reading.answer_column:
        raise UserError(f"{request.task.id} takes matches, not answers. Leave out --answer-column.")


def _holds_maps(source: Source) -> bool:
    files = files_in(source.path) if source.path.is_dir() else [source.path.name]
    if any(file.endswith(REPLY_FILE) for file in files):
        return False
    return any(file.rpartition(".")[2].lower() in OPENERS for file in files)
