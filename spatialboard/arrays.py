"""What code needs to run on both NumPy arrays and torch tensors, through the array API."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from types import ModuleType
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")

# A NumPy array or a torch tensor.
Array: TypeAlias = Any
# The array API's functions for one of those libraries, by convention named `xp`.
Namespace: TypeAlias = ModuleType

# NumPy follows the standard by itself from 2.1 on, and its wrapper takes 0.1 s to import.
NUMPY = np if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else None


def namespace(array: Array) -> Namespace:
    """The functions that work on this array."""
    if isinstance(array, np.ndarray | np.generic):
        return NUMPY or import_module("array_api_compat.numpy")
    # A value that is being traced for the compiler brings its own.
    return getattr(array, "xp", None) or import_module("array_api_compat.torch")


def to_numpy(array: Array) -> NDArray[Any]:
    """The array's values on the host. This waits for a GPU to finish its queue."""
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


def quietly(function: Callable[P, T]) -> Callable[P, T]:
    """Turns off NumPy's warnings about NaN and infinity, which here mark failed predictions.

    NumPy keeps this setting per thread, so a function that a new thread runs needs it again.
    """

    @wraps(function)
    def quiet(*args: P.args, **kwargs: P.kwargs) -> T:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return quiet
