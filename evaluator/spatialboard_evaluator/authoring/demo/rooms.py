"""Random rooms with coloured things on the floor."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from spatialboard_evaluator.authoring.demo.solids import Array, Solid, Triple, turn

COLOURS = {
    "red": (0.86, 0.10, 0.10),
    "orange": (0.98, 0.50, 0.05),
    "yellow": (0.93, 0.88, 0.10),
    "green": (0.12, 0.68, 0.15),
    "cyan": (0.08, 0.80, 0.82),
    "blue": (0.12, 0.28, 0.92),
    "purple": (0.55, 0.14, 0.85),
    "pink": (0.98, 0.30, 0.66),
}
PLAIN = ("cube", "sphere", "cylinder")
FURNITURE = ("chair", "table", "staircase")
# Things stand at least this far apart, centre to centre, in metres.
LEAST_SPACING = 0.95


@dataclass(frozen=True)
class RoomObject:
    shape: str
    colour: str
    shiny: bool
    # Where it stands on the floor, and about how far it reaches from there.
    place: tuple[float, float]
    reach: float
    solids: tuple[Solid, ...]


@dataclass(frozen=True, eq=False)
class Room:
    """Centred on the origin, with its floor at z = 0. A thing's mask id is its position plus 1."""

    half_width: float
    things: tuple[RoomObject, ...]
    # (3, 3): the tints of the walls across x, the walls across y, and the floor.
    tints: Array
    # Where in the wallpaper and the tiles this room's patterns begin, in metres.
    offset: float
    sun: Array
    brightness: float


def random_room(
    random: np.random.Generator, shapes: list[str], shiny: int = 0, spread: float = 1.7
) -> Room:
    """One object for each shape, each in its own colour. The first `shiny` of them are shiny."""
    colours = random.permutation(list(COLOURS))[: len(shapes)]
    places = _places(random, len(shapes), spread)
    things = [
        _thing(random, shape, str(colours[at]), at < shiny, places[at])
        for at, shape in enumerate(shapes)
    ]
    return Room(
        half_width=random.uniform(4.8, 5.6),
        things=tuple(things),
        tints=random.uniform(0.86, 1.0, (3, 3)).astype(np.float32),
        offset=random.uniform(0, 20),
        sun=turn(random.uniform(0, 2 * np.pi)) @ np.array([0.6, 0, 0.8], np.float32),
        brightness=random.uniform(0.7, 1.1),
    )


def _places(random: np.random.Generator, count: int, spread: float) -> list[tuple[float, float]]:
    places: list[tuple[float, float]] = []
    while len(places) < count:
        x, y = random.uniform(-spread, spread, 2)
        if np.hypot(x, y) < spread and all(
            np.hypot(x - a, y - b) > LEAST_SPACING for a, b in places
        ):
            places.append((x, y))
        # The circle grows until they all fit.
        spread += 0.001
    return [places[at] for at in random.permutation(count)]


def _thing(
    random: np.random.Generator, shape: str, colour: str, shiny: bool, place: tuple[float, float]
) -> RoomObject:
    size, yaw = random.uniform(0.2, 0.29), random.uniform(0, 2 * np.pi)
    solids = []
    for part in _PARTS[shape]:
        x, y, z = turn(yaw) @ np.multiply(part.centre, size) + (*place, 0)
        a, b, c = np.multiply(part.half, size)
        solids.append(Solid(part.form, (x, y, z), (a, b, c), yaw))
    return RoomObject(
        shape, colour, shiny, place, size * (0.4 if shape == "pole" else 1), tuple(solids)
    )


def _box(centre: Triple, half: Triple) -> Solid:
    return Solid("box", centre, half)


def _legs(x: float, y: float, height: float) -> list[Solid]:
    feet = product((-x, x), (-y, y))
    return [_box((a, b, height / 2), (0.15, 0.15, height / 2)) for a, b in feet]


# In units of a thing's size.
_PARTS: dict[str, list[Solid]] = {
    "cube": [_box((0, 0, 0.9), (0.9, 0.9, 0.9))],
    "sphere": [Solid("sphere", (0, 0, 1), (1, 1, 1))],
    "cylinder": [Solid("cylinder", (0, 0, 1.1), (0.8, 0.8, 1.1))],
    "chair": [
        *_legs(0.6, 0.6, 1.1),
        _box((0, 0, 1.2), (0.75, 0.75, 0.14)),
        _box((0, 0.62, 2.0), (0.75, 0.13, 0.7)),
    ],
    "table": [*_legs(1.1, 0.5, 1.4), _box((0, 0, 1.5), (1.35, 0.7, 0.14))],
    "staircase": [_box((0.7 * (n - 2), 0, 0.33 * n), (0.35, 0.75, 0.33 * n)) for n in (1, 2, 3)],
    "pole": [
        Solid("cylinder", (0, 0, 1.9), (0.16, 0.16, 1.9)),
        Solid("cylinder", (0, 0, 0.08), (0.5, 0.5, 0.08)),
    ],
}
