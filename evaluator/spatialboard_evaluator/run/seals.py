"""Tells the files in results/ that a holder of the key wrote from those that were edited since.

Each ends in a keyed digest of itself, so any machine with the key can check it. The private folder
keeps a copy of each, to repair it from.
"""

import hmac
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, Literal, NamedTuple

from pydantic import BaseModel

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.bundles import keys
from spatialboard.results.schema import S, read_stored, stored_text

# "unsealed" is a file of release 0.1.0 or of another board's key, which this folder has not met.
Condition = Literal["intact", "unsealed", "altered", "missing"]

_END = b"\n}\n"
_SEAL = re.compile(rb',\n "seal": "(\w+):(\w+)"\n}\s*\Z')
# Left out, so that no other public byte follows the final part's truth.
_OF_THE_TRUTH = re.compile(rb'"truth":"\w+"')


class CheckedFile(NamedTuple, Generic[S]):
    condition: Condition
    # What the file holds, unless it is altered or missing.
    record: S | None


@dataclass(frozen=True)
class Seals:
    board: Board
    # The content that each file is known to have, once this run's files are published.
    good: dict[Path, bytes | None] = field(default_factory=dict)

    @cached_property
    def _secrets(self) -> dict[str, bytes]:
        """The oldest key's comes last. It signs, so that rotating the key changes no result."""
        if key_ids := keys.public_keys(self.board):
            keys.require_private_keys(self.board)
        return {name: keys.secret(self.board, name, "seal") for name in key_ids}

    def _digest(self, key_id: str, path: Path, body: bytes) -> str:
        name = path.relative_to(self.board.results).as_posix().encode()
        signed = name + b"\n" + _OF_THE_TRUTH.sub(b"", body, 1)
        return hmac.new(self._secrets[key_id], signed, "sha256").hexdigest()[:32]

    @property
    def copies(self) -> Path:
        return self.board.private / "published"

    def copy_of(self, path: Path) -> Path:
        return self.copies / path.relative_to(self.board.results)

    def sealed(self, path: Path, record: BaseModel) -> bytes:
        """The file's content, for the caller to write."""
        content = body = stored_text(record.model_copy(update={"seal": None})).encode()
        for key_id in list(self._secrets)[-1:]:
            seal = f',\n "seal": "{key_id}:{self._digest(key_id, path, body)}"'
            content = body.removesuffix(_END) + seal.encode() + _END
        self.good[path] = content
        return content

    def read(self, path: Path, record: type[S]) -> CheckedFile[S]:
        if not path.exists():
            return CheckedFile("missing", None)
        condition = self._condition(path, content := path.read_bytes().replace(b"\r\n", b"\n"))
        if condition == "altered":
            return CheckedFile(condition, None)
        if condition == "intact":
            self.good[path] = content
        return CheckedFile(condition, _unsealed(read_stored(path, record)))

    def is_of_a_former_key(self, path: Path) -> bool:
        seal = _seal_in(path.read_bytes().replace(b"\r\n", b"\n")) if path.exists() else None
        return seal is not None and seal[1].decode() not in self._secrets

    def _condition(self, path: Path, content: bytes) -> Condition:
        seal, copy = _seal_in(content), self.copy_of(path)
        if seal and (key_id := seal[1].decode()) in self._secrets:
            expected = self._digest(key_id, path, content[: seal.start()] + _END)
            return "intact" if hmac.compare_digest(seal[2].decode(), expected) else "altered"
        if not copy.exists():
            return "unsealed"
        # Its key may have been retired for good.
        return "intact" if copy.read_bytes() == content else "altered"

    def last_published(self, path: Path, record: type[S]) -> S | None:
        return _unsealed(read_stored(self.copy_of(path), record))

    def forget(self, path: Path) -> None:
        self.good[path] = None

    def remember(self) -> None:
        """Once the run's files are public. A run that is killed first leaves this to the next."""
        for path, content in self.good.items():
            if content is None:
                self.copy_of(path).unlink(missing_ok=True)
            else:
                atomic.write(self.copy_of(path), content)


def _seal_in(content: bytes) -> re.Match[bytes] | None:
    return _SEAL.search(content, max(0, len(content) - 200))


def _unsealed(record: S | None) -> S | None:
    return record and record.model_copy(update={"seal": None})
