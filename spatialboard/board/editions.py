"""Which wordings of a task's items ask the same thing, so that a bundle for one counts for all."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from spatialboard.board.items import Item
from spatialboard.board.records import FORMAT, Format, Record
from spatialboard.text import composed

# No ruling can make a correction of "replaced": ids, sizes or points changed, or options swapped.
Cause = Literal["first", "restored", "reworded", "correction", "new-questions", "replaced"]


class Wording(NamedTuple):
    """Digests of what a method is asked. Bundles store them, so their recipes are a format."""

    items: str
    # Of questions, images and priors; and of the options' texts. Release 0.1.0 packs without them.
    shown: str | None
    options: str | None


def _digest(parts: Iterable[object]) -> str:
    text = json.dumps(list(parts), ensure_ascii=False, separators=(",", ":"))
    return hashlib.sha256(composed(text).encode()).hexdigest()[:32]


def wording_of(fingerprint: str, prompt: str, in_order: Sequence[Item]) -> Wording:
    shown = _digest((item.question or prompt, item.images, item.prior) for item in in_order)
    return Wording(fingerprint, shown, _digest(sorted((i.options or {}).items()) for i in in_order))


def layout_of(in_order: Sequence[Item]) -> str:
    """A digest of what no correction may change: all that a prediction depends on, but texts."""
    return _digest(
        item.model_copy(update={"options": dict.fromkeys(item.options or (), "")}).depends_on()
        for item in in_order
    )


class Revision(NamedTuple):
    day: str
    cause: Cause
    # Revisions of one edition ask the same thing.
    edition: int
    wording: Wording


class ItemHistory(Record):
    """results/B/T/items.history: each wording that `score` has met. The last is the current one."""

    format: Format = FORMAT
    revisions: list[Revision] = Field(min_length=1)
    # Of the last revision, to tell what the next one changes: its layout, and its options by id.
    layout: str
    options: list[tuple[str, dict[str, str]]] = Field(default_factory=list)

    @property
    def edition(self) -> int:
        return self.revisions[-1].edition

    @property
    def editions(self) -> dict[Wording, int]:
        """The wordings in the order in which they were met, each as it was last judged."""
        return {revision.wording: revision.edition for revision in self.revisions}

    def accepts(self, packed_for: Wording) -> bool:
        """A bundle belongs to the earliest wording that fits it best.

        One with only the items fingerprint thus never moves on to a later question. One whose
        option texts are unknown still has them in the same order, which a swap would change.
        """
        for length in (3, 2) if packed_for.shown else (1,):
            for wording, edition in self.editions.items():
                if wording[:length] == packed_for[:length]:
                    return edition == self.edition
        return False
