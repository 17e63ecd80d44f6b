"""Stands in for arrays, to record what an elementwise formula does with them.

A formula that does anything else, such as a sum or an `if`, raises here.
"""

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

BOOL, FLOAT32, FLOAT64 = np.dtype(bool), np.dtype("f4"), np.dtype("f8")
_MOST_MULTIPLIED_POWER = 16


class Untraceable(Exception):
    """A formula does something that cannot be compiled."""


class Step(NamedTuple):
    """One operation. Its operands are earlier steps, by their positions."""

    operation: str
    dtype: str
    operands: tuple[int, ...]
    # The position of an input, or the bytes of a constant.
    detail: Any


def _arithmetic(operation: str, *, swapped: bool = False) -> Callable[[Any, Any], "Traced"]:
    def apply(own: Any, other: Any) -> "Traced":
        a, b = _alike(other, own) if swapped else _alike(own, other)
        if a.dtype == BOOL:
            raise Untraceable
        return Traced(operation, a.dtype, (a, b))

    return apply


def _comparison(operation: str) -> Callable[[Any, Any], Any]:
    def apply(own: Any, other: Any) -> "Traced":
        a, b = _alike(own, other)
        return Traced(operation, BOOL, (_floats(a), _floats(b)))

    return apply


def _logic(operation: str) -> Callable[[Any, Any], "Traced"]:
    def apply(own: Any, other: Any) -> "Traced":
        a, b = _alike(own, other)
        if a.dtype.kind == "f":
            raise Untraceable
        return Traced(operation, a.dtype, (a, b))

    return apply


class Traced:
    """The value of one pixel, as an operation on other such values."""

    # NumPy's scalars then leave an operator to this class, and NumPy's functions refuse it.
    __array_ufunc__ = None
    shape = ()

    def __init__(
        self, operation: str, dtype: Any, operands: Sequence["Traced"] = (), detail: Any = None
    ) -> None:
        self.operation, self.dtype = operation, np.dtype(dtype)
        self.operands, self.detail, self.xp = operands, detail, FUNCTIONS

    __add__, __radd__ = _arithmetic("+"), _arithmetic("+", swapped=True)
    __sub__, __rsub__ = _arithmetic("-"), _arithmetic("-", swapped=True)
    __mul__, __rmul__ = _arithmetic("*"), _arithmetic("*", swapped=True)
    __truediv__, __rtruediv__ = _arithmetic("/"), _arithmetic("/", swapped=True)
    __lt__, __le__, __eq__ = _comparison("<"), _comparison("<="), _comparison("==")
    __gt__, __ge__, __ne__ = _comparison(">"), _comparison(">="), _comparison("!=")
    __and__ = __rand__ = _logic("&")
    __or__ = __ror__ = _logic("|")
    __xor__ = __rxor__ = _logic("^")

    def __invert__(self) -> "Traced":
        return self ^ (True if self.dtype == BOOL else ~self.dtype.type(0))

    def __neg__(self) -> "Traced":
        return _floats_only(self) * -1

    def __abs__(self) -> "Traced":
        return Traced("abs", self.dtype, (_floats_only(self),))

    def __pow__(self, power: Any) -> "Traced":
        if not isinstance(power, int | float) or 2 * power % 1:
            raise Untraceable
        if power < 0:
            return 1 / self**-power
        if power > _MOST_MULTIPLIED_POWER:
            raise Untraceable
        factors = [_floats_only(self)] * int(power) + ([sqrt(self)] if power % 1 else [])
        return math.prod(factors[1:], start=factors[0]) if factors else full_like(self, 1)

    def clip(self, min: Any = None, max: Any = None) -> "Traced":
        low = self if min is None else maximum(self, min)
        return low if max is None else minimum(low, max)

    def _refuse(self, *_: object, **__: object) -> Any:
        raise Untraceable

    # Changing an array in place would also change it under its other names.
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse
    __iand__ = __ior__ = __ixor__ = __bool__ = __array__ = __array_function__ = _refuse


