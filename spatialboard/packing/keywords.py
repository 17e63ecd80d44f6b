"""The reading options as keyword arguments of the Python API."""

from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from spatialboard.errors import UserError, suggestion
from spatialboard.forms.containers.in_memory import array_of
from spatialboard.forms.faults import blaming
from spatialboard.forms.options import Reading


def reading_from(function: str, options: dict[str, Any]) -> Reading:
    """The options as the command line would give them, whatever types the script holds them in."""
    types = {option.name: get_args(option.type) for option in fields(Reading)}
    plain: dict[str, Any] = {}
    for name, value in options.items():
        if name not in types:
            raise UserError(f"{function}() has no option {name!r}. {suggestion(name, list(types))}")
        if value is None:
            continue
        if float in types[name]:
            try:
                plain[name] = float(value.item() if hasattr(value, "item") else value)
            except (TypeError, ValueError, RuntimeError, OverflowError):
                raise UserError(f"{function}(): {name}= should be one number.") from None
        elif name in ("intrinsics", "window") and not isinstance(value, str | Path):
            with blaming(f"{function}()"):
                plain[name] = str(array_of(name, value).astype(float).tolist())
        else:
            plain[name] = bool(value) if bool in types[name] else str(value)
    return Reading(**plain)
