"""Terms an item, kept in the private folder under the fingerprint that they came from.

The cache can be deleted at any time: whatever is missing or damaged is worked out again.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as stored

from evaluator.terms import Terms
from spatialboard import atomic


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"

    def has(self, key: str) -> bool:
        return self.path(key).is_file()

    def get(self, key: str) -> Terms | None:
        try:
            return stored.load(self.path(key).read_bytes())
        except (FileNotFoundError, SafetensorError):
            return None

    def put(self, key: str, terms: Terms) -> None:
        with atomic.replacing(self.path(key), mode=0o600, durable=False) as file:
            file.write(stored.save({name: np.ascontiguousarray(t) for name, t in terms.items()}))

    def keep_only(self, keys: Collection[str]) -> None:
        wanted = {self.path(key) for key in keys}
        for path in self.folder.iterdir() if self.folder.is_dir() else ():
            if path not in wanted:
                path.unlink(missing_ok=True)
