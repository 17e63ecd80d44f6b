"""Pinhole geometry on batched tensors. Pixels are (x, y) with centres at integers."""

import torch
from torch import Tensor

from spatialboard.board.benchmarks import Sampling
from spatialboard.predictions import on_map


def rays_through(pixels: Tensor, intrinsics: Tensor) -> Tensor:
    """x ÷ z and y ÷ z (..., 2) along the rays through pixels (..., 2), for fx, fy, cx, cy."""
    return (pixels - intrinsics[..., 2:]) / intrinsics[..., :2]


def along(rays: Tensor, depth: Tensor) -> Tensor:
    """Camera-frame points (..., 3) at z-depths (...) along rays (..., 2)."""
    return torch.cat([rays * depth[..., None], depth[..., None]], dim=-1)


def back_project(pixels: Tensor, depth: Tensor, intrinsics: Tensor) -> Tensor:
    """Camera-frame points (..., 3) for pixels (..., 2) and their z-depths (...)."""
    return along(rays_through(pixels, intrinsics), depth)


def project(points: Tensor, intrinsics: Tensor) -> Tensor:
    """Pixels (..., 2) of camera-frame points (..., 3); NaN for those behind the camera."""
    z = points[..., 2:]
    return points[..., :2] / z.where(z > 0, torch.nan) * intrinsics[..., :2] + intrinsics[..., 2:]


def is_camera(intrinsics: Tensor) -> Tensor:
    return intrinsics.isfinite().all(-1) & (intrinsics[..., :2] > 0).all(-1)


def fov_error(predicted: Tensor, true: Tensor, width: Tensor) -> Tensor:
    """Error of the horizontal field of view in degrees. Where there is no camera, all of it."""

    def degrees(intrinsics: Tensor) -> Tensor:
        return torch.rad2deg(2 * torch.atan(width / (2 * intrinsics[..., 0])))

    return (degrees(predicted).where(is_camera(predicted), 0) - degrees(true)).abs()


def keep_valid(values: Tensor, *, metric: bool = True) -> Tensor:
    """NaN in place of every invalid value. Zero and below are valid in a relative map."""
    valid = values.isfinite() & (values > 0) if metric else values.isfinite()
    return values.where(valid, torch.nan)


def patch_offsets(pixels: Tensor, sizes: Tensor, grids: Tensor) -> Tensor:
    """How far (items, 2, 2) each marked pixel lies from the centre of its patch, in map pixels."""
    exact: Tensor = on_map(pixels, sizes[:, None], grids[:, None, 2:4], grids[:, None, 4:])
    return exact - (exact + 0.5).floor()


def sample_patches(patches: Tensor, offsets: Tensor, sampling: Sampling) -> Tensor:
    """One value (...) from each 3×3 patch (..., 3, 3). NaN neighbours are left out."""
    if sampling == "nearest":
        return patches[..., 1, 1]
    if sampling == "median":
        ordered = patches.flatten(-2).sort(dim=-1).values
        last = (ordered.isfinite().sum(-1, keepdim=True) - 1).clamp(min=0)
        return (ordered.gather(-1, last // 2) + ordered.gather(-1, (last + 1) // 2))[..., 0] / 2
    steps = torch.arange(-1, 2, device=patches.device)
    across, down = (1 - (offsets[..., None] - steps).abs()).clamp(min=0).unbind(-2)
    weights = down[..., :, None] * across[..., None, :] * patches.isfinite()
    return (weights * patches.nan_to_num()).sum((-2, -1)) / weights.sum((-2, -1))
