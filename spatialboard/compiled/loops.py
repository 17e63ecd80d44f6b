"""Plain Python loops over arrays, compiled by Numba when they are first called."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from functools import cache, wraps
from types import CodeType
from typing import Any, ParamSpec

import numpy as np

P = ParamSpec("P")


def compiled_loop(function: Callable[P, None]) -> Callable[P, None]:
    """For a function of whole numbers and C-contiguous arrays, which writes into some of those.

    It sees each array as flat and without a length, and no index is checked. It must not allocate
    or raise, and may use only its arguments, its inner functions and Python's built-ins.
    """
    code = function.__code__
    if shared := set(_names(code)) & function.__globals__.keys() | set(code.co_freevars):
        raise TypeError(f"{function.__name__} uses {shared}, whose changes the cache would miss.")

    @cache
    def for_types(dtypes: tuple[str | None, ...]) -> Any:
        from spatialboard.compiled import machine_code

        parts = [*_parts(code), *_parts(_translated.__code__)]
        return machine_code.load(
            repr((sys.implementation.cache_tag, parts, dtypes)),
            lambda: _translated(function, dtypes),
            [ctypes.c_void_p if dtype else ctypes.c_int64 for dtype in dtypes],
        )

    @wraps(function)
    def call(*arguments: Any) -> None:
        dtypes = tuple(a.dtype.str if isinstance(a, np.ndarray) else None for a in arguments)
        for_types(dtypes)(
            *(_address(a) if d else a for a, d in zip(arguments, dtypes, strict=True))
        )

    return call  # type: ignore[return-value]


def _address(array: np.ndarray) -> int:
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError("A compiled loop takes only aligned, C-contiguous arrays.")
    return array.ctypes.data


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _parts(code: CodeType) -> Iterator[object]:
    """What Numba compiles: the code in memory, which a file on disk may no longer match."""
    yield code.co_code, code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
    for constant in code.co_consts:
        yield [*_parts(constant)] if isinstance(constant, CodeType) else constant


def _translated(function: Callable[..., None], dtypes: tuple[str | None, ...]) -> str:
    from unittest.mock import patch

    import numba

    from spatialboard.compiled.machine_code import ENTRY

    types: Any = numba.types
    arguments = (
        types.CPointer(numba.from_dtype(np.dtype(d))) if d else types.int64 for d in dtypes
    )
    # Inlined into its C wrapper, which then needs nothing of Numba's to report exceptions.
    options: Any = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    # A user may have set NUMBA_DISABLE_JIT to debug code of their own.
    with patch.object(numba.config, "DISABLE_JIT", 0):
        made = numba.cfunc(types.void(*arguments), **options)(function)
    return str(made.inspect_llvm().replace(made.native_name, ENTRY))
