"""What can go wrong in a run, told without an exception's text, which could quote the truth."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spatialboard.bundles.refusals import Reason
from spatialboard.errors import UserError

_LIBRARIES = {*sys.stdlib_module_names, "array_api_compat", "numpy", "torch"}


class NotScored(NamedTuple):
    reason: Reason
    # For the maintainer's terminal. It never reaches results/.
    detail: str = ""


class Undecided(UserError):
    """A task is left as it is until a maintainer acts. The other tasks are scored."""


class BoardChanged(UserError):
    """A bundle is no longer the one that the run was planned for."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: keeps changing while it is scored. Run `score` again.")


def whereabouts(error: BaseException) -> str:
    """The exception's type, and the last line of ours, or of a plug-in, that it passed through."""
    places = [
        f" in {module}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (module := frame.f_globals.get("__name__", "")).partition(".")[0] not in _LIBRARIES
    ]
    return type(error).__name__ + "".join(places[-1:])


@contextmanager
def discreetly() -> Iterator[None]:
    """Lets out only messages that were written to be shown, and no traceback."""
    try:
        yield
    except (UserError, OSError):
        raise
    except Exception as error:
        raise UserError(
            f"Scoring failed with {whereabouts(error)}. Its text is withheld, as it could quote "
            "the truth. To see it, run `spatialboard evaluate` on the task, in private."
        ) from None
