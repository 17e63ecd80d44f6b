"""What keeps a benchmark's open splits from giving its hidden truth away."""

from collections.abc import Iterable
from contextlib import suppress

from spatialboard.board.items import Item, Line
from spatialboard.board.tasks import Task
from spatialboard.errors import UserError, examples
from spatialboard.text import composed

# For each scene, a split that has it, in words.
Places = dict[str, str]


def refuse_shared_scenes(task: Task) -> None:
    """Items of a scene share their truth, so no scene may be both open and hidden, in any task."""
    tasks = task.benchmark.tasks | {task.name: task}
    if not any(each.spec.open_splits for each in tasks.values()):
        return
    own_open, own_hidden = _places([task])
    all_open, all_hidden = _places(tasks.values())
    shared = sorted(own_open.keys() & all_hidden.keys() | own_hidden.keys() & all_open.keys())
    if shared:
        scene = shared[0]
        raise UserError(
            f"{task.benchmark.folder / 'benchmark.yml'}: the scene {scene!r} is in the open split "
            f"{(all_open | own_open)[scene]} and in the hidden split "
            f"{(all_hidden | own_hidden)[scene]}, so the published truth would give hidden truth "
            "away. Keep each scene on one side, or give different scenes different names."
            + (f" The same holds for {examples(shared[1:])}." if shared[1:] else "")
        )


def _places(tasks: Iterable[Task]) -> tuple[Places, Places]:
    """Of the open scenes, and of the hidden ones."""
    sides: tuple[Places, Places] = {}, {}
    for task in tasks:
        items: tuple[Item, ...] = ()
        # A task whose items cannot be read has an error of its own, which stops no other task.
        with suppress(UserError):
            items = task.items
        for scene, split in dict.fromkeys((item.scene, item.split) for item in items):
            if scene is not None:
                side = sides[split in task.hidden_splits]
                side.setdefault(composed(scene), f"{split} of {task.id}")
    return sides


def names_a_part(line: Line) -> bool:
    """Any other `part`, such as an object's, is an attribute."""
    return str(line.attribute("part")).strip().lower() in ("live", "final")


def leaked_lines(ids: Iterable[str]) -> str:
    """Worded to follow the path of a public truth.jsonl."""
    return (
        f"is public, but has the truth of {examples(ids)}, which no open split has. Move those "
        "lines to the task's truth.jsonl in the private folder. If this file was ever pushed, "
        "that truth is public."
    )
