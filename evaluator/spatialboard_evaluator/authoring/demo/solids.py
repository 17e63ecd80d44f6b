"""Boxes, spheres and upright cylinders, and where rays meet them. The world's z points up."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[float, float, float]

_CORNERS = np.array(list(product((-1, 1), repeat=3)))


def turn(yaw: float) -> Array:
    """The rotation by `yaw` radians about the vertical."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], np.float32)


@dataclass(frozen=True)
class Solid:
    form: Literal["box", "sphere", "cylinder"]
    centre: Triple
    # Half of its length along each of its own axes, in metres.
    half: Triple
    yaw: float = 0.0

    @property
    def corners(self) -> Array:
        """Of the box around it, as (8, 3)."""
        corners: Array = (_CORNERS * self.half) @ turn(self.yaw).T + self.centre
        return corners

    def hit(self, origin: Array, rays: Array) -> tuple[Array, Array]:
        """How many ray lengths away rays (3, n) meet it (inf if never), and its normals there."""
        rotation, half = turn(self.yaw), np.array(self.half, np.float32)[:, None]
        # In these coordinates the solid spans -1 to 1 on every axis.
        start = (rotation.T @ (origin - self.centre).astype(np.float32))[:, None] / half
        step = rotation.T @ rays / half
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.form == "sphere":
                enter, leave = _through_unit_ball(start, step)
                normals = start + enter * step
            else:
                first, second = (-1 - start) / step, (1 - start) / step
                near, far = np.minimum(first, second), np.maximum(first, second)
                if self.form == "cylinder":
                    near[:2], far[:2] = _through_unit_ball(start[:2], step[:2])
                enter, leave = near.max(0), far.min(0)
                normals = (start + enter * step) * (near == enter)
            met = (enter <= leave) & (enter > 0)
        return np.where(met, enter, np.inf), rotation @ np.where(met, normals, 0)


def _through_unit_ball(start: Array, step: Array) -> tuple[Array, Array]:
    """Where rays enter and leave the unit ball, in any dimension. NaN if they miss it."""
    length = (step * step).sum(0)
    closest = -(start * step).sum(0) / length
    reach = np.sqrt((1 - ((start + closest * step) ** 2).sum(0)) / length)
    return closest - reach, closest + reach
