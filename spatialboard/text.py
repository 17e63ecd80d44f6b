"""Users' text files, and users' text on a terminal."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from spatialboard.errors import UserError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Opens a UTF-8 file with its line ends kept. Failing to read it is the user's to fix."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(
            f"{path}: is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8')."
        ) from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}).") from None


@lru_cache(maxsize=1024)
def plain_key(name: str) -> str:
    """A column or field name as code spells it: 'Open Weights ' gives 'open_weights'."""
    return re.sub(r"[\s\-]+", "_", name.strip().lower())


def composed(text: str) -> str:
    """With 'é' as one character. macOS writes it as 'e' and an accent, which looks the same."""
    return unicodedata.normalize("NFC", text)


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as '1 scene' or '1,200 scenes'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def byte_size(number: int) -> str:
    """Such as '3.2 MiB'."""
    power = min(max(number.bit_length() - 1, 10) // 10, 4)
    return f"{number / 1024**power:,.1f} {'KMGT'[power - 1]}iB"


def printable(text: str) -> str:
    """Text without the characters that would steer a terminal or reorder a line."""
    return _CONTROLS.sub("\ufffd", text)


def say(message: str) -> None:
    """Progress and messages, which go to standard error."""
    print(printable(message), file=sys.stderr)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def never_a_formula(text: str) -> str:
    """For a cell of a CSV file, which a spreadsheet would otherwise run."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
