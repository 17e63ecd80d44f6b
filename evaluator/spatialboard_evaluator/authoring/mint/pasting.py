"""Takes an object out of one view, and puts it back as another view saw it."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from spatialboard_evaluator.authoring.mint.frames import Array
from spatialboard_evaluator.authoring.mint.visible_objects import VisibleObject

# A hole is filled at a resolution at which it has at most this many pixels, since the cost of a
# biharmonic fill grows faster than its area and the fill holds no detail anyway.
HOLE_PIXELS = 600


def filled_from_nearest(values: Array, holes: Array) -> Array:
    """The picture or map, with each pixel of a hole copied from the nearest pixel outside it."""
    nearest = ndimage.distance_transform_edt(holes, return_distances=False, return_indices=True)
    return np.asarray(values[tuple(nearest)])


def erased(pixels: Array, visible: VisibleObject, method: str) -> Array:
    """The picture with the object, and the fringe of its colour, filled in from around it."""
    fringe = max(2, min(pixels.shape[:2]) // 150)
    hole = np.zeros(pixels.shape[:2], bool)
    hole[visible.box] = visible.mask
    shrink = int(np.ceil((visible.mask.sum() / HOLE_PIXELS) ** 0.5))
    margin = fringe + 4 * shrink
    window = tuple(slice(max(0, s.start - margin), s.stop + margin) for s in visible.box)
    hole = ndimage.binary_dilation(hole[window], iterations=fringe)
    filled = filled_from_nearest(pixels[window], hole)
    if method == "biharmonic":
        small = np.asarray(Image.fromarray(filled).reduce(shrink)) / 255
        smooth = inpaint_biharmonic(small, hole[::shrink, ::shrink], channel_axis=-1)
        filled = _resized(np.rint(smooth.clip(0, 1) * 255).astype(np.uint8), hole.shape)
    result = pixels.copy()
    result[window][hole] = filled[hole]
    return result


def pasted(background: Array, place: VisibleObject, source: Array, cutout: VisibleObject) -> Array:
    """The cutout, scaled without distortion to the area of the place's box, and centred on it."""
    scale = (place.mask.size / cutout.mask.size) ** 0.5
    shape = tuple(max(1, round(length * scale)) for length in cutout.mask.shape)
    colours = _resized(source[cutout.box], shape)
    opacity = _resized(cutout.mask.astype(np.uint8) * 255, shape)
    top, left = (
        (s.start + s.stop - length) // 2 for s, length in zip(place.box, shape, strict=True)
    )
    image = Image.fromarray(background)
    image.paste(Image.fromarray(colours), (left, top), Image.fromarray(opacity))
    return np.asarray(image)


def likeness(first: VisibleObject, second: VisibleObject) -> float:
    """How much two outlines share, as intersection over union, once one is pasted on the other."""
    rows, columns = first.mask.shape
    canvas = np.zeros((3 * rows, 3 * columns), np.uint8)
    box = (slice(rows, 2 * rows), slice(columns, 2 * columns))
    whole = (slice(0, second.mask.shape[0]), slice(0, second.mask.shape[1]))
    white = np.full(second.mask.shape, 255, np.uint8)
    other = pasted(canvas, replace(first, box=box), white, replace(second, box=whole)) > 127
    shared = (other[box] & first.mask).sum()
    return float(shared / (other.sum() + first.mask.sum() - shared))


def _resized(pixels: Array, shape: tuple[int, ...]) -> Array:
    size = (shape[1], shape[0])
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
