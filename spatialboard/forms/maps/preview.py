"""A picture of a few maps as they were understood, so that a flip or a crop is seen at once."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from spatialboard import atomic
from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard.errors import UserError
from spatialboard.forms.maps.predictions import Depth, Maps, Patches, WholeMap
from spatialboard.forms.maps.value_checks import values_at
from spatialboard.forms.request import ReadResult

_PANEL, _MARGIN, _CAPTION = 480, 12, 24
NEAR_TO_FAR = ((252, 240, 170), (245, 140, 60), (190, 55, 95), (85, 30, 125), (20, 15, 60))
_INVALID, _OUTSIDE = (0, 200, 200), (150, 150, 150)
_LEGEND = "Light is near and dark is far. Cyan is invalid; grey was cropped away."


def write_preview(
    path: Path, task: Task, result: ReadResult, inputs: str | os.PathLike[str] | None
) -> None:
    """Each map is drawn on its image's pixels, beside that image if it is at hand."""
    if not isinstance(result.predictions, Maps | Patches):
        raise UserError("--preview draws maps, and these predictions are none. Leave it out.")
    if path.suffix.lower() != ".png":
        raise UserError(f"{path}: the preview is a PNG image. End its name with .png.")
    rows = []
    for item in task.items:
        if frame := result.shown.get(item.id):
            image = Path(inputs or task.folder, item.images[0]) if item.images else None
            rows.append(_row(item, frame, result.predictions.quantity, image))
    width = max([_PANEL, *(row.width for row in rows)]) + 2 * _MARGIN
    sheet = Image.new("RGB", (width, sum(r.height + _MARGIN for r in rows) + 2 * _CAPTION), "white")
    top = _MARGIN
    for row in rows:
        sheet.paste(row, (_MARGIN, top))
        top += row.height + _MARGIN
    ImageDraw.Draw(sheet).text((_MARGIN, top), _LEGEND, "black", ImageFont.load_default(14))
    encoded = io.BytesIO()
    sheet.save(encoded, "PNG")
    atomic.write(path, encoded.getvalue())


def _row(item: Item, frame: WholeMap, quantity: Depth, image: Path | None) -> Image.Image:
    zoom = _PANEL / max(item.size)
    size = max(round(item.size[0] * zoom), 1), max(round(item.size[1] * zoom), 1)
    steps = [(np.arange(n) + 0.5) * side / n - 0.5 for n, side in zip(size, item.size, strict=True)]
    values, inside = values_at(frame, item, steps[0], steps[1][:, None], quantity)
    panels = [*_photograph(image, size), Image.fromarray(_colours(values, inside, quantity))]
    row = Image.new(
        "RGB", (len(panels) * (size[0] + _MARGIN) - _MARGIN, size[1] + _CAPTION), "white"
    )
    draw, font = ImageDraw.Draw(row), ImageFont.load_default(14)
    caption = item.id
    for number, (x, y) in enumerate(item.points or (), start=1):
        value = float(values_at(frame, item, np.array(x), np.array(y), quantity)[0])
        unit = " m" if quantity == "depth" else ""
        caption += f"    {number}: " + (f"{value:.4g}{unit}" if np.isfinite(value) else "invalid")
    draw.text((0, 2), caption, "black", font)
    for column, panel in enumerate(panels):
        left = column * (size[0] + _MARGIN)
        row.paste(panel, (left, _CAPTION))
        for number, (x, y) in enumerate(item.points or (), start=1):
            u, v = left + (x + 0.5) * zoom, _CAPTION + (y + 0.5) * zoom
            draw.ellipse((u - 7, v - 7, u + 7, v + 7), outline="black", width=4)
            draw.ellipse((u - 6, v - 6, u + 6, v + 6), outline="white", width=2)
            draw.text(
                (u + 10, v - 9), str(number), "white", font, stroke_width=2, stroke_fill="black"
            )
    return row


def _photograph(path: Path | None, size: tuple[int, int]) -> list[Image.Image]:
    if path is None:
        return []
    try:
        with Image.open(path) as image:
            return [image.convert("RGB").resize(size)]
    except (OSError, ValueError, Image.DecompressionBombError):
        return []


def _colours(values: NDArray[Any], inside: NDArray[Any], quantity: Depth) -> NDArray[np.uint8]:
    """By rank, so that a few far pixels do not flatten the rest."""
    valid = ~np.isnan(values)
    farness = -values if quantity == "relative-inverse-depth" else values
    ranks = np.searchsorted(np.sort(farness[valid]), farness) / max(valid.sum(), 1)
    stops = np.linspace(0, 1, len(NEAR_TO_FAR))
    colours = np.stack(
        [np.interp(ranks, stops, channel) for channel in np.transpose(NEAR_TO_FAR)], axis=-1
    )
    colours[~valid], colours[~inside] = _INVALID, _OUTSIDE
    return colours.astype(np.uint8)
