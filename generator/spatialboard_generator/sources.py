"""site_src/: the shipped templates, assets and pages, with a board's own laid over them."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from spatialboard import shipped
from spatialboard.board.folder import Board
from spatialboard.errors import Problems, UserError
from spatialboard.text import open_text

SOURCES = "site_src"


def refuse_link(path: Path) -> None:
    if path.is_symlink():
        raise UserError(
            f"{path}: is a symbolic link, and the site would publish whatever it points to. "
            "Put the file itself there."
        )


def merge_sources(board: Board, project: Path) -> Path:
    merged = project / SOURCES
    with Problems() as problems:
        # Only the board's links are suspect: some installers link a package's files.
        own = list(_walk(board.root / SOURCES))
        for path in own:
            with problems.collect():
                refuse_link(path)
                if path.suffix in (".md", ".html") and path.is_file():
                    with open_text(path) as file:
                        file.read()
    for root, paths in ((shipped.ROOT, _walk(shipped.ROOT / SOURCES)), (board.root, own)):
        for path in paths:
            if path.is_file():
                _copy(path, project / path.relative_to(root))
    return merged


def _walk(path: Path) -> Iterator[Path]:
    yield path
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _walk(child)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def copy_assets(sources: Path, docs: Path) -> None:
    shutil.copytree(sources / "assets", docs / "assets", dirs_exist_ok=True)
    plotly = find_spec("plotly")
    assert plotly and plotly.origin
    bundle = Path(plotly.origin).parent / "package_data" / "plotly.min.js"
    _copy(bundle, docs / "assets" / bundle.name)


def copy_pages(sources: Path, docs: Path) -> list[str]:
    """Copies the hand-written pages, and names those that need a place in the navigation.

    One with the address of a generated page replaces it. An empty one is left out.
    """
    added = []
    for path in _walk(sources / "pages"):
        if not path.is_file() or (path.suffix == ".md" and not path.read_bytes().strip()):
            continue
        name = path.relative_to(sources / "pages")
        if path.suffix == ".md" and not (docs / name).exists():
            if (generated := docs / name.with_suffix("") / "index.md").exists():
                name = generated.relative_to(docs)
            else:
                added.append(name.as_posix())
        _copy(path, docs / name)
    return added
