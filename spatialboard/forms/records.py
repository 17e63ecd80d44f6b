"""Each item's record, made when it is asked for. Faults are gathered by their cause."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from typing import Generic, TypeVar

import numpy as np

from spatialboard.errors import SHOWN_IN_FULL, UserError, examples
from spatialboard.forms.faults import Fault, cause
from spatialboard.forms.request import Request
from spatialboard.machine import usable_cores

Record = TypeVar("Record")

# Below this many seconds per file, threads lose more to the interpreter's lock than they gain.
_WORTH_THREADS = 0.001
_TIMED_FILES = _MOST_THREADS = 8


class Records(Generic[Record]):
    def __init__(
        self,
        request: Request,
        where: str,
        places: Mapping[int, str],
        make: Callable[[int], Record | None],
    ) -> None:
        """`where` names all of them in a message, and `places` each one, by its item's position."""
        self.request, self.where, self.places, self.make = request, where, places, make
        # By cause and then by place: the ids of the items that have it.
        self.faults: dict[str, dict[str, dict[str, None]]] = {}

    def get(self, position: int) -> Record | None:
        """None for an item that is left out, that the method failed on, or that has a fault."""
        try:
            with np.errstate(all="ignore"):
                return self.make(position) if position in self.places else None
        except (Fault, OSError) as error:
            place, item = self.places[position], self.request.task.items[position].id
            self.faults.setdefault(cause(error), {}).setdefault(place, {})[item] = None
        except UserError as error:
            self.faults.setdefault("", {}).update({problem: {} for problem in error.problems})
        return None

    @cached_property
    def _items_in(self) -> Counter[str]:
        return Counter(self.places.values())

    def each(self, take: Callable[[int, Record], object] = lambda position, record: None) -> None:
        """Hands over every record, from any thread, and then raises their faults."""
        done, seconds = 0, list[float]()

        def read(positions: list[int]) -> int:
            for position in positions:
                if (record := self.get(position)) is not None:
                    take(position, record)
            return len(positions)

        # A stack of maps is read by one thread, in order.
        files = (list(positions) for _, positions in groupby(self.places, self.places.get))
        for positions in files:
            start = time.perf_counter()
            self.request.progress(done := done + read(positions), len(self.places))
            if len(seconds) < _TIMED_FILES:
                seconds.append(time.perf_counter() - start)
                if len(seconds) > 1 and min(seconds[-2:]) > _WORTH_THREADS:
                    break
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
        try:
            for count in pool.map(read, files):
                self.request.progress(done := done + count, len(self.places))
        finally:
            pool.shutdown(cancel_futures=True)
        self.raise_faults()

    def _named(self, place: str, items: list[str]) -> str:
        """With its items, unless the place says which they are or all of a stack has the fault."""
        count = self._items_in[place]
        clear = not items or (len(items) == count and (count > 1 or items[0] in place))
        return place if clear else f"{place} ({examples(items)})"

    def raise_faults(self) -> None:
        """A fault of many files, such as a missing --scale, must not crowd out the others."""
        problems = []
        for why, places in self.faults.items():
            listed = [self._named(place, list(places[place])) for place in sorted(places)]
            if why and len(listed) > SHOWN_IN_FULL:
                listed = [f"{listed[0]} (and {len(listed) - 1:,} more files)"]
            problems += [f"{place}: {why}" if why else place for place in listed]
        if problems:
            raise UserError(*sorted(problems))
