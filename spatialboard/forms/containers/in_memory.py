"""Arrays, tensors and dicts of them, as a container like any file's. torch is never imported."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.containers.stored_arrays import Container, Stored, in_memory
from spatialboard.forms.faults import Fault


def _on_the_host(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_on_the_host(entry) for entry in value]
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    return (tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor).numpy()


def array_of(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(_on_the_host(value))
    except (ValueError, TypeError):
        array = np.array(None)
    if array.dtype.kind not in "fiub":
        raise Fault(
            f"has a {type(value).__name__} as its {name}. Give an array or a tensor of numbers."
        )
    return array


def _stored(name: str, value: Any) -> Stored:
    return in_memory(array_of(name, value))


def one_each(
    name: str, value: Any, count: int, is_one: Callable[[NDArray[Any]], bool] | None = None
) -> Sequence[Any]:
    """What goes with a list of outputs, an entry for each. One value may serve them all.

    `is_one` tells whether an array is one value, for values that are more than a number.
    """
    if isinstance(value, list | tuple) and len(value) == count:
        # Its entries may be None or differ in shape. Numbers or rows may make up one value.
        entries: list[Any] = _on_the_host(value)
        if is_one is None or any(e is None or np.ndim(e) > 1 for e in entries):
            return entries
    array = array_of(name, value)
    one = is_one(array) if is_one else array.size == 1
    if one or count == 1:
        return [array] * count
    while len(array) == 1:
        array = array[0]
    if len(array) != count:
        raise Fault(f"has {len(array)} entries in {name}= for {count} items. Give one each.")
    return list(array)


def fields_of(output: Any) -> Mapping[str, Any] | None:
    """A model's named outputs, whether it returns a dict, a dataclass or a named tuple."""
    if isinstance(output, Mapping):
        return output
    if dataclasses.is_dataclass(output):
        return {field.name: getattr(output, field.name) for field in dataclasses.fields(output)}
    return output._asdict() if hasattr(output, "_asdict") else None


def container_of(fields: Mapping[str, Any]) -> Container:
    """Only the arrays that are asked for leave their device."""
    return {name: partial(_stored, name, v) for name, v in fields.items() if v is not None}
