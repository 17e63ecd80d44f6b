"""Rewrites the list `inputs` in benchmark.yml, and leaves every other line as it is."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import indent

import yaml

from spatialboard.board.benchmarks import BenchmarkSpec, Download
from spatialboard.board.records import parse_yaml
from spatialboard.errors import UserError
from spatialboard.text import open_text, plain_key


def with_entries(path: Path, replaces: Callable[[Download], bool], new: Sequence[Download]) -> str:
    """The file's text with the new entries in the place of those that they replace."""
    with open_text(path) as file:
        original = file.read()
    spec = parse_yaml(original, str(path), BenchmarkSpec)
    kept = [entry for entry in spec.inputs if not replaces(entry)]
    if [entry for entry in spec.inputs if replaces(entry)] == list(new):
        return original
    text = original.replace("\r\n", "\n").removesuffix("\n") + "\n"
    text = _edited(text, spec.inputs, replaces, new)
    try:
        changed = parse_yaml(text, str(path), BenchmarkSpec)
    except UserError:
        changed = None
    if changed != spec.model_copy(update={"inputs": (*kept, *new)}):
        raise UserError(
            f"{path}: is written in a style that cannot be edited safely. Start each field on a "
            "line of its own, and each entry of `inputs` with '- '. Then run the command again."
        )
    return text.replace("\n", "\r\n") if "\r\n" in original else text


def _edited(
    text: str,
    old: Sequence[Download],
    replaces: Callable[[Download], bool],
    new: Sequence[Download],
) -> str:
    lines = text.split("\n")
    document = yaml.compose(text)
    assert document is not None
    fields = {plain_key(key.value): (key, value) for key, value in document.value}
    if "inputs" not in fields:
        at = fields["tasks"][0].start_mark.line
        # Comments just above `tasks` are about it.
        while at and lines[at - 1].startswith("#"):
            at -= 1
        return "\n".join([*lines[:at], "inputs:", _block(new, 2), *lines[at:]])
    key, value = fields["inputs"]
    first, last = key.start_mark.line, _last_line(value, text)
    if not isinstance(value, yaml.SequenceNode) or value.flow_style:
        entries = [*(entry for entry in old if not replaces(entry)), *new]
        notes = _comments(value, text, first, last)
        return "\n".join(
            [*lines[:first], *notes, "inputs:", _block(entries, 2), *lines[last + 1 :]]
        )
    notes = []
    for entry, node in zip(old, value.value, strict=True):
        if replaces(entry):
            start, end = node.start_mark.line, _last_line(node, text)
            notes += _comments(node, text, start, end)
            lines[start : end + 1] = ["\0"] * (end + 1 - start)
    column = value.start_mark.column
    added = [*(" " * column + note for note in notes), _block(new, column)]
    edited = [*lines[: last + 1], *added, *lines[last + 1 :]]
    return "\n".join(line for line in edited if line != "\0")


def _scalars(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.ScalarNode):
        return [node]
    is_mapping = isinstance(node, yaml.MappingNode)
    inner = [each for pair in node.value for each in pair] if is_mapping else node.value
    return [scalar for each in inner for scalar in _scalars(each)]


def _last_line(node: yaml.Node, text: str) -> int:
    """A block's own end lies after the comments that follow it, so this goes by its last value."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _last_line(last[1] if isinstance(node, yaml.MappingNode) else last, text)
    return text[: node.end_mark.index].rstrip().count("\n")


def _comments(node: yaml.Node, text: str, first: int, last: int) -> list[str]:
    """Those on these lines, which are about to go. A '#' inside a value starts none."""
    letters = list(text)
    for scalar in _scalars(node):
        for at in range(scalar.start_mark.index, scalar.end_mark.index):
            letters[at] = "\n" if letters[at] == "\n" else " "
    lines = "".join(letters).split("\n")[first : last + 1]
    return [found[0] for line in lines if (found := re.search("#.*", line))]


def _block(entries: Sequence[Download], column: int) -> str:
    fields = [entry.model_dump(mode="json", exclude_defaults=True) for entry in entries]
    written = yaml.safe_dump(
        fields, sort_keys=False, allow_unicode=True, default_flow_style=False, width=1000
    )
    return indent(written, " " * column).rstrip("\n")
