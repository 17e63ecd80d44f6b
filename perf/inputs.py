"""Made-up depth maps and items, as a sensor and a decent model would give them."""

import shutil
from pathlib import Path

import numpy as np
from scipy.ndimage import zoom

WIDTH, HEIGHT = 1280, 720
CAMERA = (910.0, 910.0, 639.5, 359.5)
# More distinct frames than any CPU's cache holds. The rest are hard links to these.
DISTINCT = 48


def smooth(rng, cells: int):
    return zoom(rng.normal(size=(9 * cells, 16 * cells)).astype("f4"), 80 / cells, order=1)


def depth_pair(rng):
    """A true map with about a tenth in holes, and a prediction of it."""
    true = np.exp(0.5 * smooth(rng, 1) + 0.05 * smooth(rng, 8)) * np.float32(2.5)
    noise = rng.standard_normal(true.shape, "f4") * np.float32(0.003)
    predicted = true * np.exp(0.15 * smooth(rng, 2) + noise + np.float32(rng.normal(0, 0.1)))
    true[smooth(rng, 16) > 0.85] = 0
    return true, predicted


def with_holes(rng, depth):
    """Zeros on 2 % of the pixels: half of them in patches, and half of them scattered."""
    patches = smooth(rng, 2)
    holes = (patches > np.quantile(patches, 0.99)) | (rng.random(depth.shape) < 0.01)
    return np.where(holes, np.float32(0), depth)


def point_map(depth):
    """As from a model whose focal length is 5 % too long."""
    (fx, fy, cx, cy), (y, x) = CAMERA, np.indices(depth.shape)
    rays = np.stack([(x - cx) / (1.05 * fx), (y - cy) / (1.05 * fy), np.ones_like(x)], axis=-1)
    return (rays * depth[..., None]).astype("f4")


def link_frames(sources: list[Path], folder: Path, ids: list[str]) -> Path:
    """A fresh folder with a file an id."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent in {(folder / name).parent for name in ids}:
        parent.mkdir(parents=True)
    for at, name in enumerate(ids):
        source = sources[at % len(sources)]
        (folder / f"{name}{source.suffix}").hardlink_to(source)
    return folder


def distance_items(rng, frames: int):
    """Items and truth in Pumpire's shape: scenes of 64 frames, of which a quarter are hard."""
    items, truth = [], []
    measured = rng.uniform(0.3, 1.2, frames // 64 + 1)
    for at, points in enumerate(rng.integers((WIDTH, HEIGHT), size=(frames, 2, 2)).tolist()):
        scene = at // 64
        name = f"{scene:04}/{at % 64:02}"
        split = "challenge" if scene % 25 < 6 else "normal"
        size = {"width": WIDTH, "height": HEIGHT}
        items.append({"id": name, "split": split, "scene": f"{scene}", **size, "points": points})
        hidden = {"distance": measured[scene], "sensor": rng.uniform(1, 2, 2).tolist()}
        truth.append({"id": name, "intrinsics": CAMERA, "surface": "abc"[scene % 3], **hidden})
    return items, truth
