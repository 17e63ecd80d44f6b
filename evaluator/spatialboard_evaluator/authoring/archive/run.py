"""Writes the zips, whose bytes depend on nothing but their files' names and content."""

import re
import shlex
import shutil
import stat
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from spatialboard import atomic, limits
from spatialboard.board.benchmarks import Download
from spatialboard.board.folder import Board
from spatialboard.board.git import Git, add_ignore_patterns
from spatialboard.board.tasks import Task
from spatialboard.downloading.progress import Progress
from spatialboard.downloading.unpacking import ignore_patterns
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import file_sha256
from spatialboard.text import byte_size, count
from spatialboard_evaluator.authoring.archive.listing import with_entries
from spatialboard_evaluator.authoring.archive.public_files import public_files

FOLDER = ".archives"
RELEASE = "inputs"
# GitHub takes a release asset of under 2 GiB.
PART_BYTES = 2000 * limits.MIB
# What a zip adds for each file, beside its name twice.
_HEADER_BYTES = 200


@dataclass(frozen=True)
class Archived:
    files: list[Path]
    notes: list[str]


def archive_inputs(
    board: Board, task: Task, *, url: str | None, inputs: Path | None, licence: str | None
) -> Archived:
    def is_earlier(entry: Download) -> bool:
        return entry.archived and entry.tasks == (task.name,)

    earlier = next(filter(is_earlier, task.downloads), None)
    address = _address(board, task, url, earlier)
    files = public_files(board, task, inputs or task.folder)
    is_one_file = Download(url=address).is_file
    atomic.write(board.root / FOLDER / ".gitignore", "*\n")
    paths, entries = [], []
    for part in [files] if is_one_file else _parts(files):
        path, checksum = _write_zip(board.root / FOLDER, task, part)
        paths.append(path)
        entries.append(
            Download(
                url=address if is_one_file else f"{address}/{path.name}",
                description=earlier.description if earlier else "",
                licence=licence or (earlier.licence if earlier else ""),
                sha256=checksum,
                size=path.stat().st_size,
                tasks=(task.name,),
                archived=True,
            )
        )
    definition = task.benchmark.folder / "benchmark.yml"
    atomic.write(definition, with_entries(definition, is_earlier, entries))
    size = byte_size(sum(path.stat().st_size for path in paths))
    notes = [f"Archived {count(len(files), 'file')} ({size}), and listed them in {definition}."]
    if _ignore_inputs(board, task, files):
        notes.append(".gitignore now lists the input files, so git will not take them as well.")
    return Archived(paths, [*notes, *_how_to_upload(address, paths, entries)])


def _address(board: Board, task: Task, url: str | None, earlier: Download | None) -> str:
    """Of the zip, or of the folder that will hold it. By default, where the last one went."""
    if url is None and earlier:
        own = re.search(rf"/{re.escape(_stem(task))}\.[0-9a-f]{{8}}\.zip$", earlier.url)
        return earlier.url[: own.start()] if own else earlier.url
    if url is None and (board.config.repository or "").startswith("https://github.com/"):
        return f"{board.config.repository}/releases/download/{RELEASE}"
    if url is None or not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
        raise UserError(
            "Pass --url with the https address at which you will publish the archive: that of a "
            "folder, or of a .zip. A board whose `repository` is on GitHub needs none."
        )
    return url.rstrip("/")


def _stem(task: Task) -> str:
    return f"{task.benchmark.name}.{task.name}"


def _parts(files: Mapping[str, Path]) -> Iterator[dict[str, Path]]:
    """Each becomes a whole zip of its own."""
    part: dict[str, Path] = {}
    filled = 0
    for name, path in files.items():
        size = path.stat().st_size + 2 * len(name.encode()) + _HEADER_BYTES
        if part and filled + size > PART_BYTES:
            yield part
            part, filled = {}, 0
        part[name], filled = path, filled + size
    yield part


def _write_zip(folder: Path, task: Task, files: Mapping[str, Path]) -> tuple[Path, str]:
    """Named for its checksum, so that a new version never takes an older one's address."""
    draft, total = folder / f"{_stem(task)}.zip", sum(p.stat().st_size for p in files.values())
    with (
        atomic.replacing(draft) as file,
        zipfile.ZipFile(file, "w") as archive,
        Progress("Archiving", total) as progress,
    ):
        for name, path in files.items():
            # No date, which would tell the order of capture. No compression, which gains little
            # on images, and whose bytes differ between versions of zlib.
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            info.file_size = path.stat().st_size
            with path.open("rb") as source, archive.open(info, "w") as target:
                shutil.copyfileobj(source, target, limits.MIB)
            progress.advance(info.file_size)
    checksum = file_sha256(draft)
    return draft.replace(draft.with_suffix(f".{checksum[:8]}.zip")), checksum


def _ignore_inputs(board: Board, task: Task, files: Mapping[str, Path]) -> bool:
    """Not if git has them already. Open truth must stay in git, where `score --push` reads it."""
    inputs = {name for name in task.input_files if (task.folder / name).exists()}
    tracked = set((Git(task.folder).ask("ls-files", "-z") or "").split("\0"))
    prefix = task.folder.relative_to(board.root).as_posix() + "/"
    staying = {name.partition("/")[0] for name in tracked | files.keys() - set(task.input_files)}
    names = [name for name in inputs if name.partition("/")[0] not in staying]
    suffixes = tuple(f"*{Path(name).suffix}" for name in files.keys() & staying)
    patterns = [each for each in ignore_patterns(prefix, names) if not each.endswith(suffixes)]
    return add_ignore_patterns(board.root / ".gitignore", patterns)


def _how_to_upload(address: str, paths: list[Path], entries: list[Download]) -> list[str]:
    release = re.fullmatch(r"https://github\.com/([^/]+/[^/]+)/releases/download/([^/]+)", address)
    if not release:
        steps = [f"  {path} → {entry.url}" for path, entry in zip(paths, entries, strict=True)]
    else:
        where, names = shlex.join([release[2], "--repo", release[1]]), shlex.join(map(str, paths))
        steps = [
            f'  gh release create {where} --notes "Input files"   # once, after the first push',
            f"  gh release upload {where} {names}",
        ]
    return ["Nothing is uploaded yet, and `download` needs that:", *steps]
