"""What GitHub says of the pull requests that are ready to be looked at."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from spatialboard import github
from spatialboard_evaluator.run.admission.conversations import Conversations


@dataclass(frozen=True)
class OpenRequest:
    number: int
    head: str
    author: str
    description: str
    target: str
    # Anyone can open a pull request from another person's fork, and that person can push to it.
    is_from_a_strangers_fork: bool
    # By then, GitHub had the head.
    received: datetime

    def is_unchanged(self, home: str) -> bool:
        now = _if_ready(github.get(f"repos/{home}/pulls/{self.number}"), home)
        return now is not None and replace(now, received=self.received) == self


def open_requests(talk: Conversations, branch: str) -> list[OpenRequest]:
    """In the order in which their latest commits came."""
    listed = github.every(f"repos/{talk.home}/pulls", state="open", base=branch, direction="asc")
    ready = {
        each.number: replace(each, received=talk.received(each.number, each.head, each.received))
        for each in filter(None, (_if_ready(fields, talk.home) for fields in listed))
    }
    return sorted(ready.values(), key=lambda each: each.received)


def _if_ready(fields: dict[str, Any], home: str) -> OpenRequest | None:
    if fields["state"] != "open" or fields.get("draft") or not fields["user"]:
        return None
    author = fields["user"]["login"].lower()
    # A fork that has been deleted has no name.
    source = (fields["head"]["repo"] or {}).get("full_name", "")
    return OpenRequest(
        number=fields["number"],
        head=fields["head"]["sha"],
        author=author,
        description=fields["body"] or "",
        target=fields["base"]["ref"],
        is_from_a_strangers_fork=source != home and source.partition("/")[0].lower() != author,
        received=datetime.fromisoformat(fields["updated_at"]),
    )
