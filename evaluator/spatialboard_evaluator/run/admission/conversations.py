"""Comments on pull requests. Each is made once, whatever fails in between."""

import contextlib
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from spatialboard import atomic, github
from spatialboard.board.records import Record
from spatialboard.results.fingerprints import digest

# GitHub asks for this many seconds between two writes.
PAUSE = 1.0
_MOST_LETTERS = 60_000
_MARK = "<!-- spatialboard "


class Notes(Record):
    """Only spares questions to GitHub, which has the last word."""

    # By pull request: its commit, and the earliest time by which GitHub is known to have had it.
    received: dict[int, tuple[str, datetime]] = Field(default_factory=dict)
    # By pull request: the mark of the last comment.
    said: dict[int, str] = Field(default_factory=dict)
    # By open pull request: the situation in which it was last found not to be ready.
    held: dict[int, str] = Field(default_factory=dict)
    # Merged pull requests about which there is no more to say.
    finished: set[int] = Field(default_factory=set)


@dataclass(frozen=True)
class Conversations:
    home: str
    path: Path
    dry: bool

    @cached_property
    def notes(self) -> Notes:
        with contextlib.suppress(FileNotFoundError, ValidationError):
            return Notes.model_validate_json(self.path.read_bytes())
        return Notes()

    def save(self) -> None:
        if not self.dry:
            atomic.write(self.path, self.notes.model_dump_json())

    def received(self, number: int, head: str, known: datetime) -> datetime:
        """A comment moves a pull request's own time on, so the earliest is kept."""
        earlier, then = self.notes.received.get(number, (None, known))
        self.notes.received[number] = head, min(known, then) if earlier == head else known
        return self.notes.received[number][1]

    def tell(self, number: int, about: object, text: str) -> None:
        """Comments, unless the last comment was `about` the same."""
        mark = f"{_MARK}{digest(about)} -->"
        if self.dry or self.notes.said.get(number) == mark:
            return
        # If the reply is lost, only GitHub knows which comment is the last.
        self.notes.said.pop(number, None)
        self.save()
        comments = f"repos/{self.home}/issues/{number}/comments"
        ours = [each["body"] for each in github.every(comments) if self._is_ours(each)]
        if not (ours and ours[-1].startswith(mark)):
            github.post(comments, body=f"{mark}\n{text[:_MOST_LETTERS]}")
            time.sleep(PAUSE)
        self.notes.said[number] = mark

    def _is_ours(self, comment: dict[str, Any]) -> bool:
        """Anyone can write the mark. An app's token has no login to ask for."""
        if not (comment.get("body") or "").startswith(_MARK) or not (user := comment["user"]):
            return False
        return bool(user["type"] == "Bot" or user["login"].lower() == self._login)

    @cached_property
    def _login(self) -> str:
        return github.login()
