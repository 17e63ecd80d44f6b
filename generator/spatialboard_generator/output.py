"""Puts a finished build in its folder, deleting only files that an earlier build wrote."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.errors import UserError, examples
from spatialboard_generator.drafts import draft_folder

# Lists what a build wrote, one path per line. Any other file, such as .git, is a user's.
MANIFEST = ".spatialboard-site"
_BOARD_FOLDERS = ("benchmarks", "submissions", "results", "site_src", ".git")


@contextmanager
def replacing_folder(out: Path, board: Board) -> Iterator[tuple[Path, Path]]:
    """Two empty folders: one whose files move into `out` if the block ends cleanly, and a spare."""
    target = out.resolve()
    _check_target(out, target, board)
    nearest = next(folder for folder in target.parents if folder.exists())
    beside = nearest if os.access(nearest, os.W_OK) else Path(gettempdir())
    with draft_folder(beside, target.name) as folder:
        draft, spare = folder / "draft", folder / "spare"
        draft.mkdir()
        spare.mkdir()
        yield draft, spare
        _move_in(draft, target)


def _check_target(out: Path, target: Path, board: Board) -> None:
    for folder in (board.private, *(board.root / name for name in _BOARD_FOLDERS)):
        if target.is_relative_to(folder.resolve()):
            raise UserError(f"{out}: lies in the board's {folder.name}/. Pass another --out.")
    if target.exists() and not target.is_dir():
        raise UserError(f"{out}: is a file. Pass a new or empty folder as --out.")
    if target.exists() and not (target / MANIFEST).is_file() and any(target.iterdir()):
        raise UserError(
            f"{out}: holds files, and is not a site that `build` made, so it was left alone. "
            "Pass a new or empty folder as --out."
        )


def _files(folder: Path) -> set[str]:
    start = len(str(folder)) + 1
    return {
        f"{parent}/{name}"[start:].replace(os.sep, "/")
        for parent, _, names in os.walk(folder)
        for name in names
    }


def _move_in(draft: Path, target: Path) -> None:
    manifest = target / MANIFEST
    listed = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
    present, new = _files(target), _files(draft)
    if foreign := sorted((present - listed) & new):
        raise UserError(
            f"{target}: {examples(foreign)} was not written by `build`, which now has a file of "
            "that name. Move it away, and build again."
        )
    # Both builds' files are listed until the move is over, so a killed run orphans none.
    atomic.write(manifest, "\n".join(sorted(listed | new)) + "\n")
    for name in (present & listed) - new:
        (target / name).unlink()
        for folder in (target / name).parents:
            if folder == target or any(folder.iterdir()):
                break
            folder.rmdir()
    _merge(draft, target)
    atomic.write(manifest, "\n".join(sorted(new)) + "\n")


def _merge(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        if path.is_dir() and (target / path.name).is_dir():
            _merge(path, target / path.name)
        else:
            shutil.move(path, target / path.name)
