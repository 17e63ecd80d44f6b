"""Turns a method's replies into one of an item's options."""

from collections.abc import Callable, Sequence

from spatialboard.board.benchmarks import TaskSpec
from spatialboard.board.items import Item


def parser_for(item: Item, spec: TaskSpec) -> Callable[[Sequence[str]], str | None]:
    """A function from an item's samples to the label that they give, or None for no answer."""
    labels = {label.lower(): label for label in item.choices}
    return lambda samples: labels.get(samples[0].strip().lower()) if samples else None
