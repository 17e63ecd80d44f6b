"""What a baseline may look at: an item's own fields, and the files that they name."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from spatialboard.board.items import Item
from spatialboard.board.tasks import Task
from spatialboard_evaluator.authoring.demo.solids import Array

# A pixel belongs to an object, and not to the grey room, if its saturation is above this.
VIVID = 0.45


@lru_cache(maxsize=16)
def _picture(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


def grey(task: Task, item: Item, view: int = 0) -> Array:
    return np.asarray(_picture(task.folder / item.images[view]).convert("L"), np.float32) / 255


def hues(path: Path, shrink: int = 1) -> Array:
    """Each vivid pixel's hue, from 0 to 1; NaN elsewhere."""
    image = _picture(path).reduce(shrink)
    hue, saturation, _ = np.asarray(image.convert("HSV"), np.float32).transpose(2, 0, 1) / 255
    return np.where(saturation > VIVID, hue, np.nan)


def prior_file(task: Task, item: Item, points: int | None = None) -> tuple[Path, float]:
    """The whole prior, or the sparse one with this many points, and its units per metre."""
    name = item.attribute("sparse_priors")[str(points)] if points else item.prior
    assert name
    return task.folder / name, item.attribute("prior_scale")
