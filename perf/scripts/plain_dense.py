"""The usual evaluation loop: load each frame's maps, mask them, and compute the metrics."""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import torch
from nine_metrics import mean_of, nine_metrics

predictions, truths, alignment = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
has_holes, (fx, fy, cx, cy) = sys.argv[4] == "holes", map(float, sys.argv[5:])


def filled(p):
    from scipy.ndimage import distance_transform_edt

    return p[tuple(distance_transform_edt(p == 0, return_distances=False, return_indices=True))]


@cache
def rays(height, width):
    y, x = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    return torch.stack([(x - cx) / fx, (y - cy) / fy, torch.ones(height, width)], dim=-1)


def point_metrics(points, g):
    mask = g > 0
    own, true = points[mask], (rays(*g.shape) * g[..., None])[mask]
    error, own_range, true_range = (each.norm(dim=1) for each in (own - true, own, true))
    right = error < torch.min(own_range, true_range) / 4
    return {
        "point_rel": (error / true_range).mean().item(),
        "point_delta_1": 100 * right.sum().item() / len(right),
    }


rows = []
for path in sorted(predictions.iterdir()):
    p, g = np.load(path), torch.from_numpy(np.load(truths / path.name))
    p, of_points = torch.from_numpy(filled(p) if has_holes else p), {}
    if p.ndim == 3:
        p, of_points = p[..., 2], point_metrics(p, g)
    if p.shape != g.shape:
        p = torch.nn.functional.interpolate(p[None, None], g.shape, mode="bilinear")[0, 0]
    rows.append(nine_metrics(p, g, alignment) | of_points)
print(json.dumps(mean_of(rows)))
