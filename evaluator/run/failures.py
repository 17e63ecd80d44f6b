"""What can go wrong in a run, told without an exception's text, which could quote the truth."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spatialboard import shipped
from spatialboard.bundles.refusals import Reason
from spatialboard.errors import UserError


class NotScored(NamedTuple):
    reason: Reason
    # For the maintainer's terminal. It never reaches results/.
    detail: str = ""


class BoardChanged(UserError):
    """A bundle is no longer the one that the run was planned for."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: keeps changing while it is scored. Run `score` again.")


def whereabouts(error: BaseException) -> str:
    """The exception's type, and the last line of this project that it passed through."""
    ours = (shipped.PACKAGE, shipped.ROOT / "evaluator")
    places = [
        f" at {path.relative_to(package.parent).as_posix()}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        for package in ours
        if (path := Path(frame.f_code.co_filename)).is_relative_to(package)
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
