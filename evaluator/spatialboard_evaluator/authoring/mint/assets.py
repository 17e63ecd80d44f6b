"""Encodes a task's files from pixels alone, so that none carries a capture's metadata."""

import hashlib
import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from spatialboard.forms.maps.measured_depth import NO_READING
from spatialboard_evaluator.authoring.mint.frames import Array, Frame
from spatialboard_evaluator.authoring.mint.recipe import Asset

MILLIMETRES = 1000
# KITTI's unit, for a prior that reaches farther than 16 bits of millimetres do.
COARSE = 256
LARGEST = NO_READING - 1


def jpeg(pixels: Array) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()


def picture(key: str, pixels: Callable[[], Array], view: int | None = None) -> Asset:
    return Asset("images", f"-{view}.jpg" if view else ".jpg", key, lambda: jpeg(pixels()))


def photograph(frame: Frame, view: int | None = None, flipped: bool = False) -> Asset:
    key = f"{frame.digest} {flipped}"
    return picture(key, lambda: turned(frame.colour) if flipped else frame.colour, view)


def turned(pixels: Array) -> Array:
    """Rotated by 180°, as a camera can be. A mirror image would show an impossible scene."""
    return np.ascontiguousarray(pixels[::-1, ::-1])


def true_depth(frame: Frame, view: int | None = None, without: Array | None = None) -> Asset:
    """In metres. `without` lists the flat positions of pixels that are not to be scored."""

    def make() -> bytes:
        depth, file = frame.depth.copy(), io.BytesIO()
        if without is not None:
            depth.flat[without] = 0
        np.save(file, depth)
        return file.getvalue()

    key = f"{frame.digest} {'depth' if without is None else 'depth less its prior'}"
    return Asset("depth", f"-{view}.npy" if view else ".npy", key, make)


def prior_scale(depth: Array) -> int:
    return MILLIMETRES if depth.max() * MILLIMETRES <= LARGEST else COARSE


def prior(frame: Frame, depth: Callable[[], Array], only: Array | None = None) -> Asset:
    """A 16-bit PNG in `prior_scale` units per metre: a whole map, or `only` some flat positions."""

    def make() -> bytes:
        metres, file = depth(), io.BytesIO()
        units = np.rint(metres * prior_scale(metres))
        stored = np.zeros(units.shape, np.uint16)
        kept = slice(None) if only is None else only
        stored.ravel()[kept] = np.where(units > LARGEST, 0, units).ravel()[kept]
        Image.fromarray(stored).save(file, "PNG", compress_level=1)
        return file.getvalue()

    ending = ".png" if only is None else f"-{len(only)}.png"
    which = "whole" if only is None else hashlib.sha256(only.tobytes()).hexdigest()
    return Asset("priors", ending, f"{frame.digest} prior {which}", make)
