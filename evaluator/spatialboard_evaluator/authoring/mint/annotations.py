"""A scene's two tables: where its markers are, and what its objects are like."""

from collections.abc import Sequence
from pathlib import Path, PurePath

import numpy as np

from spatialboard.errors import Problems, UserError, examples
from spatialboard.sheets import read_sheet
from spatialboard.text import one_line
from spatialboard_evaluator.authoring.mint.frames import Array, Frame

COORDINATES = ("x0", "y0", "x1", "y1")
# In the order in which English puts them before the noun.
ADJECTIVES = ("size", "color", "material")
SPELLINGS = {"color": ("color", "colour"), "shape": ("shape", "class", "category", "name")}


def read_markers(path: Path, frames: Sequence[Frame]) -> dict[Frame, Array]:
    """The two marked (x, y) pixels of each frame. A marker left blank is out of sight there."""
    sheet = read_sheet(path, ("frame", *COORDINATES), COORDINATES)
    sheet.require(*COORDINATES, *(("frame",) if len(frames) > 1 else ()))
    by_name = {frame_key(frame.name): frame for frame in frames}
    markers: dict[Frame, Array] = {}
    with Problems() as problems:
        for row in sheet.rows:
            if not (row["x0"] or row["y0"]) or not (row["x1"] or row["y1"]):
                continue
            with problems.collect():
                name = row["frame"]
                frame = by_name.get(frame_key(name)) or by_name.get(frame_key(PurePath(name).stem))
                frame = frames[0] if len(frames) == 1 else frame
                if frame is None:
                    raise UserError(
                        f"{sheet.where(row)}: the scene has no frame {name!r}. Its frames are "
                        f"{examples(f.name for f in frames)}."
                    )
                if frame in markers:
                    raise UserError(f"{sheet.where(row)}: frame {name!r} is listed twice.")
                pixels = np.array([sheet.number(row, column) for column in COORDINATES])
                markers[frame] = pixels.reshape(2, 2)
                if (pixels < -0.5).any() or (markers[frame] >= np.subtract(frame.size, 0.5)).any():
                    raise UserError(
                        f"{sheet.where(row)}: marks a pixel outside the {frame.size[0]}×"
                        f"{frame.size[1]} image. x is the column and y the row."
                    )
    return markers


def frame_key(name: str) -> str:
    """Without leading zeros, which spreadsheets drop: 000042 and 42 are one frame."""
    return str(int(name)) if name.isdecimal() else name.lower()


def read_objects(path: Path) -> dict[int, dict[str, str]]:
    """Each mask id's attributes, of size, color, material and shape."""
    spellings = {name: SPELLINGS.get(name, (name,)) for name in (*ADJECTIVES, "shape")}
    sheet = read_sheet(path, ("id", *(word for words in spellings.values() for word in words)))
    sheet.require("id")
    objects: dict[int, dict[str, str]] = {}
    with Problems() as problems:
        for row in sheet.rows:
            with problems.collect():
                number = sheet.number(row, "id")
                if number < 1 or not number.is_integer() or int(number) in objects:
                    raise UserError(
                        f"{sheet.where(row)}: id {row['id']!r} should be the object's number in "
                        "the masks, from 1 up, and be listed once."
                    )
                objects[int(number)] = {
                    name: one_line(values[0]).lower()
                    for name, words in spellings.items()
                    if (values := [row[word] for word in words if row[word]])
                }
    return objects
