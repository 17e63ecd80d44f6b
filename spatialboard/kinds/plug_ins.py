"""Kinds and metrics from installed packages. No file of a board can bring in code."""

import ast
import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spatialboard.errors import UserError
from spatialboard.kinds.kind import Kind
from spatialboard.metrics.metric import Metric

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

KINDS, METRICS = "spatialboard.kinds", "spatialboard.metrics"
HOW_TO_INSTALL = (
    " If a plug-in has it, install that. A board lists its own in .github/requirements.txt."
)


@cache
def entries(group: str) -> "list[EntryPoint]":
    # Most commands need no plug-in, and this import is slow.
    from importlib.metadata import entry_points

    return list(entry_points(group=group))


def kind(name: str) -> Kind | None:
    named = [entry for entry in entries(KINDS) if entry.name == name]
    if len(named) > 1:
        raise UserError(
            f"{named[0].value} and {named[1].value} are both the kind {name!r}. Keep one."
        )
    found = _load(named[0]) if named else None
    if named and not (isinstance(found, Kind) and found.name == name):
        raise UserError(
            f"The plug-in {named[0].value} should be a spatialboard.Kind named {name!r}."
        )
    return found


@cache
def metrics(kind: str) -> "dict[Metric, EntryPoint]":
    """The installed metrics for a kind, each with where it came from."""
    found: dict[Metric, EntryPoint] = {}
    for entry in (entry for entry in entries(METRICS) if entry.name == kind):
        listed = _load(entry)
        if not isinstance(listed, Sequence) or not all(map(_is_usable, listed)):
            raise UserError(
                f"The plug-in {entry.value} should be a sequence of spatialboard.Metric, each with "
                "a formula and a name of lower-case letters, digits and '_'."
            )
        found |= dict.fromkeys(listed, entry)
    return found


def _is_usable(metric: object) -> bool:
    return (
        isinstance(metric, Metric)
        and not metric.derived
        and re.fullmatch(r"[a-z][a-z0-9_]*", metric.name) is not None
    )


def _load(entry: "EntryPoint") -> Any:
    try:
        loaded = entry.load()
        # At once, so that a process which outlives an upgrade keeps the digest of what it runs.
        code_digest(entry)
        return loaded
    except Exception as error:  # Importing a package can raise anything.
        raise UserError(
            f"The plug-in {entry.value} cannot be loaded ({type(error).__name__}: {error}). "
            "Mend it, or uninstall it."
        ) from error


@cache
def code_digest(entry: "EntryPoint") -> str:
    """Changes with the code of the entry's whole package, but not with comments or layout."""
    package = import_module(entry.module.partition(".")[0])
    folders = getattr(package, "__path__", ())
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    trees = (ast.parse(file.read_bytes()) for file in files or [Path(package.__file__ or "")])
    return hashlib.sha256(repr([list(_words(tree)) for tree in trees]).encode()).hexdigest()


def _words(node: object) -> Iterator[object]:
    """A syntax tree without its docstrings. Unlike `ast.dump`, every Python gives the same."""
    match node:
        case ast.Expr(ast.Constant(str())):
            pass
        case ast.AST():
            fields = {name: list(_words(value)) for name, value in ast.iter_fields(node)}
            yield type(node).__name__, {name: words for name, words in fields.items() if words}
        case list():
            yield from (word for entry in node for word in _words(entry))
        case _ if node is not None:
            yield node
