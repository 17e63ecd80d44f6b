"""Runs an elementwise formula over maps: in one compiled pass for NumPy, step by step for torch.

A formula's arguments are arrays that broadcast to (frames, height, width), tuples of arguments, or
hashable constants. It is traced once for each combination of types and constants, so it must
depend on nothing else. NumPy takes one frame at a time.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spatialboard.arrays import Array, namespace
from spatialboard.compiled.tracing import Traced, from_half, masked, steps_of

if TYPE_CHECKING:
    from spatialboard.compiled.vector_code import Program

# Gives a mask, and then the terms to sum where it is true.
Summand = Callable[..., Iterable[Array]]
# Values of a point map lie this far apart. Any that lie farther are copied together first.
_WIDEST_STRIDE = 3


def summed(formula: Summand, *arguments: Any) -> Array:
    """(1 + terms, frames) in float64: the number of pixels in the mask, and each term's sum."""
    if (call := _prepared(formula, arguments, sums=True)) is None:
        return summed_stepwise(formula, *arguments)
    totals = np.zeros((len(call.code.dtypes), call.code.lanes))
    call.run([totals.ctypes.data, 0])
    return totals.sum(1, keepdims=True)


def summed_stepwise(formula: Summand, *arguments: Any) -> Array:
    """As `summed`, for any formula. Selecting the mask's pixels first would stall a GPU."""
    terms = iter(formula(*arguments))
    xp = namespace(mask := next(terms))
    kept = (t & mask if t.dtype == xp.bool else xp.where(mask, t, 0) for t in chain([mask], terms))
    return xp.stack([term.sum((1, 2), dtype=xp.float64) for term in kept])


def mapped(formula: Callable[..., Array], *arguments: Any) -> Array:
    """What the formula gives: a map, or a tuple of maps."""
    if (call := _prepared(formula, arguments, sums=False)) is None:
        return formula(*arguments)
    maps = [np.empty(call.shape, dtype) for dtype in call.code.dtypes]
    call.run([n for each in maps for n in (each.ctypes.data, each.strides[-2])])
    return maps[0] if len(maps) == 1 else tuple(maps)


def as_float32(maps: np.ndarray) -> np.ndarray:
    """NumPy itself converts half precision one value at a time."""
    if maps.dtype == np.float16 and maps.flags.c_contiguous:
        return np.reshape(mapped(from_half, maps.view(np.int16).reshape(1, -1)), maps.shape)
    with np.errstate(over="ignore"):
        return maps.astype(np.float32, copy=False)


class _Input(NamedTuple):
    dtype: np.dtype[Any]
    stride: int


class _Code(NamedTuple):
    function: Callable[[int, int, int], None]
    dtypes: Sequence[np.dtype[Any]]
    lanes: int


class _Call(NamedTuple):
    code: _Code
    arrays: list[np.ndarray]
    shape: tuple[int, ...]

    def run(self, outputs: list[int]) -> None:
        table: list[int] = []
        for array in self.arrays:
            table += array.ctypes.data, array.strides[-2] if array.shape[-2] > 1 else 0
        entries = np.array(table + outputs, np.int64)
        self.code.function(entries.ctypes.data, *self.shape[-2:])


def _prepared(formula: Callable[..., Any], arguments: Any, *, sums: bool) -> _Call | None:
    """None if the arrays are torch's."""
    arrays: list[np.ndarray] = []
    outline = _outline(arguments, arrays)
    if not arrays:
        return None
    # The compiled pass checks no index, so this is what keeps it inside the arrays.
    shape = _common_shape(tuple(array.shape for array in arrays))
    return _Call(_compiled(formula, outline, sums), arrays, shape)


@lru_cache(maxsize=256)
def _common_shape(shapes: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    shape = np.broadcast_shapes(*shapes)
    if set(shape[:-2]) - {1} or min(map(len, shapes)) < 2:
        raise ValueError(f"A compiled pass takes the maps of one frame, and not {shapes}.")
    return shape


def _outline(value: Any, arrays: list[np.ndarray]) -> Any:
    """The value with only a description of each array, which is itself added to the list."""
    if isinstance(value, tuple):
        return type(value), *[_outline(each, arrays) for each in value]
    if not isinstance(value, np.ndarray):
        return value
    stride, rest = divmod(value.strides[-1], value.itemsize)
    if rest or not 0 <= stride <= _WIDEST_STRIDE or not value.dtype.isnative:
        value, stride = np.ascontiguousarray(value, value.dtype.newbyteorder("=")), 1
    arrays.append(value)
    return _Input(value.dtype, stride if value.shape[-1] > 1 else 0)


@lru_cache(maxsize=256)
def _compiled(formula: Callable[..., Any], outline: Any, sums: bool) -> _Code:
    from spatialboard.compiled import vector_code

    strides: list[int] = []
    positions = count()

    def traced(part: Any) -> Any:
        if isinstance(part, _Input):
            if part.dtype.kind not in "biu" and part.dtype not in (np.float32, np.float64):
                raise TypeError(f"A compiled pass cannot read {part.dtype}.")
            strides.append(part.stride)
            return Traced("input", part.dtype, detail=next(positions))
        return tuple.__new__(part[0], map(traced, part[1:])) if isinstance(part, tuple) else part

    found = formula(*traced(outline))
    results = [found] if isinstance(found, Traced) else list(found)
    if sums:
        results[1:] = [masked(term, results[0]) for term in results[1:]]
    function = _function(vector_code.Program(*steps_of(results), tuple(strides), sums))
    return _Code(function, [result.dtype for result in results], vector_code.LANES)


@lru_cache(maxsize=256)
def _function(program: "Program") -> Any:
    from spatialboard.compiled import machine_code, vector_code

    # Keyed by what the formula has just done, the cache cannot outlive a change to that formula.
    return machine_code.load(
        repr((program, vector_code.SOURCE)),
        lambda: vector_code.translated(program),
        (ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64),
    )
