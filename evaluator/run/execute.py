"""Opening and scoring bundles."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evaluator.run.plan import Candidate
from evaluator.terms import Terms
from evaluator.truth import Truth
from spatialboard.board.folder import Board
from spatialboard.bundles import keys
from spatialboard.bundles.refusals import Reason, Refusal
from spatialboard.bundles.sealed import inspect_bundle, open_bundle
from spatialboard.errors import UserError

if TYPE_CHECKING:
    from evaluator.kinds.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Examiner:
    """One track's truth and the board's keys, ready to score bundles."""

    board: Board
    truth: Truth
    track: str
    device: str

    @cached_property
    def scorer(self) -> "Scorer":
        from evaluator.kinds.registry import scorer_for

        return scorer_for(self.truth, self.track, self.device)

    def examine(self, candidate: Candidate) -> Terms | Reason:
        """A bundle's terms, or why it has none. Only the maintainer's own errors raise."""
        task, scorer, entry = self.truth.task, self.scorer, candidate.entry
        assert candidate.owner
        try:
            if not isinstance(entry.source, Path):
                raise Refusal("host")
            key_ids = keys.public_keys(self.board)
            envelope = inspect_bundle(entry.source, entry, candidate.owner, task, key_ids)
            key = keys.private_key(self.board, envelope.header.key)
            return scorer.score(open_bundle(envelope, task, key))
        except Refusal as refusal:
            return refusal.reason
        except (UserError, OSError):
            raise
        except Exception:  # Its text could quote the truth, and one bundle must not stop the rest.
            return "failed"
