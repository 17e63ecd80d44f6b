"""Sums over a depth map's pixels, a block at a time, with the terms that metrics share.

Masks are floats and nothing is indexed by one: on a CPU that is several times faster, and on a
GPU it needs no synchronisation.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from spatialboard.metrics.metric import Metric

T = TypeVar("T")

LARGEST = torch.finfo(torch.float32).max
# Beside the metrics: a frame's measured pixels, and those of them with a usable prediction.
COUNTS = "pixel counts"


class shared(Generic[T]):
    """A cached property without the lock that Python 3.11's holds across all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, block: Any, owner: type | None = None) -> T:
        value = block.__dict__[self.compute.__name__] = self.compute(block)
        return value


class Rays(NamedTuple):
    """x ÷ z and y ÷ z of each pixel's ray, in shapes that broadcast to (frames, rows, width)."""

    x: Tensor
    y: Tensor

    def rows(self, rows: slice) -> "Rays":
        return Rays(*(part if part.shape[1] == 1 else part[:, rows] for part in self))


class Scratch(threading.local):
    """A thread's working tensors. Used again for every block, they stay in the CPU's cache."""

    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}

    def like(self, other: Tensor, name: str) -> Tensor:
        held = self.tensors.get(name)
        if held is None or held.numel() < other.numel():
            held = self.tensors[name] = torch.empty_like(other)
        return held if held.shape == other.shape else held.view(-1)[: other.numel()].view_as(other)


class PixelBlock:
    """Implements `metrics.dense.Pixels`. To a formula, an unmeasured pixel has p = g = 1.

    On a CPU, passes that the data turns out not to need are skipped. On a GPU, finding that out
    would stall the queue, so they always run.
    """

    def __init__(
        self,
        predicted: Tensor,
        true: Tensor,
        depth_range: tuple[float, float],
        rays: tuple[Rays, Rays] | None,
        scratch: Scratch,
    ) -> None:
        """Takes (frames, rows, width) maps, and the predicted and the true rays."""
        self.shape, self.rays = true.shape, rays
        predicted, true = _flat(predicted), _flat(true)
        self.out = partial(scratch.like, true)
        # Holds whatever is summed at once and not needed again.
        self.passing = self.out("passing")
        if not _known_within(true, 0, LARGEST):
            true = torch.nan_to_num(true, 0, 0, 0, out=self.out("true")).clamp_(min=0)
        self.true_or_zero = true
        self.measured = self.usable = torch.sign(true, out=self.passing).sum(-1)
        if not _known_within(predicted, *depth_range):
            usable = torch.nan_to_num(predicted, 0, 0, 0, out=self.out("ratio")).gt_(0)
            self.usable = self.sum(usable, self.passing)
            predicted = torch.nan_to_num(predicted, 0, out=usable).clamp_(*depth_range)
        ratio = torch.div(predicted, true, out=self.out("ratio")).nan_to_num_(1, 1, 1)
        self.relative = torch.sub(ratio, 1, out=self.out("relative"))
        self.log_ratio = ratio.log_()

    @shared
    def true(self) -> Tensor:
        return self.true_or_zero + (1 - self.true_or_zero.sign())

    @shared
    def predicted(self) -> Tensor:
        return self.log_ratio.exp() * self.true

    @shared
    def error(self) -> Tensor:
        return torch.mul(self.relative, self.true_or_zero, out=self.out("error"))

    @shared
    def log_distance(self) -> Tensor:
        return torch.abs(self.log_ratio, out=self.out("log_distance"))

    @shared
    def log_moments(self) -> tuple[Tensor, Tensor]:
        logs = self.log_ratio
        if logs.is_cpu:
            total, squares = self.sum(logs), self.sum(logs, logs)
            # A variance is the difference of these two. If they are close, float32 loses it.
            if (total * total <= 0.9 * self.measured * squares).all():
                return total, squares
        exact = logs.double()
        return self.sum(exact), self.sum(exact, exact)

    @shared
    def point_error(self) -> Tensor | None:
        if self.rays is None:
            return None
        own, true = self.rays
        # (P − G) ÷ g, with p ÷ g written as 1 + relative.
        along = self.relative.view(self.shape)
        across, down = (torch.addcmul(a - b, along, a) for a, b in zip(own, true, strict=True))
        square = across.square_().addcmul_(down, down).addcmul_(along, along)
        # A point with no ray counts as if it lay at the camera.
        error = square.div_(true.x**2 + (true.y**2 + 1)).sqrt_().nan_to_num_(1, 1)
        return _flat(error).mul_(self.true_or_zero.sign())

    def count_below(self, term: Tensor, threshold: float) -> Tensor:
        return torch.lt(term, threshold, out=self.passing).sum(-1)

    def sum_of_sizes(self, term: Tensor) -> Tensor:
        return torch.abs(term, out=self.passing).sum(-1)

    def sum(self, term: Tensor, times: Tensor | None = None) -> Tensor:
        return term.sum(-1) if times is None else torch.linalg.vecdot(term, times)


