"""Terms an item, kept in the private folder under the fingerprint that they came from.

The cache can be deleted at any time: whatever is missing or damaged is worked out again.
"""

import contextlib
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import numpy as stored

from spatialboard import atomic
from spatialboard.bundles.refusals import EXPLANATIONS, Reason
from spatialboard_evaluator.terms import Terms

_CHECK_BYTES = 4


@dataclass(frozen=True)
class Cache:
    folder: Path

    def has(self, key: str) -> bool:
        return (self.folder / key).is_file()

    def get(self, key: str) -> Terms | None:
        data = self._read(key)
        return stored.load(data) if data else None

    def put(self, key: str, terms: Terms) -> None:
        self._write(key, stored.save({name: np.ascontiguousarray(t) for name, t in terms.items()}))

    def refusal(self, key: str) -> Reason | None:
        data = self._read(key)
        return next((reason for reason in EXPLANATIONS if reason.encode() == data), None)

    def put_refusal(self, key: str, reason: Reason) -> None:
        self._write(key, reason.encode())

    def _read(self, key: str) -> bytes | None:
        try:
            content = (self.folder / key).read_bytes()
        except FileNotFoundError:
            return None
        data = content[_CHECK_BYTES:]
        return data if content[:_CHECK_BYTES] == _checksum(data) else None

    def _write(self, key: str, data: bytes) -> None:
        # Writes are not synced, so a power cut can leave zeros, which would pass for scores.
        with (
            contextlib.suppress(FileNotFoundError),
            atomic.replacing(self.folder / key, mode=0o600, durable=False) as file,
        ):
            file.write(_checksum(data))
            file.write(data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)


def keep_only(folder: Path, names: Collection[str]) -> None:
    """Deletes the folder's other files."""
    with contextlib.suppress(FileNotFoundError):
        for path in folder.iterdir():
            if path.name not in names:
                path.unlink(missing_ok=True)
