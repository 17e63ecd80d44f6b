"""Scores `matching` tasks against the matches that depth and pose imply."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from spatialboard.metrics.matching import METRICS, Endpoints
from spatialboard.predictions import AT_QUERY, DISTINCT_PIXELS, MATCHES_A_PAIR, Matches, Predictions
from spatialboard_evaluator.scorers.geometry import back_project, keep_valid, project
from spatialboard_evaluator.scorers.scorer import Scorer, terms_of
from spatialboard_evaluator.scorers.true_maps import nothing_measured, true_depth
from spatialboard_evaluator.terms import COVERED, Terms
from spatialboard_evaluator.truth import Truth

# A true match must come back this close to where it started, in pixels.
ROUND_TRIP = 1.0


class MatchingScorer(Scorer):
    def __init__(self, truth: Truth, track: str, device: torch.device) -> None:
        super().__init__(truth, track, device)
        self.intrinsics = self.floats([line.intrinsics for line in truth.lines])
        self.poses = self.floats([line.pose for line in truth.lines])
        self.queries = self.floats([_padded(item.queries, 2) for item in self.items])
        self.asked = self.floats([len(i.queries or ()) or MATCHES_A_PAIR for i in self.items])
        self.has_queries = self.queries[:, 0, 0].isfinite()

    def score(self, predictions: Predictions) -> Terms:
        assert isinstance(predictions, Matches)
        matches = self.floats(predictions.points)
        humans = None
        if self.human_errors is not None and any(item.queries for item in self.items):
            humans = self.human_errors.where(self.has_queries[:, None], torch.nan)
        invalid = ~matches.isfinite().all(-1).any(-1)
        return terms_of(METRICS, Endpoints(self.errors(matches), self.asked, invalid, humans))

    def references(self) -> dict[str, Terms]:
        if self.human_errors is None:
            return {}
        covered = np.array([[bool(line.human_matches) for line in self.truth.lines]])
        humans = Endpoints(self.human_errors, self.asked, torch.zeros_like(self.has_queries))
        return {"human": terms_of(METRICS, humans) | {COVERED: covered}}

    @cached_property
    def human_errors(self) -> Tensor | None:
        matches = [line.human_matches for line in self.truth.lines]
        return self.errors(self.floats([_padded(m, 4) for m in matches])) if any(matches) else None

    def errors(self, matches: Tensor) -> Tensor:
        """End-point errors (pairs, 5), in the order of the query points where there are any."""
        matches = matches.where(matches.isfinite().all(-1, keepdim=True), torch.nan)
        matches = torch.where(
            self.has_queries[:, None, None], _at_queries(matches, self.queries), _distinct(matches)
        )
        sources, targets = matches[..., :2], matches[..., 2:]
        true_targets = self.carry(sources, 0, self.poses)
        returned = self.carry(true_targets, 1, torch.linalg.inv(self.poses))
        checkable = _length(returned - sources) <= ROUND_TRIP
        return _length(targets - true_targets).where(checkable, torch.nan)

    def carry(self, pixels: Tensor, view: int, poses: Tensor) -> Tensor:
        """Where pixels (pairs, 5, 2) of one view fall in the other; NaN if nothing was measured."""
        points = back_project(pixels, self.depth_at(pixels, view), self.intrinsics[:, None, view])
        moved = points @ poses[:, :3, :3].mT + poses[:, None, :3, 3]
        return project(moved, self.intrinsics[:, None, 1 - view])

    def depth_at(self, pixels: Tensor, view: int) -> Tensor:
        """The nearest pixel's depth: interpolating would invent surfaces across an edge."""
        nearest = (pixels + 0.5).floor().cpu().numpy()
        depths = np.full(nearest.shape[:2], np.nan)
        for at, (item, line) in enumerate(zip(self.items, self.truth.lines, strict=True)):
            assert item.sizes and line.depths
            depth = true_depth(self.truth, line, line.depths[view], item.sizes[view])
            inside = ((nearest[at] >= 0) & (nearest[at] < item.sizes[view])).all(-1)
            x, y = nearest[at, inside].astype(np.intp).T
            depths[at, inside] = depth[y, x]
            if inside.any() and not (_measured(depths[at]) or _measured(depth)):
                raise nothing_measured(self.truth, line)
        return keep_valid(self.floats(depths))


def _measured(depths: np.ndarray) -> bool:
    return bool((np.isfinite(depths) & (depths > 0)).any())


def _padded(rows: tuple[tuple[float, ...], ...] | None, width: int) -> list[tuple[float, ...]]:
    return [*(rows or ()), *[(np.nan,) * width] * MATCHES_A_PAIR][:MATCHES_A_PAIR]


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).sqrt()


def _distinct(matches: Tensor) -> Tensor:
    """Blanks each match that starts close to an earlier one that was kept."""
    kept = matches.clone()
    for later in range(1, MATCHES_A_PAIR):
        gaps = _length(kept[:, :later, :2] - kept[:, later, None, :2])
        kept[:, later].masked_fill_((gaps <= DISTINCT_PIXELS).any(-1, keepdim=True), torch.nan)
    return kept


def _at_queries(matches: Tensor, queries: Tensor) -> Tensor:
    """For each query point, the match that starts at it."""
    gaps = _length(queries[:, :, None] - matches[:, None, :, :2]).nan_to_num(nan=torch.inf)
    gap, closest = gaps.min(-1)
    chosen = matches.gather(1, closest[..., None].expand(-1, -1, 4))
    return chosen.where(gap[..., None] <= AT_QUERY, torch.nan)
