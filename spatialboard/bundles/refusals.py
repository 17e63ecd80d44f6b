"""Why a bundle has no score. Results name one of these reasons and never an exception's text."""

from typing import Literal

from spatialboard.errors import UserError

Reason = Literal[
    "bad-submission",
    "not-a-file",
    "too-large",
    "unreadable",
    "wrong-place",
    "stale-items",
    "wrong-form",
    "unknown-key",
    "does-not-open",
    "bad-content",
    "host",
    "checksum",
    "download",
    "quota",
    "failed",
    "early",
    "late",
    "disqualified",
    "barred",
]

EXPLANATIONS: dict[Reason, str] = {
    "bad-submission": "Its submission.yml is not valid. `spatialboard check` shows why.",
    "not-a-file": "It is a link or a folder. Commit the file that `pack` wrote.",
    "too-large": "It is too large. Git takes 25 MiB; a URL in submission.yml, what board.yml says.",
    "unreadable": "It is cut, altered or not a bundle. Pack it again.",
    "wrong-place": "It was packed for another method, owner, task or track. Pack it again.",
    "stale-items": "It was packed for other items than the task has now. Pack it again.",
    "wrong-form": "It holds a form or quantity that this task and track cannot score.",
    "unknown-key": "It is sealed to a key that is not this board's. Pack it again here.",
    "does-not-open": "It was changed after sealing, so it does not open. Pack it again.",
    "bad-content": "Its content is not what `pack` writes. Pack it again.",
    "host": "Its URL, or a redirect, is not https on a host that board.yml lists.",
    "checksum": "The download lacks the SHA-256 that submission.yml gives. Correct it, or the URL.",
    "download": "It could not be downloaded. The next run tries again.",
    "quota": "Its owner has used all tries for now. It is scored when one comes free.",
    "failed": "Scoring it failed on the maintainers' side. The next run tries again.",
    "early": "The challenge has not opened yet. It is scored when it does.",
    "late": "It came after the deadline, so it does not count for the challenge. It is scored "
    "when the live board takes entries again.",
    "disqualified": "The maintainers have disqualified this method.",
    "barred": "The maintainers have barred its owner.",
}

# These pass by themselves, so the bundle waits and is not refused.
PASSING: frozenset[Reason] = frozenset({"download", "quota", "failed", "early", "late"})


class Refusal(UserError):
    def __init__(self, reason: Reason) -> None:
        super().__init__(EXPLANATIONS[reason])
        self.args = (reason,)
        self.reason = reason
