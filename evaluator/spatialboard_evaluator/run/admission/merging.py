"""Reads a pull request's commits as data, and works out the tree that merging it would give."""

import re
from dataclasses import dataclass

from spatialboard import limits
from spatialboard.board.submissions import METHOD_ID
from spatialboard.check.trials import Scratch
from spatialboard.errors import UserError, examples

_MOST_FILES, _MOST_COMMITS = 200, 100
# Its commits stay in the board's history for good, with whatever a later one took out again.
_MOST_BYTES = 500 * limits.MIB
_FILE = re.compile(r"submission\.yml|[A-Za-z0-9][\w.-]{0,200}\.sealed", re.ASCII)
_AGAIN = "Run `spatialboard send` again, which makes one new commit on the board as it is now."


class TurnedAway(UserError):
    """Its author is told why."""


@dataclass(frozen=True)
class Difference:
    # From the repository's root.
    names: list[str]
    fork: str

    def submits(self, prefix: str) -> bool:
        return any(name.startswith(f"{prefix}submissions/") for name in self.names)

    def outside(self, prefix: str) -> list[str]:
        return [name for name in self.names if not name.startswith(f"{prefix}submissions/")]


def change_of(scratch: Scratch, base: str, head: str) -> Difference | None:
    """None if the branch has all of it, or has no history in common with it."""
    if (fork := scratch.git.ask("merge-base", base, head)) in (None, head):
        return None
    assert fork
    return Difference(
        scratch.git.paths("diff", "--name-only", "--no-renames", fork, head, "--"), fork
    )


def merged_tree(
    scratch: Scratch, base: str, head: str, change: Difference
) -> tuple[str, list[str]]:
    """The tree, and the methods that it changes. Nothing is checked out until this has passed."""
    git, prefix = scratch.git, scratch.prefix
    if outside := change.outside(prefix):
        raise TurnedAway(
            f"It changes {examples(outside)}. A submission changes only its author's folders in "
            "submissions/. Take the other changes out, or open another pull request for them."
        )
    commits = int(git("rev-list", "--count", head, f"^{base}"))
    size = int(git("rev-list", "--objects", "--disk-usage", head, f"^{base}"))
    if len(change.names) > _MOST_FILES or commits > _MOST_COMMITS or size > _MOST_BYTES:
        raise TurnedAway(
            f"It has over {_MOST_FILES} files, {_MOST_COMMITS} commits or "
            f"{_MOST_BYTES // limits.MIB} MiB. Send one method at a time. {_AGAIN}"
        )
    names = [name.removeprefix(prefix) for name in change.names]
    before, ours, theirs = (scratch.files(at, "submissions") for at in (change.fork, base, head))
    for name in filter(theirs.__contains__, names):
        _, *parts = name.split("/")
        mode, blob = theirs[name].split(",")
        is_plain = mode in ("100644", "100755") and len(parts) == 2
        if not (is_plain and METHOD_ID.fullmatch(parts[0]) and _FILE.fullmatch(parts[1])):
            raise TurnedAway(f"{name}: is not a method's submission.yml or bundle. Remove it.")
        if int(git("cat-file", "-s", blob)) > limits.BUNDLE_IN_GIT_BYTES:
            raise TurnedAway(
                f"{name}: is too large for git. `spatialboard send` uploads such a bundle."
            )
    if moved := [n for n in names if ours.get(n) not in (before.get(n), theirs.get(n))]:
        raise TurnedAway(f"{examples(moved)} has changed on the board since. {_AGAIN}")
    tree = scratch.tree_with(base, {name: theirs.get(name) for name in names})
    return tree, sorted({name.split("/")[1] for name in names})
