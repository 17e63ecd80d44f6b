"""The pictures that show one item: its images, and what a kind draws of truth and prediction."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from spatialboard.board.items import Item
from spatialboard.forms.containers.zip_folders import open_file
from spatialboard.forms.faults import Fault

Colour = tuple[int, int, int]
# No picture is larger than this on either side.
LONGEST_SIDE = 1280


class ColourScale(NamedTuple):
    """Evenly spaced colours, and evenly spaced labels for them."""

    colours: Sequence[Colour]
    labels: Sequence[str]

    def paint(self, shares: NDArray[Any]) -> NDArray[np.uint8]:
        """The colours (..., 3) at shares from 0 to 1."""
        stops = np.linspace(0, 1, len(self.colours))
        channels = [np.interp(np.nan_to_num(shares), stops, c) for c in np.transpose(self.colours)]
        return np.stack(channels, axis=-1).astype(np.uint8)


class Picture(NamedTuple):
    caption: str
    image: Image.Image
    scale: ColourScale | None = None


# A kind's `pictures` takes the scorer, the predictions, an item's position and its photos.
Draw = Callable[[Any, Any, int, list[Picture]], list[Picture]]


def photos(item: Item, root: Path) -> list[Picture]:
    """Those of the item's images that are at hand, with its marked points on the first."""
    found = []
    for number, name in enumerate(item.images[:4]):
        try:
            with open_file(str(root / name)) as file, Image.open(file) as stored:
                image = stored.convert("RGB")
        except (Fault, OSError, ValueError, Image.DecompressionBombError):
            continue
        width = item.width or image.width
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        for label, point in enumerate(item.points or () if number == 0 else (), start=1):
            mark(image, (np.array(point) + 0.5) * image.width / width, str(label))
        found.append(Picture(f"Image {number + 1}" if len(item.images) > 1 else "Image", image))
    return found


def mark(image: Image.Image, point: Any, label: str, colour: str = "white") -> None:
    draw, radius, (x, y) = ImageDraw.Draw(image), max(5, min(image.size) // 60), point
    for reach, shade, width in ((radius + 1, "black", 4), (radius, colour, 2)):
        draw.ellipse((x - reach, y - reach, x + reach, y + reach), outline=shade, width=width)
    font = ImageFont.load_default(2.4 * radius)
    draw.text((x + 1.6 * radius, y), label, colour, font, "lm", stroke_width=2, stroke_fill="black")