def _constant(value: Any, dtype: np.dtype[Any]) -> Traced:
    if not isinstance(value, int | float | np.number | np.bool_):
        raise Untraceable
    return Traced("constant", dtype, detail=np.array(value, dtype).tobytes())


def _alike(*values: Any) -> list[Traced]:
    """In one type. As in torch, a plain number takes that of the arrays beside it, if it can."""
    dtype = np.result_type(BOOL, *(v.dtype for v in values if isinstance(v, Traced)))
    if dtype == BOOL and not all(isinstance(v, Traced | bool | np.bool_) for v in values):
        dtype = FLOAT64
    if dtype.kind in "iu" and any(isinstance(v, float | np.floating) for v in values):
        dtype = FLOAT64
    return [astype(v, dtype) if isinstance(v, Traced) else _constant(v, dtype) for v in values]


def _floats(x: Traced) -> Traced:
    return x if x.dtype.kind == "f" else astype(x, FLOAT64)


def _floats_only(x: Traced) -> Traced:
    if x.dtype.kind != "f":
        raise Untraceable
    return x


def astype(x: Traced, dtype: Any, copy: bool = True) -> Traced:
    if (dtype := np.dtype(dtype)) == x.dtype:
        return x
    if dtype not in (BOOL, FLOAT32, FLOAT64):
        raise Untraceable
    return x != 0 if dtype == BOOL else Traced("convert", dtype, (x,))


