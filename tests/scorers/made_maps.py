"""Seeded true and predicted maps at the datasets' sizes, from the stereo pair of scikit-image."""

import numpy as np
from scipy.ndimage import gaussian_filter, zoom

from tests.real_frames import real_frame


def scene(size, near, far, seed=0, measured=1.0, source=None):
    """True depth, with holes as 0, and a model's guess that is blurred, warped and noisy."""
    random, (width, height) = np.random.RandomState(seed), size
    source = real_frame(20 * seed, 0, 660, 500)[1] if source is None else source
    rows, columns = (np.arange(n) * m // n for n, m in zip(size[::-1], source.shape, strict=True))
    depth = source[rows][:, columns].astype(float)
    known = depth > 0
    depth = np.where(known, depth, np.median(depth[known]))
    depth = near * (far / near) ** ((depth - depth.min()) / np.ptp(depth))
    knots = random.lognormal(0.05, 0.15, (4, 5))
    warp = zoom(knots, (height / 4, width / 5), order=1, mode="nearest")
    guess = gaussian_filter(depth, 0.8) * warp * random.lognormal(0, 0.01, depth.shape)
    kept = known & (random.random_sample(depth.shape) < measured)
    return np.where(kept, depth, 0).astype("f4"), guess.astype("f4")


def camera_of(depth, longer=1.0):
    height, width = depth.shape
    return longer * 0.9 * width, longer * 0.92 * width, 0.52 * width, 0.47 * height


def points_of(depth, camera):
    x, y = np.meshgrid(np.arange(depth.shape[1]), np.arange(depth.shape[0]))
    rays = [(x - camera[2]) / camera[0], (y - camera[3]) / camera[1], np.ones_like(x)]
    return np.stack(rays, axis=-1) * depth[..., None]
