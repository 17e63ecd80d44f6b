"""Templates to Markdown pages, in which a stranger's text can only be text."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from spatialboard.errors import UserError
from spatialboard.kinds.registry import find_kind
from spatialboard.kinds.task_metrics import kind_of
from spatialboard.results import formats
from spatialboard.results.leaderboard import Table
from spatialboard.results.states import BoardState
from spatialboard.text import one_line, printable
from spatialboard_generator import addresses, wording
from spatialboard_generator.site import Site

# A path from the site's root, and its content.
File = tuple[str, str | bytes]

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
DOWNLOADS = {"csv": formats.to_csv, "json": formats.to_json, "tex": formats.to_latex}


def _as_text(value: Any) -> Any:
    """Markdown finds a code fence even inside HTML, so no value may start a line."""
    if type(value) is not str or value.isprintable():
        return value
    return Markup(escape(printable(value.replace("\r\n", "\n"))).replace("\n", "&#10;"))


class Renderer:
    """Each page is one block of HTML, which Markdown passes through without reading it."""

    def __init__(self, site: Site, templates: Path) -> None:
        self.environment = Environment(
            loader=FileSystemLoader(templates, encoding="utf-8-sig"),
            autoescape=True,
            finalize=_as_text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        kinds = {task.spec.kind: find_kind(task.spec.kind) for task in site.board.tasks.values()}
        self.environment.globals.update(
            site=site, at=addresses, say=wording, formats=formats, kinds=kinds, kind_of=kind_of
        )

    def page(
        self, address: str, template: str, title: str, *, sidebar: bool = False, **context: Any
    ) -> File:
        try:
            body = self.environment.get_template(template).render(
                root="../" * address.count("/"), title=title, **context
            )
        except TemplateError as error:
            name, line = getattr(error, "name", None) or template, getattr(error, "lineno", None)
            where = f"site_src/templates/{name}" + (f", line {line}" if line else "")
            raise UserError(f"{where}: {error.message}. Fix it, or delete it.") from None
        # The theme does not escape a title.
        front = {"title": escape(one_line(title)), "hide": ["toc", *["navigation"] * (not sidebar)]}
        return (
            f"{address}index.md",
            f"---\n{yaml.dump(front, Dumper=_DUMPER)}---\n\n{body.strip()}\n",
        )


def json_file(path: str, content: Any) -> File:
    return path, json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def download_files(stem: str, tables: Sequence[Table], state: BoardState) -> Iterator[File]:
    """What `spatialboard table` prints, but that CSV has the state as a last column."""
    return ((f"{stem}.{suffix}", write(tables, state)) for suffix, write in DOWNLOADS.items())
