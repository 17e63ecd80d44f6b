"""Which item each entry of a stack is for. Most video models sort their images by file name."""

from collections.abc import Sequence

from spatialboard.board.items import Item
from spatialboard.forms.options import Reading

IN_DOUBT = (
    "its order is in doubt, because the items' order is not that of their images' names. If the "
    "model read a folder of those images, and so sorted them by name, pass --order names. If it "
    "took them as `spatialboard items` lists them or lays them out, pass --order items."
)


def stack_order(items: Sequence[Item], unit: Sequence[int], reading: Reading) -> list[int] | None:
    """A group's or scene's positions in the order of its stack, or None if that is in doubt."""
    unnamed = not any(items[at].images for at in unit)
    if reading.order == "items" or (reading.order is None and (reading.numbered or unnamed)):
        return list(unit)
    by_name = sorted(unit, key=lambda at: (*items[at].images, items[at].id)[0].rpartition("/")[2])
    return by_name if reading.order == "names" or by_name == list(unit) else None
