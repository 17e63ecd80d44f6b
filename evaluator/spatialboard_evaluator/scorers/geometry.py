"""Pinhole geometry on batched arrays. Pixels are (x, y) with centres at integers."""

from math import inf, nan, pi

from spatialboard.arrays import Array, namespace
from spatialboard.forms.maps.predictions import Sampling, on_map


def rays_through(pixels: Array, intrinsics: Array) -> Array:
    """x ÷ z and y ÷ z (..., 2) along the rays through pixels (..., 2), for fx, fy, cx, cy."""
    return (pixels - intrinsics[..., 2:]) / intrinsics[..., :2]


def along(rays: Array, depth: Array) -> Array:
    """Camera-frame points (..., 3) at z-depths (...) along rays (..., 2)."""
    return namespace(rays).concat([rays * depth[..., None], depth[..., None]], axis=-1)


def back_project(pixels: Array, depth: Array, intrinsics: Array) -> Array:
    """Camera-frame points (..., 3) for pixels (..., 2) and their z-depths (...)."""
    return along(rays_through(pixels, intrinsics), depth)


def project(points: Array, intrinsics: Array) -> Array:
    """Pixels (..., 2) of camera-frame points (..., 3); NaN for those behind the camera."""
    z = namespace(points).where(points[..., 2:] > 0, points[..., 2:], nan)
    return points[..., :2] / z * intrinsics[..., :2] + intrinsics[..., 2:]


def length(vectors: Array) -> Array:
    return namespace(vectors).sqrt((vectors * vectors).sum(-1))


def is_camera(intrinsics: Array) -> Array:
    return (abs(intrinsics) < inf).all(-1) & (intrinsics[..., :2] > 0).all(-1)


def is_depth(values: Array) -> Array:
    return (values > 0) & (values < inf)


def fov_error(predicted: Array, true: Array, width: Array) -> Array:
    """Error of the horizontal field of view in degrees. Where there is no camera, all of it."""
    xp = namespace(true)
    own, actual = (2 * xp.atan(width / (2 * k[..., 0])) * (180 / pi) for k in (predicted, true))
    return abs(xp.where(is_camera(predicted), own, 0) - actual)


def keep_valid(values: Array, *, metric: bool = True) -> Array:
    """NaN in place of every invalid value. Zero and below are valid in a relative map."""
    xp = namespace(values)
    return xp.where(is_depth(values) if metric else xp.isfinite(values), values, nan)


def patch_offsets(pixels: Array, sizes: Array, grids: Array) -> Array:
    """How far (items, 2, 2) each marked pixel lies from the centre of its patch, in map pixels."""
    exact = on_map(pixels, sizes[:, None], grids[:, None, 2:4], grids[:, None, 4:])
    return exact - namespace(exact).floor(exact + 0.5)


def sample_patches(patches: Array, offsets: Array, sampling: Sampling) -> Array:
    """One value (...) from each 3×3 patch (..., 3, 3). NaN neighbours are left out."""
    if sampling == "nearest":
        return patches[..., 1, 1]
    xp = namespace(patches)
    valid = xp.isfinite(patches)
    if sampling == "median":
        ordered = xp.sort(xp.reshape(patches, (*patches.shape[:-2], 9)), axis=-1)
        last = (valid.sum((-2, -1)) - 1).clip(0, None)
        middle = xp.stack([last, last + 1], axis=-1) // 2
        return xp.take_along_axis(ordered, middle, axis=-1).sum(-1) / 2
    shares = (1 - abs(xp.stack([offsets + 1, offsets, offsets - 1], axis=-1))).clip(0, None)
    weights = shares[..., 1, :, None] * shares[..., 0, None, :] * valid
    return (weights * xp.where(valid, patches, 0)).sum((-2, -1)) / weights.sum((-2, -1))
