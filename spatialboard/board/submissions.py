"""submissions/ID/: a method's description and the bundles that it has entered."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from spatialboard import limits
from spatialboard.board.benchmarks import DEFAULT_TRACK
from spatialboard.board.folder import Board
from spatialboard.board.records import (
    FORMAT,
    Format,
    Handle,
    Record,
    Sha256,
    read_yaml,
    reserved_fault,
)
from spatialboard.errors import UserError
from spatialboard.text import one_line

DESCRIPTION = "submission.yml"
BUNDLE_SUFFIX = ".sealed"
METHOD_ID = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,78}[A-Za-z0-9])?")

Label = Annotated[str, AfterValidator(one_line), Field(min_length=1, max_length=200)]
Prose = Annotated[str, Field(max_length=limits.SUBMISSION_YML_BYTES)]


class RemoteBundle(Record):
    """A bundle too large for git."""

    task: str
    track: str = DEFAULT_TRACK
    url: str
    sha256: Sha256


class Details(Record):
    """What the tables and the site say about a method. All of it is a stranger's text."""

    name: Label
    description: Prose = ""
    links: dict[Label, str] = Field(default_factory=dict)
    family: Label | None = None
    architecture: Label | None = None
    parameters: Label | None = None
    open_weights: bool | None = None
    training_data: Prose = ""
    model_version: Label | None = None
    prompt: Prose = ""
    settings: dict[Label, Label] = Field(default_factory=dict)

    @field_validator("links", mode="before")
    @classmethod
    def _bare_links(cls, value: Any) -> Any:
        links = [value] if isinstance(value, str) else value
        return {str(link)[:200]: link for link in links} if isinstance(links, list) else links

    @field_validator("training_data", mode="before")
    @classmethod
    def _listed_datasets(cls, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value


class Submission(Details):
    format: Format = FORMAT
    owner: Handle
    # Marks it as its owner's entry for a final ranking.
    final: bool = False
    bundles: tuple[RemoteBundle, ...] = ()

    @field_validator("bundles")
    @classmethod
    def _one_a_track(cls, bundles: tuple[RemoteBundle, ...]) -> tuple[RemoteBundle, ...]:
        if len({(bundle.task, bundle.track) for bundle in bundles}) != len(bundles):
            raise ValueError("a task and track is listed twice. Keep one")
        return bundles


@dataclass(frozen=True)
class Entry:
    """A bundle that a method has entered for a task and track, as a file or by URL."""

    method: str
    task: str
    track: str
    source: Path | RemoteBundle


@dataclass(frozen=True)
class Method:
    """A folder of submissions/. `submission` is None if it is faulty, and `problems` says why."""

    id: str
    folder: Path
    submission: Submission | None
    problems: tuple[str, ...]
    entries: tuple[Entry, ...]


def check_method_id(method: str) -> str:
    if not METHOD_ID.fullmatch(method):
        raise UserError(
            f"The method id {method!r} should be at most 80 letters, digits, '.', '-' and '_', "
            "starting and ending with a letter or digit. Free text goes in submission.yml's name."
        )
    if fault := reserved_fault(method):
        raise UserError(fault)
    return method


def bundle_name(task: str, track: str) -> str:
    return f"{task.replace('/', '.')}.{track}{BUNDLE_SUFFIX}"


def read_submission(folder: Path) -> Submission:
    path = folder / DESCRIPTION
    if path.is_symlink():
        raise UserError(f"{path}: is a symbolic link. Commit the file itself.")
    if not path.is_file():
        raise UserError(f"{path}: is missing. `spatialboard pack` writes it.")
    return read_yaml(path, Submission, limits.SUBMISSION_YML_BYTES)


def read_methods(board: Board, only: Collection[str] | None = None) -> dict[str, Method]:
    """Every method, faulty ones too. Links and misnamed folders are not methods."""
    folders = sorted(board.submissions.iterdir()) if board.submissions.is_dir() else []
    folders = [folder for folder in folders if only is None or folder.name in only]
    return {
        folder.name: _read_method(folder)
        for folder in folders
        if METHOD_ID.fullmatch(folder.name) and not folder.is_symlink() and folder.is_dir()
    }


def _read_method(folder: Path) -> Method:
    entries = {(entry.task, entry.track): entry for entry in _files(folder)}
    try:
        submission = read_submission(folder)
        for remote in submission.bundles:
            if (remote.task, remote.track) in entries:
                raise UserError(
                    f"{folder}: has {remote.task} ({remote.track}) both as a file and under "
                    f"`bundles` in {DESCRIPTION}. Keep one."
                )
            entries[remote.task, remote.track] = Entry(
                folder.name, remote.task, remote.track, remote
            )
    except UserError as error:
        return Method(folder.name, folder, None, error.problems, tuple(entries.values()))
    return Method(folder.name, folder, submission, (), tuple(entries.values()))


def _files(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.iterdir()):
        parts = path.name.split(".")
        if len(parts) == 4 and path.suffix == BUNDLE_SUFFIX:
            yield Entry(folder.name, f"{parts[0]}/{parts[1]}", parts[2], path)
