"""Gives each pixel with no prediction the values of the nearest pixel that has one."""

import numpy as np

from spatialboard.arrays import Array, namespace


def filled(channels: Array, valid: Array) -> Array:
    """Takes (channels, h, w) values and an (h, w) mask. With no valid pixel, all is NaN."""
    if isinstance(valid, np.ndarray):
        from scipy.ndimage import distance_transform_edt

        rows, columns = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    else:
        rows, columns = _nearest_in_torch(valid)
    return namespace(valid).where(valid, channels, np.nan)[:, rows, columns]


def _nearest_in_torch(valid: Array) -> tuple[Array, Array]:
    """The same pixels as SciPy finds: of equally near ones the leftmost, and then the upper."""
    import torch

    height, width = valid.shape
    row = torch.arange(height, device=valid.device)[:, None]
    column = torch.arange(width, device=valid.device).repeat(height, 1)
    # First the nearest within each column. An empty one gets a row that is too far to win.
    away = 2 * (height + width)
    above = torch.where(valid, row, -away).cummax(0).values
    below = torch.where(valid, row, away).flip(0).cummin(0).values.flip(0)
    in_column = torch.where(row - above <= below - row, above, below)
    squares = (in_column - row) ** 2

    def cost(source: Array, target: Array) -> Array:
        """The squared distance, with the source's column in the remainder to break ties."""
        return (squares.gather(1, source) + (source - target) ** 2) * width + source

    # Along a row, the best column never moves back. So each round solves the pixels halfway
    # between those already solved, and tries every column for only one of them.
    best, step = cost(column, 0).amin(1, keepdim=True) % width, 1 << (width - 1).bit_length()
    while step := step // 2:
        targets = step * (2 * torch.arange(best.shape[1], device=valid.device) + 1)
        owner = (torch.searchsorted(best, column) - 1).clip(0)
        found = cost(best, targets).scatter_reduce(1, owner, cost(column, targets[owner]), "amin")
        best = torch.stack([best, found % width], 2).flatten(1)
    columns = best[:, :width]
    return in_column.gather(1, columns).clip(0, height - 1), columns
