"""Mistakes that a user can fix. Commands print these without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

SHOWN_IN_FULL = 20


class UserError(Exception):
    """One or more mistakes, each naming the file, the item and the fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        lines = list(self.problems[:SHOWN_IN_FULL])
        if len(self.problems) > SHOWN_IN_FULL:
            lines.append(f"... and {len(self.problems) - SHOWN_IN_FULL} more.")
        return "\n".join(lines)


class Problems:
    """Gathers a run's mistakes; as a context manager, raises them together on leaving."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def collect(self, where: str = "") -> Iterator[None]:
        """Notes a UserError raised in the block, and carries on after the block."""
        try:
            yield
        except UserError as error:
            self.found.extend(f"{where}: {each}" if where else each for each in error.problems)

    def raise_if_any(self) -> None:
        if self.found:
            raise UserError(*dict.fromkeys(self.found))

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UserError):
            self.found.extend(error.problems)
        elif error is not None:
            return
        self.raise_if_any()


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or lists them."""
    names = list(choices)
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {examples(names, 12)}." if names else "There are none."


def examples(names: Iterable[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