def _known_within(values: Tensor, low: float, high: float) -> bool:
    if not values.is_cpu:
        return False
    least, most = values.aminmax()
    return low <= least.item() and most.item() <= high


def _flat(maps: Tensor) -> Tensor:
    """(frames, pixels), or (pixels,) for one frame, whose products torch sums in one pass."""
    return maps.reshape(len(maps), -1) if len(maps) > 1 else maps.reshape(-1)


def _sums(metrics: Sequence[Metric], block: PixelBlock) -> dict[str, tuple[Tensor, ...]]:
    found = ((m.name, m.pixel_sums(block)) for m in metrics if m.pixel_sums)
    return {name: s if isinstance(s, tuple) else (s,) for name, s in found if s is not None}


class PixelMeans:
    """Works out each metric's means over the measured pixels of a batch of frames."""

    def __init__(
        self, metrics: Sequence[Metric], depth_range: tuple[float, float], device: torch.device
    ) -> None:
        self.metrics, self.depth_range, self.scratch = metrics, depth_range, Scratch()
        # Formulas sum over every pixel. Each unmeasured one adds the same, which is taken off.
        zero = torch.zeros(1, 1, 1, device=device)
        hole = PixelBlock(zero, zero, depth_range, (Rays(zero, zero),) * 2, Scratch())
        self.of_a_hole = {
            name: torch.stack(sums).double()[:, None] for name, sums in _sums(metrics, hole).items()
        }
        self.rows = {COUNTS: 2} | {name: len(sums) for name, sums in self.of_a_hole.items()}

    def __call__(
        self, predicted: Tensor, true: Tensor, rays: tuple[Rays, Rays] | None, block_pixels: int
    ) -> dict[str, Tensor]:
        """COUNTS and each metric's means, as (rows, frames)."""
        frames, height, width = true.shape
        blocks = -(-height * width // block_pixels)
        step = -(-height // blocks)
        parts = []
        for rows in (slice(top, top + step) for top in range(0, height, step)):
            rays_here = rays and (rays[0].rows(rows), rays[1].rows(rows))
            block = PixelBlock(
                predicted[:, rows], true[:, rows], self.depth_range, rays_here, self.scratch
            )
            sums = _sums(self.metrics, block)
            of_metrics = (one for several in sums.values() for one in several)
            parts.append(torch.stack([block.measured, block.usable, *of_metrics]).double())
        totals = torch.stack(parts).sum(0).view(-1, frames)
        measured = totals[0]
        of_holes = (height * width - measured) * torch.cat([self.of_a_hole[name] for name in sums])
        means = torch.split((totals[2:] - of_holes) / measured, [self.rows[name] for name in sums])
        return {COUNTS: totals[:2], **dict(zip(sums, means, strict=True))}
