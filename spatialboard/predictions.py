"""Predictions once read and reduced: what `pack` seals, and what the evaluator scores.

Arrays follow the order of `Task.items`. NaN marks what a method failed on or left out.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.benchmarks import KindName, Track

Form = Literal["answers", "patches", "maps", "matches"]
# What values mean after reading: rays and points have become z in metres.
Depth = Literal["depth", "relative-depth", "relative-inverse-depth"]

# The range of a distance between two marked points, in metres.
SHORTEST, LONGEST = 0.001, 1000.0

MATCHES_A_PAIR = 5
# Matches whose first points lie this close, in pixels, are one match repeated.
DISTINCT_PIXELS = 10.0
# A match answers a query point if it starts this close to it.
AT_QUERY = 1.0

FORMS: dict[KindName, tuple[Form, ...]] = {
    "choice": ("answers",),
    "depth-order": ("answers", "patches"),
    "distance": ("patches",),
    "dense": ("maps",),
    "matching": ("matches",),
}


def accepts(kind: KindName, track: Track, quantity: Depth) -> bool:
    """Whether a track can score the quantity: relative ones need only an order, or an alignment."""
    return quantity == "depth" or kind == "depth-order" or track.alignment != "none"


class Grid(NamedTuple):
    """A map's size, and the rectangle of it, in its own pixels, that the whole image covers.

    A resized map has the rectangle (0, 0, width, height). A crop's reaches past the map, and a
    padded map's lies inside it.
    """

    width: float
    height: float
    left: float
    top: float
    span_x: float
    span_y: float


def on_map(pixel: Any, image_length: Any, start: Any, span: Any) -> Any:
    """An image coordinate as a map coordinate, along one axis. Takes numbers, arrays or tensors."""
    return (pixel + 0.5) * span / image_length - 0.5 + start


@dataclass(frozen=True)
class Answers:
    """Raw replies: each item's position, with its samples. An item left out has none."""

    form: ClassVar[Form] = "answers"
    replies: Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Patches:
    """The part of each map that its item's two marked pixels need."""

    form: ClassVar[Form] = "patches"
    quantity: Depth
    # (items, 2, 3, 3): rows then columns around each point's nearest map pixel, edges repeated.
    z: NDArray[np.float32]
    # (items, 6): each map's Grid.
    grids: NDArray[np.float64]
    # (items, 4): predicted fx, fy, cx, cy, in the image's pixels with centres at integers.
    # Infinite where the method failed on its camera.
    intrinsics: NDArray[np.float32]
    # (items, 2, 2): from a point map without intrinsics, x and y at each patch's centre.
    xy: NDArray[np.float32]

    @classmethod
    def blank(cls, quantity: Depth, items: int) -> "Patches":
        """Every item left out, for a reader to fill in."""
        return cls(
            quantity,
            z=np.full((items, 2, 3, 3), np.nan, np.float32),
            grids=np.full((items, 6), np.nan, np.float64),
            intrinsics=np.full((items, 4), np.nan, np.float32),
            xy=np.full((items, 2, 2), np.nan, np.float32),
        )


@dataclass(frozen=True)
class WholeMap:
    """One whole map: (h, w) values, or (h, w, 3) camera-frame points if it has no intrinsics.

    Values are float16 or float32, and may be a read-only view of a file.
    """

    values: NDArray[Any]
    grid: Grid
    # As in Patches: in the image's pixels.
    intrinsics: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Maps:
    """Whole maps, read one at a time. `load` takes an item's position, from any thread."""

    form: ClassVar[Form] = "maps"
    quantity: Depth
    load: Callable[[int], WholeMap | None]


@dataclass(frozen=True)
class Matches:
    form: ClassVar[Form] = "matches"
    # (items, 5, 4): x0, y0, x1, y1, best first.
    points: NDArray[np.float32]


Predictions = Answers | Patches | Maps | Matches
