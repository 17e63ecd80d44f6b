"""The usual way to score one frame: mask it, and compute nine metrics with torch."""

import numpy as np
import torch


def nine_metrics(p, g, alignment="none"):
    mask = g > 0
    p, g = p[mask], g[mask]
    if alignment == "scale":
        p = p * (g.median() / p.median())
    elif alignment == "affine":
        design = np.stack([p.numpy(), np.ones(len(p), "f4")], axis=1)
        slope, shift = np.linalg.lstsq(design, g.numpy(), rcond=None)[0]
        p = p * slope + shift
    p = p.clamp(0.001, 1000)
    worst, error, log_error = torch.max(p / g, g / p), p - g, p.log() - g.log()
    scores = {
        "abs_rel": (error.abs() / g).mean(),
        "sq_rel": (error**2 / g).mean(),
        "rmse": (error**2).mean().sqrt(),
        "rmse_log": (log_error**2).mean().sqrt(),
        "log10": (p.log10() - g.log10()).abs().mean(),
        "silog": 100 * ((log_error**2).mean() - log_error.mean() ** 2).sqrt(),
        **{f"delta_{n}": 100 * (worst < 1.25**n).sum() / len(g) for n in (1, 2, 3)},
    }
    return {name: score.item() for name, score in scores.items()}


def mean_of(rows):
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}
