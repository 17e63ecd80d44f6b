"""Which item a row of lmms-eval's log is. It numbers its dataset's rows, and drops their ids."""

from collections.abc import Sequence
from typing import Any

from spatialboard.errors import UserError
from spatialboard.forms.answers.cells import leaves
from spatialboard.forms.item_names import Names, units

# The paths of a row's images, and its prompt.
IMAGES, PROMPT = "input_media", "input"


def ids_of_rows(
    where: str, rows: Sequence[dict[str, Any]], column: str, names: Names, *, numbered: bool
) -> list[str]:
    """By each row's images and question, or else by the order that `items` lists, if it is sure."""
    items = names.task.items
    listed = [position for unit in units(items, names.ids.values()) for position in unit]
    by_number = {str(number): position for number, position in enumerate(listed)}
    numbers = [str(row.get(column)) for row in rows]
    if "0" not in numbers and set(numbers) == names.ids.keys():
        return numbers  # No count from 0: somebody has put the ids there.
    if numbered and set(numbers) != by_number.keys():
        raise UserError(
            f"{where}: has {len(set(numbers)):,} rows, and --numbered needs one for each of the "
            f"{len(listed):,} items, from 0 on. Pass the log of one split as SPLIT=PATH."
        )
    # Where the ids themselves count the items from 0, both readings of a number agree.
    in_order = numbered or all(at in names.fitting(number) for number, at in by_number.items())
    shown = [_shown(row, names) for row in rows]
    pairs = list(zip(shown, map(by_number.get, numbers), strict=True))
    if in_order and all(at in fitting for fitting, at in pairs if fitting):
        return [n if n not in by_number else items[by_number[n]].id for n in numbers]
    if all(len(fitting) == 1 for fitting in shown):
        return [items[fitting[0]].id for fitting in shown]
    if in_order or not all(at in fitting for fitting, at in pairs if fitting):
        fix = "The rows are not in the order that `spatialboard items` lists. Add"
    else:
        fix = (
            "If the dataset had the order that `spatialboard items` lists, pass --numbered. Or add"
        )
    raise UserError(
        f"{where}: {column} is a row number, not an id, and {IMAGES} does not tell every row's "
        f"item. {fix} each row's id to the log, and name that field with --id-column."
    )


def _shown(row: dict[str, Any], names: Names) -> list[int]:
    """The items that have the row's images and, among several, its question."""
    paths = [path for path in leaves(row.get(IMAGES)) if isinstance(path, str)]
    owners = [set(found) for path in paths if (found := names.showing(path))]
    fitting = sorted(set.intersection(*owners)) if owners else []
    items, prompt = names.task.items, str(row.get(PROMPT))
    asked = [at for at in fitting if (items[at].question or "") in prompt]
    return asked or fitting
