"""Small matrices written as text. Brackets, commas and remarks after # are allowed."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spatialboard import limits
from spatialboard.errors import UserError
from spatialboard.text import open_text

_MOST_CHARACTERS = 16 * limits.KIB
_WORD = re.compile(r'[^\s,;\[\]()"]+')


def words_by_line(text: str) -> list[list[str]]:
    """The words of each line, without separators and remarks. An empty line has no words."""
    # Text that was copied from a PDF has the typographic minus sign.
    lines = text.replace("\u2212", "-").splitlines()
    return [_WORD.findall(line.partition("#")[0]) for line in lines]


def read_numbers(path: Path) -> NDArray[np.float64]:
    """The numbers (n,) of a file that holds one matrix, row by row. They may be inf or NaN."""
    with open_text(path) as file:
        text = file.read(_MOST_CHARACTERS + 1)
    if len(text) > _MOST_CHARACTERS:
        raise UserError(f"{path}: is far too long for one matrix. Give each frame its own file.")
    numbers = []
    for line, words in enumerate(words_by_line(text), start=1):
        for word in words:
            try:
                numbers.append(float(word))
            except ValueError:
                raise UserError(
                    f"{path}, line {line}: {word[:40]!r} is not a number. Put # before a remark."
                ) from None
    return np.array(numbers)
