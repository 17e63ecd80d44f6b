"""Fits a map's free scale, or scale and shift, to the truth."""

import torch
from torch import Tensor

from spatialboard.board.benchmarks import Alignment
from spatialboard.predictions import Depth
from spatialboard_evaluator.scorers.streaming import block_pixels


def align(
    values: Tensor, true: Tensor, quantity: Depth, alignment: Alignment, farthest: float
) -> Tensor:
    """Depth (frames, height, width) in metres. A frame whose fit is singular is all NaN."""
    if alignment == "none":
        return values
    inverse = alignment == "inverse-affine"
    x = values.reciprocal() if inverse != (quantity == "relative-inverse-depth") else values
    x, y = x.flatten(1), true.flatten(1).nan_to_num(0, 0, 0).clamp_(min=0)
    # 1 where the truth is measured and the prediction finite, else 0.
    counts = (x * 0).eq_(0).mul_(y).sign_()
    if alignment == "scale":
        scale = _median(y, counts) / _median(x, counts)
        return (x * scale.where(scale.isfinite() & (scale > 0), torch.nan)).view_as(values)
    # Fits run in float64, which takes twice the room.
    block = block_pixels(x.device) // 2
    slope, shift = _least_squares(x, y.reciprocal_() if inverse else y, counts, block)
    fitted = y
    for part, out in zip(torch.split(x, block, 1), torch.split(fitted, block, 1), strict=True):
        out.copy_(part.double().mul_(slope).add_(shift))
    # At or below zero, inverse depth means farther than anything and not behind the camera.
    return (fitted.clamp_(min=1 / farthest).reciprocal_() if inverse else fitted).view_as(values)


def _median(values: Tensor, counts: Tensor) -> Tensor:
    """Of the values that count in each row, (frames, 1). Infinite if none does."""
    # Dividing by zero puts the values that do not count after all the others.
    ordered = (values / counts).nan_to_num_(torch.inf, torch.inf, torch.inf)
    count = counts.sum(1, keepdim=True, dtype=torch.float64).long()
    middle = torch.cat([(count - 1).clamp(min=0), count], dim=1) // 2
    if ordered.is_cpu:
        # NumPy selects in a tenth of the time that torch takes.
        for row, (lower, upper) in zip(ordered.numpy(), middle.tolist(), strict=True):
            row.partition(lower)
            row[upper] = row[upper:].min()
    else:
        ordered = ordered.sort(dim=1).values
    return ordered.gather(1, middle).mean(1, keepdim=True)


def _least_squares(x: Tensor, y: Tensor, counts: Tensor, block: int) -> tuple[Tensor, Tensor]:
    """The slope and shift, each (frames, 1) in float64, that take x closest to y."""
    sums = []
    parts = (torch.split(whole.squeeze(0), block, -1) for whole in (x, y, counts))
    for x_part, y_part, used in zip(*parts, strict=True):
        a, b = ((part * used).nan_to_num_(0).double() for part in (x_part, y_part))
        products = torch.linalg.vecdot(a, a), torch.linalg.vecdot(a, b)
        sums.append(torch.stack([used.sum(-1).double(), a.sum(-1), b.sum(-1), *products]))
    count, *totals = torch.stack(sums).sum(0).view(5, -1, 1)
    mean_x, mean_y, mean_square, mean_product = (total / count for total in totals)
    variance = mean_square - mean_x * mean_x
    # Below this the map is constant, to within float32's own precision.
    variance = variance.where(variance > 1e-13 * mean_square, torch.nan)
    slope = (mean_product - mean_x * mean_y) / variance
    return slope, mean_y - slope * mean_x
