"""Lays a task's images out for a model that reads a folder and sorts it by name."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spatialboard.errors import UserError
from spatialboard.packing.inputs import Group


def lay_out(groups: Sequence[Group], folder: Path) -> None:
    """Copies each group's or scene's images to FOLDER/NAME/000000.jpg and so on."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(
            f"{folder}: is not empty, and a model would read all of it. Name a new one."
        )
    uses, copies = Counter(group.name for group in groups), {}
    for group in groups:
        if uses[group.name] > 1:
            raise UserError(f"{group.name!r} is in several splits. Lay out each with --split.")
        if not (folder / group.name).resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{group.name!r} cannot name a folder. Tell the board's maintainers.")
        for number, item in enumerate(group):
            if len(item.images) != 1 or not (item.group or item.scene):
                raise UserError(
                    f"Item {item.id!r} is not one image of a scene or group. Leave out --folders."
                )
            if not item.image.is_file():
                raise UserError(
                    f"{item.image} is not here. Run `spatialboard download`, or pass --inputs DIR."
                )
            copies[folder / group.name / f"{number:06}{item.image.suffix}"] = item.image
    for copy, image in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(image, copy)
