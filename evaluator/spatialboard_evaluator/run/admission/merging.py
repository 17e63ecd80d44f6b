"""Reads a pull request's commits as data, and checks the board that merging it would give."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from spatialboard import limits
from spatialboard.board.git import Git
from spatialboard.board.submissions import METHOD_ID
from spatialboard.check.trials import Scratch, Trial
from spatialboard.errors import UserError, examples
from spatialboard_evaluator.run.admission.open_requests import OpenRequest
from spatialboard_evaluator.run.upstream import NOBODY

_MOST_PATHS, _MOST_COMMITS = 200, 100
# Its commits stay in the board's history for good, with whatever a later one took out again.
_MOST_BYTES = 500 * limits.MIB
_FILE = re.compile(r"submission\.yml|[A-Za-z0-9][\w.-]{0,200}\.sealed", re.ASCII)
# GitHub's keywords, with each way to name an issue or a pull request.
_CLOSING = re.compile(
    r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?)[\s:]*+\S{0,200}?(#|GH-|/issues/|/pull/)\d+", re.I
)
_FOLDER_MODE = "040000"
_AGAIN = "Run `spatialboard send` again, which makes one new commit on the board as it is now."
_TOO_MUCH = (
    f"It has over {_MOST_PATHS} files and folders, {_MOST_COMMITS} commits or "
    f"{_MOST_BYTES // limits.MIB} MiB. Send one method at a time. {_AGAIN}"
)


class TurnedAway(UserError):
    """Its author is told why."""


def tried_merge(
    scratch: Scratch, base: str, request: OpenRequest, maintainers: Collection[str]
) -> Trial | None:
    """None if it is no submission. Nothing is checked out until its files' names and sizes pass."""
    git, head, folder = scratch.git, request.head, f"{scratch.prefix}submissions"
    fork = git.ask("merge-base", base, head)
    if not fork or git("ls-tree", fork, "--", folder) == git("ls-tree", head, "--", folder):
        return None
    paths = list(islice(_differences(git, fork, head), _MOST_PATHS + 1))
    files = [path for path in paths if not path.endswith("/")]
    outside = [path for path in files if not path.startswith(f"{folder}/")]
    if request.author not in maintainers:
        _refuse_side_effects(git, base, request, outside)
    elif outside:
        return None
    elif request.is_from_a_strangers_fork:
        raise TurnedAway(
            "A maintainer opened it, but someone else can push to its branch. Let that person "
            "open it, or merge it by hand."
        )
    if len(paths) > _MOST_PATHS or _history_is_too_long(git, base, head):
        raise TurnedAway(_TOO_MUCH)
    if not (names := [path.removeprefix(scratch.prefix) for path in files]):
        return None
    tree = _merged_tree(scratch, names, fork, base, head)
    commit = Git(git.folder, {**git.environment, **NOBODY})(
        "commit-tree", "--no-gpg-sign", tree, "-p", base, "-m", "Trial"
    )
    trial = scratch.trial(base, commit, request.author, {name.split("/")[1] for name in names})
    # The rest may name what only a maintainer should see, and is nothing that its author did.
    if own := [fault.text for fault in trial.faults if fault.path.startswith("submissions/")]:
        raise TurnedAway(*own)
    if trial.faults:
        raise UserError(f"The board itself fails `check`: {trial.faults[0].text}")
    return trial


def _differences(git: Git, old: str, new: str, folder: str = "") -> Iterator[str]:
    """Files, and folders with a '/'. One by one, since a few trees can name a billion files."""
    fields = git.paths("diff-tree", "--no-renames", old, new, "--")
    for about, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = about.removeprefix(":").split()
        if _FOLDER_MODE not in (old_mode, new_mode):
            yield folder + name
            continue
        yield f"{folder}{name}/"
        empty = git("hash-object", "-t", "tree", "--stdin")
        yield from _differences(
            git,
            old_id if old_mode == _FOLDER_MODE else empty,
            new_id if new_mode == _FOLDER_MODE else empty,
            f"{folder}{name}/",
        )


def _refuse_side_effects(git: Git, base: str, request: OpenRequest, outside: list[str]) -> None:
    """An entrant's merge may do nothing but bring their methods."""
    if outside:
        raise TurnedAway(
            f"It changes {examples(outside)}. A submission changes only its author's folders in "
            "submissions/. Take the other changes out, or open another pull request for them."
        )
    messages = git("rev-list", f"-{_MOST_COMMITS}", "--format=%B", request.head, f"^{base}")
    for where, text in (("Its description", request.description), ("A commit", messages)):
        if found := _CLOSING.search(text):
            raise TurnedAway(
                f"{where} says {found[0]!r}, so the merge would close that issue or pull request. "
                "Take those words out."
            )


def _history_is_too_long(git: Git, base: str, head: str) -> bool:
    return (
        int(git("rev-list", "--count", head, f"^{base}")) > _MOST_COMMITS
        or int(git("rev-list", "--objects", "--disk-usage", head, f"^{base}")) > _MOST_BYTES
    )


def _merged_tree(scratch: Scratch, names: list[str], fork: str, base: str, head: str) -> str:
    before, ours, theirs = (scratch.files(at, *names) for at in (fork, base, head))
    total = 0
    for name, file in theirs.items():
        (_, *parts), (mode, blob) = name.split("/"), file.split(",")
        is_plain = mode in ("100644", "100755") and len(parts) == 2
        if not (is_plain and METHOD_ID.fullmatch(parts[0]) and _FILE.fullmatch(parts[1])):
            raise TurnedAway(f"{name}: is not a method's submission.yml or bundle. Remove it.")
        if (size := int(scratch.git("cat-file", "-s", blob))) > limits.BUNDLE_IN_GIT_BYTES:
            raise TurnedAway(
                f"{name}: is too large for git. `spatialboard send` uploads such a bundle."
            )
        # Git holds equal files once, and compressed.
        if (total := total + size) > _MOST_BYTES:
            raise TurnedAway(_TOO_MUCH)
    if moved := [n for n in names if ours.get(n) not in (before.get(n), theirs.get(n))]:
        raise TurnedAway(f"{examples(moved)} has changed on the board since. {_AGAIN}")
    return scratch.tree_with(base, {name: theirs.get(name) for name in names})
