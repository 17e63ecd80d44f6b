"""Seals predictions into submissions/ID/, and says how to send them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import yaml
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

from spatialboard import atomic, github, limits
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, validate
from spatialboard.board.submissions import (
    DESCRIPTION,
    Submission,
    bundle_name,
    check_method_id,
    read_submission,
)
from spatialboard.board.tasks import Task
from spatialboard.bundles.keys import current_key
from spatialboard.bundles.refusals import EXPLANATIONS
from spatialboard.errors import Problems, UserError
from spatialboard.forms.form import Form
from spatialboard.forms.request import ReadResult
from spatialboard.kinds.sealing import write_bundle
from spatialboard.packing.outlook import outlook
from spatialboard.results.fingerprints import file_sha256

LOCAL_FOLDER = ".packed"

_OPTIONAL_FIELDS = """
# Optional, and shown on the method's page:
# description: What the method does, in a sentence or two.
# links: {paper: "https://...", code: "https://..."}
# family: The name that its variants share
# architecture: Transformer   # or CNN, VLM, ...
# parameters: 335M
# open_weights: true
# training_data: The datasets that it has seen
# model_version: The checkpoint or API version
# prompt: The prompt, if it is not the task's own
# settings: {stride: 2}       # what its family varies
# final: true                 # your entry for a final ranking; otherwise your latest counts
"""


@dataclass(frozen=True)
class Destination:
    """Where a bundle will go. It is checked before anything is read, or any model run."""

    board: Board
    task: Task
    track: str
    method: str
    submission: Submission
    key: X25519PublicKey
    # Sentences on its tries and on the challenge's dates.
    outlook: list[str]

    @property
    def folder(self) -> Path:
        return self.board.submissions / self.method


@dataclass(frozen=True)
class Packed:
    path: Path
    # What was understood, and what to do next.
    report: str


def destination(
    board: Board, task: Task, track: str, method: str, owner: str | None, name: str | None
) -> Destination:
    owner = owner or _usual_owner(board, check_method_id(method))
    with Problems() as problems:
        with problems.collect():
            key = current_key(board)
        with problems.collect():
            fields = {"name": name or method, "owner": owner}
            submission = validate(fields, "The submission", Submission)
        folder = board.submissions / check_method_id(method)
    for other in board.submissions.glob("*"):
        if other.name != method and other.name.lower() == method.lower():
            raise UserError(f"{other}: differs from {method!r} only in case. Choose another id.")
    if folder.is_symlink():
        raise UserError(f"{folder}: is a symbolic link. A method needs a folder of its own.")
    if (folder / DESCRIPTION).exists():
        existing = read_submission(folder)
        if existing.owner != submission.owner:
            raise UserError(
                f"{folder / DESCRIPTION}: this method belongs to {existing.owner}, not to "
                f"{submission.owner}. Pass --owner {existing.owner} if that is you, or else "
                "another --method."
            )
        if name is not None and existing.name != submission.name:
            raise UserError(
                f"{folder / DESCRIPTION}: already names the method {existing.name!r}. "
                "Change the name there, and leave --name out."
            )
        submission = existing
    if excluded := board.config.excludes(task.benchmark.name, method, submission.owner):
        raise UserError(f"{method}: {EXPLANATIONS[excluded[0]]} Their reason: {excluded[1]}")
    ahead = list(outlook(board, task, track, method, submission.owner))
    return Destination(board, task, track, method, submission, key, ahead)


def _usual_owner(board: Board, method: str) -> str:
    if (board.submissions / method / DESCRIPTION).exists():
        return read_submission(board.submissions / method).owner
    try:
        return github.login()
    except github.GitHubError as error:
        raise UserError(
            f"Pass your GitHub handle as --owner, since it is unknown. {error}"
        ) from None


def local_folder(board: Board) -> Path:
    """A folder that git ignores, for large bundles and for the journals of unfinished runs."""
    folder = board.root / LOCAL_FOLDER
    atomic.write(folder / ".gitignore", "*\n")
    return folder


def seal_submission(to: Destination, form: Form, result: ReadResult) -> Packed:
    name = bundle_name(to.task.id, to.track)
    # Its size is known only once it is written, and a killed run must leave nothing to commit.
    path = local_folder(to.board) / f"{to.method}.{name}"
    with atomic.replacing(path) as file:
        write_bundle(
            file,
            form,
            result.predictions,
            task=to.task,
            track=to.track,
            method=to.method,
            owner=to.submission.owner,
            key=to.key,
        )
        result.confirm()
    if not (to.folder / DESCRIPTION).exists():
        fields = {"format": FORMAT, "name": to.submission.name, "owner": to.submission.owner}
        described = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
        atomic.write(to.folder / DESCRIPTION, described + _OPTIONAL_FIELDS)
    size = path.stat().st_size
    if size <= limits.BUNDLE_IN_GIT_BYTES:
        atomic.write(to.folder / name, path.read_bytes())
        path.unlink()
        path = to.folder / name
    ahead = "".join(f"{line}\n" for line in to.outlook)
    return Packed(
        path,
        f"Read for {to.task.id} ({to.track}):\n{result.summary}\n"
        f"Sealed {path} ({size:,} bytes).\n{ahead}\n{_next_steps(to, path)}",
    )


def _next_steps(to: Destination, path: Path) -> str:
    board, is_large = to.board, path.parent != to.folder
    if github.repository_name(board.config.repository):
        elsewhere = "" if board.root == Path() else f" --board {shlex.quote(str(board.root))}"
        return (
            f"Next: describe the method in {to.folder / DESCRIPTION}, and run\n"
            f"    spatialboard send {to.method}{elsewhere}"
        )
    uploads = [(to.task.id, to.track, path)] if is_large else []
    return manual_steps(board, to.method, to.submission.owner, uploads)


def manual_steps(
    board: Board, method: str, owner: str, uploads: list[tuple[str, str, Path]]
) -> str:
    """`uploads` are the task, track and file of each bundle that is too large for git."""
    folder, branch = board.submissions / method, f"submit/{method}"
    inside = "" if board.root == Path() else f"cd {shlex.quote(str(board.root))}\n"
    listed = read_submission(folder).bundles if folder.exists() else ()
    remote = {(bundle.task, bundle.track) for bundle in listed}
    steps = [
        *(
            step
            for each in uploads
            for step in _upload_steps(board, folder, *each, each[:2] in remote)
        ),
        *(
            f"Take the old entry for {task} ({track}) out of `bundles` in {folder / DESCRIPTION}."
            for task, track in sorted(remote - {each[:2] for each in uploads})
            if (folder / bundle_name(task, track)).exists()
        ),
        f"Describe the method in {folder / DESCRIPTION}.",
        f"Check it, and push it to your fork:\n{inside}spatialboard check\n"
        f"git switch -c {branch}\ngit add submissions/{method}\ngit commit -m 'Submit {method}'\n"
        f"git push -u origin {branch}",
        f"Open a pull request against {board.config.repository or 'the board'}, as {owner}.",
    ]
    numbered = (f"{n}. {step}".replace("\n", "\n     ") for n, step in enumerate(steps, start=1))
    return "To submit:\n" + "\n".join(numbered)


def _upload_steps(
    board: Board, folder: Path, task: str, track: str, path: Path, is_listed: bool
) -> list[str]:
    entry = {"task": task, "track": track, "url": f"https://.../{path.name}"}
    listed = yaml.safe_dump({"bundles": [entry | {"sha256": file_sha256(path)}]}, sort_keys=False)
    hosts = f" on {' or '.join(board.config.hosts)}" if board.config.hosts else ""
    in_git = folder / bundle_name(task, track)
    return [
        f"The bundle is over {limits.BUNDLE_IN_GIT_BYTES // limits.MIB} MiB, too large for git. "
        f"Upload it to a public https address{hosts}; it is sealed, so only the board can read it.",
        f"{'Replace its entry in' if is_listed else 'Add it to'} {folder / DESCRIPTION}, "
        f"with that address:\n{listed.rstrip()}",
        *([f"Delete the earlier bundle, {in_git}."] if in_git.exists() else []),
    ]
