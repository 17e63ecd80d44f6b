"""Gives each pixel with no prediction the values of the nearest pixel that has one."""

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.compiled.loops import compiled_loop


def filled(values: Array, valid: Array) -> Array:
    """Takes (h, w, channels) values and an (h, w) mask. With no valid pixel, all is NaN.

    Of equally near pixels it takes the leftmost, and then the upper, as SciPy does.
    """
    if not isinstance(valid, np.ndarray):
        return namespace(valid).where(valid[..., None], values, np.nan)[_nearest_in_torch(valid)]
    (height, width, channels), holes = values.shape, np.flatnonzero(~valid)
    if len(holes) == valid.size:
        return np.full_like(values, np.nan)
    values, valid = np.array(values, order="C"), np.ascontiguousarray(valid).view(np.uint8)
    by_column = np.empty((5, width), np.int64)
    _fill(values, height, width, channels, valid, holes, len(holes), *by_column)
    return values


@compiled_loop
def _fill(
    values: Array,
    height: int,
    width: int,
    channels: int,
    valid: Array,
    holes: Array,
    count: int,
    above: Array,
    below: Array,
    nearest: Array,
    winners: Array,
    wins_from: Array,
) -> None:
    """Meijster's distance transform on each run of holes in a row, so only the holes take time."""

    def cost(source: int, target: int, row: int) -> int:
        across, down = source - target, int(nearest[source]) - row
        return across * across + down * down

    # A column with no valid pixel gets a row that is too far to win.
    away, done, row = 2 * (height + width), 0, 0
    while done < count:
        while holes[done] >= (row + 1) * width:
            row += 1
        start = end = holes[done] - row * width
        while done < count and end < width and holes[done] == row * width + end:
            if row == 0 or valid[(row - 1) * width + end]:
                under = row + 1
                while under < height and not valid[under * width + end]:
                    under += 1
                above[end] = row - 1 if row else -away
                below[end] = under if under < height else height + away
            nearest[end] = above[end] if row - above[end] <= below[end] - row else below[end]
            done, end = done + 1, end + 1
        # No pixel beyond the run's two valid neighbours can be as near as they are.
        top = -1
        for column in range(max(start - 1, 0), min(end + 1, width)):
            if not start <= column < end:
                nearest[column] = row
            while top >= 0 and (
                cost(column, wins_from[top], row) < cost(winners[top], wins_from[top], row)
            ):
                top -= 1
            first = start
            if top >= 0:
                gap = cost(column, 0, row) - cost(winners[top], 0, row)
                first = gap // (2 * (column - winners[top])) + 1
            if first < end:
                top += 1
                winners[top], wins_from[top] = column, first
        for column in range(end - 1, start - 1, -1):
            hole, source = row * width + column, nearest[winners[top]] * width + winners[top]
            for channel in range(channels):
                values[hole * channels + channel] = values[source * channels + channel]
            if column == wins_from[top]:
                top -= 1


def _nearest_in_torch(valid: Array) -> tuple[Array, Array]:
    """For every pixel at once, since listing the holes would stall a GPU."""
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
