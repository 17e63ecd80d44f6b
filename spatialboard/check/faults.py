"""What `check` finds, as lines for a terminal and in the two forms that GitHub shows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spatialboard.errors import UserError
from spatialboard.text import one_line

# A job summary may take 1 MiB, and a character four bytes.
_MOST_SHOWN = 100
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class BoardFault:
    # Relative to the board's folder, with forward slashes.
    path: str
    # Names the file, the cause and the fix.
    message: str
    blocks: bool = True

    @property
    def text(self) -> str:
        """A file's name can hold line ends, and bytes that are not text."""
        return one_line(self.message.encode(errors="replace").decode())[:_LONGEST_LINE]

    @property
    def level(self) -> str:
        return "error" if self.blocks else "warning"

    @property
    def line(self) -> str:
        return f"{self.level}: {self.text}"


class BoardFaults(list[BoardFault]):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root

    def name(self, path: Path | str) -> str:
        return path if isinstance(path, str) else path.relative_to(self.root).as_posix()

    def add(self, path: Path | str, problem: str, *, blocks: bool = True) -> None:
        name = self.name(path)
        self.append(BoardFault(name, f"{self.root / name}: {problem}", blocks))

    @contextmanager
    def reading(self, path: Path | str) -> Iterator[None]:
        """Notes a UserError raised in the block, and carries on after the block."""
        try:
            yield
        except UserError as error:
            self.extend(BoardFault(self.name(path), problem) for problem in error.problems)


def annotations(faults: list[BoardFault]) -> str:
    """Workflow commands, which pin each fault to its file in the pull request."""

    def escaped(text: str, special: str) -> str:
        return re.sub(f"[{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    lines = []
    for fault in _most_pressing(faults):
        file = escaped(one_line(fault.path.encode(errors="replace").decode()), "%:,")
        number = re.match(rf".*?{re.escape(fault.path)}, line (\d+)", fault.text)
        where = f"file={file}" + (f",line={number[1]}" if number else "")
        lines.append(f"::{fault.level} {where}::{escaped(fault.text, '%')}\n")
    return "".join(lines)


def job_summary(faults: list[BoardFault]) -> str:
    """Markdown. Each fault is a code span, in which a stranger's text can do nothing."""
    errors = sum(fault.blocks for fault in faults)
    lines = [f"## Faults to fix: {errors}" if errors else "## Nothing to fix", ""]
    for fault in _most_pressing(faults):
        label = "**Fix**" if fault.blocks else "Note"
        lines.append(f"- {label}: `{fault.text.replace('`', chr(39))}`")
    if len(faults) > _MOST_SHOWN:
        lines.append(f"- ... and {len(faults) - _MOST_SHOWN} more.")
    return "\n".join(lines) + "\n"


def _most_pressing(faults: list[BoardFault]) -> list[BoardFault]:
    return sorted(faults, key=lambda fault: not fault.blocks)[:_MOST_SHOWN]