def full_like(x: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    return _constant(fill_value, astype(x, x.dtype if dtype is None else dtype).dtype)


def where(condition: Traced, chosen: Any, otherwise: Any) -> Traced:
    a, b = _alike(chosen, otherwise)
    return Traced("where", a.dtype, (astype(condition, BOOL), a, b))


def _extreme(wins: str) -> Callable[[Any, Any], Traced]:
    def apply(a: Any, b: Any) -> Traced:
        """NaN if either is."""
        found = where(_comparison(wins)(b, a), b, a)
        return where(b != b, b, found) if isinstance(b, Traced) or b != b else found

    return lambda a, b: apply(a, b) if isinstance(a, Traced) else apply(b, a)


minimum, maximum = _extreme("<"), _extreme(">")


def sqrt(x: Traced) -> Traced:
    return Traced("sqrt", x.dtype, (_floats_only(x),))


def _multiply_add(*values: Any) -> Traced:
    operands = _alike(*values)
    return Traced("multiply-add", operands[0].dtype, operands)


def log_of_normal(x: Traced) -> Traced:
    """For positive, finite numbers of full precision. The C library's takes one pixel at a time."""
    digits, whole = np.finfo(_floats_only(x).dtype).nmant, np.dtype(f"i{x.dtype.itemsize}")
    # x = m · 2ᵉ, with m between √½ and √2.
    root_half = int(np.array(0.5**0.5, x.dtype).view(whole))
    bits = Traced("reinterpret", whole, (x,)) - root_half
    exponent = astype(Traced(">>", whole, _alike(bits, digits)), x.dtype)
    m = Traced("reinterpret", x.dtype, ((bits & (1 << digits) - 1) + root_half,))
    # ln m = 2 · (s + s³/3 + s⁵/5 + ...), and each term gives five more bits.
    s, last = (m - 1) / (m + 1), 2 * (digits // 5) + 1
    square, series = s * s, full_like(x, 2 / last)
    for odd in range(last - 2, 0, -2):
        series = _multiply_add(series, square, 2 / odd)
    return _multiply_add(s, series, exponent * math.log(2))


def log(x: Traced) -> Traced:
    info = np.finfo(_floats_only(x).dtype)
    tiny, shift = x < float(info.tiny), full_like(x, info.nmant * math.log(2))
    found = log_of_normal(where(tiny, x * 2.0**info.nmant, x)) - where(tiny, shift, 0)
    unusual = where(x == 0, full_like(x, -math.inf), math.nan)
    return where(x > 0, where(x < math.inf, found, x), unusual)


def exp(x: Traced) -> Traced:
    info, whole = np.finfo(_floats_only(x).dtype), np.dtype(f"i{x.dtype.itemsize}")
    x, rounder = x.clip(-1.25 * info.maxexp, 1.25 * info.maxexp), 1.5 * 2.0**info.nmant
    # x = n · ln 2 + r. The first part of ln 2 has so few digits that its product is exact.
    rounded = x * (1 / math.log(2)) + rounder
    n = rounded - rounder
    r = x - n * 0.693359375 + n * 2.1219444005469058e-4
    last = info.nmant // 5 + 3
    series = full_like(x, 1 / math.factorial(last))
    for power in reversed(range(last)):
        series = _multiply_add(series, r, 1 / math.factorial(power))
    # 2ⁿ is made from its bits, in two halves, since it may itself be out of range.
    n = Traced("reinterpret", whole, (rounded,)) - int(np.array(rounder, x.dtype).view(whole))
    half = Traced(">>", whole, _alike(n, 1))
    for part in half, n - half:
        bits = (part + (info.maxexp - 1)) * (1 << info.nmant)
        series = series * Traced("reinterpret", x.dtype, (bits,))
    return series


def from_half(bits: Traced) -> Traced:
    """Float32 from the bits of a float16, given as int16."""
    whole = Traced("widen", np.int32, (bits,))
    size = Traced("reinterpret", FLOAT32, ((whole & 0x7FFF) * (1 << 13),)) * 2.0**112
    # The highest exponent stands for infinity and NaN.
    size = where(size < 2**16, size, where(size == 2**16, full_like(size, math.inf), math.nan))
    return where(astype(whole, FLOAT32) < 0, -size, size)


def masked(term: Traced, mask: Traced) -> Traced:
    """Zero outside the mask. The masking comes as early as it can, so that terms share it."""
    if term.operation in ("<", "<=", ">", ">="):
        value, bound = term.operands
        return Traced(term.operation, BOOL, (where(mask, value, math.nan), bound))
    if term.dtype == BOOL:
        return term & mask
    if term.operation in ("*", "abs", "convert") and term.operands[0].dtype.kind == "f":
        return Traced(term.operation, term.dtype, [masked(each, mask) for each in term.operands])
    return where(mask, _floats(term), 0)


# What `xp` is to a traced formula: a part of the array API.
FUNCTIONS: Any = SimpleNamespace(
    bool=BOOL,
    float32=FLOAT32,
    float64=FLOAT64,
    e=math.e,
    inf=math.inf,
    nan=math.nan,
    pi=math.pi,
    abs=abs,
    astype=astype,
    clip=Traced.clip,
    exp=exp,
    full_like=full_like,
    isfinite=lambda x: abs(_floats(x)) < math.inf,
    isinf=lambda x: abs(_floats(x)) == math.inf,
    isnan=lambda x: _floats(x) != x,
    log=log,
    log_of_normal=log_of_normal,
    log2=lambda x: log(x) / math.log(2),
    log10=lambda x: log(x) / math.log(10),
    logical_and=lambda a, b: astype(a, BOOL) & astype(b, BOOL),
    logical_not=lambda x: ~astype(x, BOOL),
    logical_or=lambda a, b: astype(a, BOOL) | astype(b, BOOL),
    maximum=maximum,
    minimum=minimum,
    ones_like=lambda x, dtype=None: full_like(x, 1, dtype),
    pow=pow,
    sqrt=sqrt,
    square=lambda x: x * x,
    where=where,
    zeros_like=lambda x, dtype=None: full_like(x, 0, dtype),
)


def steps_of(results: Sequence[Traced]) -> tuple[tuple[Step, ...], tuple[int, ...]]:
    """The operations that the results need, each once and in order, and the results' positions."""
    steps: dict[Step, int] = {}
    seen: dict[int, int] = {}

    def position(value: Traced) -> int:
        if id(value) not in seen:
            operands = tuple(map(position, value.operands))
            step = Step(value.operation, value.dtype.str, operands, value.detail)
            seen[id(value)] = steps.setdefault(step, len(steps))
        return seen[id(value)]

    positions = tuple(map(position, results))
    return tuple(steps), positions
