"""The guide to submitting, in this board's own commands, and the page of metrics."""

from collections.abc import Iterator
from typing import NamedTuple

from spatialboard import limits
from spatialboard.board.submissions import bundle_name
from spatialboard.board.tasks import Task
from spatialboard.metrics.catalogue import KINDS, Kind
from spatialboard.metrics.metric import RANK, RELATIVE
from spatialboard.predictions import FORMS
from spatialboard_generator import addresses
from spatialboard_generator.render import File, Renderer
from spatialboard_generator.site import Site

_SOURCES = {"answers": "answers.csv", "matches": "matches.csv"}


class Instructions(NamedTuple):
    task: Task
    track: str
    form: str
    # What follows the command's name.
    items: str
    pack: str
    bundle: str


def guide_files(site: Site, renderer: Renderer) -> Iterator[File]:
    tasks = list(site.board.tasks.values())
    yield renderer.page(
        "submit/",
        "submit.html",
        "Submit",
        recipes=[_recipe(task, t) for task in tasks if task.items for t in task.spec.tracks],
        closed=[task for task in tasks if not task.items],
        repository=addresses.web_link(site.board.config.repository),
        # spatialboard's own repository is a board too, and installs itself.
        is_source=(site.board.root / "spatialboard" / "__init__.py").exists(),
        most_mib=limits.BUNDLE_IN_GIT_BYTES // limits.MIB,
    )
    kinds: dict[Kind, list[str]] = {}
    for name, kind in KINDS.items():
        kinds.setdefault(kind, []).append(name)
    yield renderer.page(
        "metrics/",
        "metrics.html",
        "Metrics",
        sidebar=True,
        by_kind=[
            (k, names, [t for t in tasks if t.spec.kind in names]) for k, names in kinds.items()
        ],
        shared=(RANK, RELATIVE),
    )


def _recipe(task: Task, track: str) -> Instructions:
    form = FORMS[task.spec.kind][0]
    on_track = f" --track {track}" if len(task.spec.tracks) > 1 else ""
    source = _SOURCES.get(form, "predictions/ --quantity depth")
    pack = f"{source} --task {task.id}{on_track}"
    return Instructions(task, track, form, task.id + on_track, pack, bundle_name(task.id, track))
