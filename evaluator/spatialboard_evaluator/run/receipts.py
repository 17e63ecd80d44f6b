"""What the scoring machine saw of a pull request, signed into the commit that merges it.

Git then holds who sent each bundle and when, for any machine that has the key.
"""

import hmac
import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from spatialboard.board.folder import Board
from spatialboard.board.records import Record
from spatialboard.bundles import keys
from spatialboard.check.trials import Bundle
from spatialboard_evaluator.run.arrivals import History

_TRAILER = "Spatialboard-Receipt: "
_SIGNED = re.compile(rf"^{_TRAILER}(\w+):(\w+) (.*)$", re.MULTILINE)


class MergeReceipt(Record):
    number: int
    # As GitHub names them.
    author: str
    # By then, GitHub had the commit that was merged.
    received: datetime
    methods: list[str]
    bundles: list[Bundle]


class Merge(NamedTuple):
    commit: str
    receipt: MergeReceipt


def signed(board: Board, receipt: MergeReceipt, parents: str) -> str:
    """A line for the message of a commit with these parents. In no other does it count."""
    key_id, text = list(keys.public_keys(board))[-1], receipt.model_dump_json()
    return (
        f"{_TRAILER}{key_id}:{_digest(keys.secret(board, key_id, 'receipt'), parents, text)} {text}"
    )


def _digest(secret: bytes, parents: str, text: str) -> str:
    return hmac.new(secret, f"{parents} {text}".encode(errors="replace"), "sha256").hexdigest()[:32]


@lru_cache(maxsize=2)
def merges(board: Board, history: History) -> list[Merge]:
    """Oldest first."""
    secrets = {name: keys.secret(board, name, "receipt") for name in keys.public_keys(board)}
    listing = (
        "--first-parent",
        "--merges",
        "--reverse",
        "--no-show-signature",
        "--format=%H %P%n%B",
    )
    found = []
    asked = (*listing, f"--grep={_TRAILER}", history.head)
    for entry in history.git.paths("log", *asked) if history.is_whole else ():
        commit, _, parents = entry.partition("\n")[0].partition(" ")
        for key_id, digest, text in _SIGNED.findall(entry)[:1]:
            if key_id in secrets and digest == _digest(secrets[key_id], parents, text):
                found.append(Merge(commit, MergeReceipt.model_validate_json(text)))
    return found
