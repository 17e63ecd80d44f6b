"""A colour and a marker for each method, the same in every table and plot."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from spatialboard.results.leaderboard import RowKey, Table

# theme.css defines --sb-c0 to --sb-c6 for each scheme, after Okabe and Ito's colour-blind safe set.
COLOURS = 7
SYMBOLS = ("circle", "square", "diamond", "triangle-up")
# How far down a table two methods are likely to meet in a plot.
_PLOTTED = 25


class Look(NamedTuple):
    colour: int
    symbol: int

    @property
    def classes(self) -> str:
        return f"c{self.colour} s{self.symbol}"


_LOOKS = [Look(colour, symbol) for symbol, colour in product(range(len(SYMBOLS)), range(COLOURS))]


def assign_looks(tables: Iterable[Table]) -> dict[RowKey, Look]:
    """Leaders choose first, each the look that is rarest among those it shares a table with."""
    best: dict[RowKey, int] = {}
    rivals: dict[RowKey, set[RowKey]] = defaultdict(set)
    for table in tables:
        keys = [row.key for row in table.rows if not row.is_reference]
        for position, key in enumerate(keys):
            best[key] = min(position, best.get(key, position))
        for key in keys[:_PLOTTED]:
            rivals[key].update(keys[:_PLOTTED])
    looks: dict[RowKey, Look] = {}
    for turn, key in enumerate(sorted(best, key=lambda key: (best[key], key))):
        taken = Counter(looks[rival] for rival in rivals[key] if rival in looks)
        looks[key] = _rarest(taken) if rivals[key] else _LOOKS[turn % len(_LOOKS)]
    return looks


def _rarest(taken: Counter[Look]) -> Look:
    colours = Counter(look.colour for look in taken.elements())
    return min(_LOOKS, key=lambda look: (taken[look], colours[look.colour]))
