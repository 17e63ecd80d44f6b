"""Fits a map's free scale, or scale and shift, to the truth."""

import torch
from torch import Tensor

from spatialboard.board.benchmarks import Alignment
from spatialboard.predictions import Depth

# Fits run in float64, over this many pixels of a frame at a time.
_BLOCK = 1 << 17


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
        # 0 ÷ 0 blanks what does not count.
        blank = counts / counts
        scale = _median(y * blank) / _median(x * blank)
        return (x * scale.where(scale.isfinite() & (scale > 0), torch.nan)).view_as(values)
    block = _BLOCK if x.is_cpu else x.shape[1]
    slope, shift = _least_squares(x, y.reciprocal_() if inverse else y, counts, block)
    fitted = torch.cat([(part * slope).add_(shift).float() for part in torch.split(x, block, 1)], 1)
    # At or below zero, inverse depth means farther than anything and not behind the camera.
    return (fitted.clamp_(min=1 / farthest).reciprocal_() if inverse else fitted).view_as(values)


def _median(values: Tensor) -> Tensor:
    """Of each row's numbers, (frames, 1). Of an even count, the mean of the middle two."""
    lower = values.nanmedian(dim=1, keepdim=True).values
    above = values > lower
    following = values.where(above, torch.inf).amin(dim=1, keepdim=True)
    halved = 2 * above.sum(1, keepdim=True) == (values == values).sum(1, keepdim=True)
    return torch.where(halved, (lower + following) / 2, lower)


def _least_squares(x: Tensor, y: Tensor, counts: Tensor, block: int) -> tuple[Tensor, Tensor]:
    """The slope and shift, each (frames, 1) in float64, that take x closest to y."""
    sums = []
    for x_part, y_part, used in zip(
        *(torch.split(t, block, 1) for t in (x, y, counts)), strict=True
    ):
        a, b = ((part * used).nan_to_num_(0).double() for part in (x_part, y_part))
        terms = (
            used.sum(1, dtype=torch.float64),
            a.sum(1),
            b.sum(1),
            (a * a).sum(1),
            (a * b).sum(1),
        )
        sums.append(torch.stack(terms))
    count, *totals = torch.stack(sums).sum(0)[..., None]
    mean_x, mean_y, mean_square, mean_product = (total / count for total in totals)
    variance = mean_square - mean_x * mean_x
    # Below this the map is constant, to within float32's own precision.
    variance = variance.where(variance > 1e-13 * mean_square, torch.nan)
    slope = (mean_product - mean_x * mean_y) / variance
    return slope, mean_y - slope * mean_x
