"""What is wrong with an output, raised where its file and item are not known."""

from collections.abc import Iterator
from contextlib import contextmanager

from spatialboard.errors import UserError


class Fault(Exception):
    """A cause and its fix, worded to follow a file's name. It quotes none of the file's values."""


def damaged(kind: str) -> Fault:
    return Fault(f"is cut short or damaged, or is not {kind}. Write or copy it again.")


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except Exception:  # Decoders raise whatever a damaged file makes them trip over.
        raise damaged(kind) from None


def cause(error: Fault | OSError) -> str:
    return str(error) if isinstance(error, Fault) else f"cannot be read ({error.strerror})."


@contextmanager
def blaming(where: object) -> Iterator[None]:
    try:
        yield
    except (Fault, OSError) as error:
        raise UserError(f"{where}: {cause(error)}") from None
