"""The rules for a pull request. Owners, maintainers, quota and ledger are those of its base."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from pydantic import ValidationError

from spatialboard.board.config import CONFIG_FILE, Config
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.board.records import parse_yaml
from spatialboard.board.submissions import DESCRIPTION, Entry, Method, Submission
from spatialboard.board.tasks import Task
from spatialboard.check.faults import BoardFaults
from spatialboard.check.rulings import check_admission
from spatialboard.clock import today
from spatialboard.errors import UserError
from spatialboard.results.fingerprints import entry_sha256
from spatialboard.results.ledger import Allowance, Ledger, ledger_file
from spatialboard.results.schema import read_results

# What decides other people's rows, or whether they are scored at all.
_MAINTAINERS_ONLY = {"results", "benchmarks", ".github", "board.yml", "board.pub", ".gitattributes"}


@dataclass(frozen=True)
class PullRequest:
    git: Git
    base: str
    author: str
    # Added, altered or removed since it left the base, committed or not.
    changed: list[str]

    def in_base(self, name: str) -> str | None:
        text = self.git.ask("cat-file", "blob", f"{self.base}:./{name}")
        return text and text.encode(errors="replace").decode("utf-8-sig")


def open_pull_request(root: Path, ref: str, author: str) -> PullRequest:
    git = Git(root)
    base = git.ask("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    fork = base and git.ask("merge-base", base, "HEAD")
    if not base or not fork:
        raise UserError(
            f"--base {ref}: is not a commit that shares history with {root.resolve()}. Fetch the "
            "board's main branch, and name it, as in --base origin/main."
        )
    # What is committed is what gets merged, even if the working tree has since undone it.
    changed = {
        *git.paths("diff", "--name-only", "--no-renames", "--relative", fork, "HEAD", "--"),
        *git.paths("diff", "--name-only", "--no-renames", "--relative", fork, "--"),
        *git.paths("ls-files", "--others", "--exclude-standard", "--", "submissions"),
    }
    return PullRequest(git, base, author.strip().lstrip("@").lower(), sorted(changed))


def check_pull_request(
    board: Board,
    request: PullRequest,
    methods: Mapping[str, Method],
    tasks: Mapping[str, Task],
    faults: BoardFaults,
) -> None:
    text = request.in_base(CONFIG_FILE)
    # The pull request that brings a board into being has no rules to be held to.
    if text is None:
        return
    config = parse_yaml(text, f"{CONFIG_FILE} in the base", Config)
    if request.author in config.maintainers:
        return
    folders: dict[str, str] = {}
    submits = any(name.split("/")[0] == "submissions" for name in request.changed)
    for name in request.changed:
        top, *rest = name.split("/")
        if top == "submissions" and len(rest) > 1:
            folders.setdefault(rest[0], name)
        elif top.lower() in _MAINTAINERS_ONLY:
            faults.add(
                name,
                f"only a maintainer changes this, and {request.author} is not one in the base's "
                f"{CONFIG_FILE}. Undo the change, or ask a maintainer to make it.",
            )
        elif submits:
            faults.add(
                name,
                "a submission's pull request changes only its author's folders in submissions/. "
                "Undo this change, or open another pull request for it.",
            )
    existing = set(request.git.paths("ls-tree", "--name-only", request.base, "submissions/"))
    for folder, name in folders.items():
        is_new = f"submissions/{folder}" not in existing
        if problem := _trespass(request, folder, is_new, methods.get(folder)):
            faults.add(name, problem)
    _check_entries(board, request, config, methods, tasks, faults)


def _trespass(request: PullRequest, folder: str, is_new: bool, now: Method | None) -> str | None:
    author = request.author
    if not is_new and (owner := _owner_in_base(request, folder)) != author:
        return (
            f"submissions/{folder} belongs to {owner or 'the maintainers'}, not to {author}. "
            "Undo the change, and pack under a --method of your own."
        )
    if now and now.submission and now.submission.owner != author:
        return (
            f"its owner is {now.submission.owner}, but the pull request is by {author}. Set "
            f"`owner: {author}` in {DESCRIPTION} and pack with --owner {author}. Only a "
            "maintainer hands a method to someone else."
        )
    return None


def _owner_in_base(request: PullRequest, folder: str) -> str | None:
    text = request.in_base(f"submissions/{folder}/{DESCRIPTION}")
    try:
        return parse_yaml(text or "", DESCRIPTION, Submission).owner
    except UserError:
        return None


def _check_entries(
    board: Board,
    request: PullRequest,
    config: Config,
    methods: Mapping[str, Method],
    tasks: Mapping[str, Task],
    faults: BoardFaults,
) -> None:
    changed, day = set(request.changed), today()
    entered: dict[tuple[str, str], list[tuple[bool, str, Entry]]] = defaultdict(list)
    for method in methods.values():
        if method.submission and method.submission.owner == request.author:
            for entry in method.entries:
                file = entry.source if isinstance(entry.source, Path) else None
                name = faults.name(file or method.folder / DESCRIPTION)
                entered[entry.task, entry.track].append((name in changed, name, entry))
    brought = (each[1:] for entries in entered.values() for each in entries if each[0])
    check_admission(board, config, request.author, brought, faults)
    for (task, track), entries in entered.items():
        if task not in tasks or track not in tasks[task].spec.tracks:
            continue
        ledger = _ledger_in_base(request, faults.name(ledger_file(board, task, track)))
        free = {(t.method, t.sha256) for t in ledger.tries} | _refused(board, task, track)
        allowance = Allowance(config, tasks[task], ledger.tries, day)
        # Bundles that are merged but not yet scored come first.
        for is_changed, name, entry in sorted(entries, key=lambda found: found[:2]):
            sha256 = entry_sha256(entry)
            if sha256 is None or (entry.method, sha256) in free:
                continue
            if not is_changed and (entry.method, None) in free:
                continue
            if not allowance.admit(request.author, entry.method) and is_changed:
                faults.add(name, _over_quota(allowance, ledger, request.author, entry))


def _ledger_in_base(request: PullRequest, name: str) -> Ledger:
    try:
        return Ledger.model_validate_json(request.in_base(name) or "{}")
    except ValidationError:
        raise UserError(f"{name}: cannot be read in the base. A maintainer restores it.") from None


def _refused(board: Board, task: str, track: str) -> set[tuple[str, str | None]]:
    results = read_results(board, task, track)
    states = results.bundles.items() if results else ()
    return {(method, state.sha256) for method, state in states if state.state == "refused"}


def _over_quota(allowance: Allowance, ledger: Ledger, owner: str, entry: Entry) -> str:
    window = timedelta(allowance.config.quota.days)
    own = (t for t in ledger.tries if t.owner == owner or t.method == entry.method)
    ends = [end for t in own if (end := date.fromisoformat(t.day) + window) > allowance.day]
    wait = f"Wait until {min(ends)}, when a try runs out" if ends else "Submit fewer bundles"
    return (
        f"is over the quota of {allowance.allowed(owner)} tries in {window.days} days on "
        f"{entry.task} ({entry.track}): {allowance.used(owner, entry.method)} are used or "
        f"waiting to be scored. {wait}, or ask a maintainer for a grant."
    )
