"""Scores `distance` tasks: how far apart a method puts two marked points."""

from typing import get_args

import numpy as np
import torch
from torch import Tensor

from evaluator import geometry
from evaluator.kinds.scorer import Scorer, terms_of
from evaluator.terms import COVERED, Terms, variant
from evaluator.truth import Truth
from spatialboard.board.benchmarks import Sampling
from spatialboard.metrics.distance import METRICS, Distances
from spatialboard.predictions import Patches, Predictions

SHORTEST, LONGEST = 0.001, 1000.0


class DistanceScorer(Scorer):
    def __init__(self, truth: Truth, track: str, device: torch.device) -> None:
        super().__init__(truth, track, device)
        self.pixels = self.floats([item.points for item in self.items])
        self.sizes = self.floats([item.size for item in self.items])
        self.measured = self.floats([line.distance for line in truth.lines])
        self.intrinsics = self.floats([line.intrinsics for line in truth.lines])

    def score(self, predictions: Predictions) -> Terms:
        assert isinstance(predictions, Patches)
        patches = geometry.keep_valid(self.floats(predictions.z))
        offsets = geometry.patch_offsets(self.pixels, self.sizes, self.floats(predictions.grids))
        depths = {m: geometry.sample_patches(patches, offsets, m) for m in get_args(Sampling)}
        depth = depths.pop(self.spec.sampling)
        rays, fov_error, variants = self.rays(self.intrinsics), None, {}
        if self.track.intrinsics == "predicted":
            variants["true_intrinsics", ""] = self.terms(_apart(rays, depth))
            own = self.floats(predictions.intrinsics)
            has_camera = geometry.is_camera(own)
            # Without intrinsics, a point map's own points say where its rays go.
            centres = patches[..., 1, 1, None]
            own_rays = torch.cat([self.floats(predictions.xy), centres], dim=-1) / centres
            rays = self.rays(own).where(has_camera[:, None, None], own_rays)
            if not np.isnan(predictions.intrinsics).all():
                fov_error = geometry.fov_error(own, self.intrinsics, self.sizes[:, 0])
        variants |= {("sampling", m): self.terms(_apart(rays, z)) for m, z in depths.items()}
        terms = self.terms(_apart(rays, depth), fov_error)
        for (analysis, against), others in variants.items():
            terms |= {variant(analysis, against, name): found for name, found in others.items()}
        return terms

    def references(self) -> dict[str, Terms]:
        rows = {"constant": self.terms(torch.full_like(self.measured, self.spec.constant_guess))}
        covered = np.array([[line.sensor is not None for line in self.truth.lines]])
        if covered.any():
            z = geometry.keep_valid(self.floats([t.sensor or (0, 0) for t in self.truth.lines]))
            rows["sensor"] = self.terms(_apart(self.rays(self.intrinsics), z)) | {COVERED: covered}
        return rows

    def rays(self, intrinsics: Tensor) -> Tensor:
        """The marked pixels' points at z = 1, as (items, 2, 3)."""
        unit = torch.ones_like(self.pixels[..., 0])
        return geometry.back_project(self.pixels, unit, intrinsics[:, None])

    def terms(self, distances: Tensor, fov_error: Tensor | None = None) -> Terms:
        clamped = distances.nan_to_num(nan=0).clamp(SHORTEST, LONGEST)
        invalid = (clamped == SHORTEST) | (clamped == LONGEST)
        return terms_of(METRICS, Distances(clamped, self.measured, invalid, fov_error))


def _apart(rays: Tensor, depths: Tensor) -> Tensor:
    first, second = (rays * depths[..., None]).unbind(1)
    return (first - second).square().sum(-1).sqrt()
