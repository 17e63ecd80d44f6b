"""Bundles that are too large for git, which go to a release of the sender's fork."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from spatialboard import github, limits
from spatialboard.board.folder import Board
from spatialboard.board.records import parse_yaml
from spatialboard.board.submissions import (
    BUNDLE_SUFFIX,
    RemoteBundle,
    Submission,
    read_submission,
)
from spatialboard.errors import UserError
from spatialboard.packing.submitting import LOCAL_FOLDER
from spatialboard.results.fingerprints import file_sha256

TAG = "spatialboard-bundles"
_ASSET_BYTES = 2048 * limits.MIB
# The field, and the lines of its list.
_FIELD = re.compile(r"^bundles\s*:.*\n(?:[ \t-].*\n|\n(?=[ \t-]))*", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class LargeBundle:
    path: Path
    task: str
    track: str
    sha256: str

    @property
    def asset(self) -> str:
        """Another bundle gets another name, so an address never changes its content."""
        # GitHub renames an asset with an unusual name.
        stem = re.sub(r"\.+", ".", self.path.stem)
        return f"{stem}.{self.sha256[:12]}{BUNDLE_SUFFIX}"

    def at(self, repository: str) -> RemoteBundle:
        url = f"https://{github.HOST}/{repository}/releases/download/{TAG}/{self.asset}"
        return RemoteBundle(task=self.task, track=self.track, url=url, sha256=self.sha256)


def waiting_bundles(board: Board, method: str) -> list[LargeBundle]:
    """Those that `pack` has left for upload, and that submission.yml does not name yet."""
    named = {bundle.sha256 for bundle in read_submission(board.submissions / method).bundles}
    found = []
    for path in sorted((board.root / LOCAL_FOLDER).glob(f"*{BUNDLE_SUFFIX}")):
        name, *place = path.stem.rsplit(".", 3)
        if name == method and len(place) == 3 and (sha256 := file_sha256(path)) not in named:
            found.append(LargeBundle(path, "/".join(place[:2]), place[2], sha256))
    return found


def require_fit(bundle: LargeBundle, board: Board) -> None:
    most = min(_ASSET_BYTES, board.config.downloads.mib * limits.MIB)
    if bundle.path.stat().st_size >= most:
        raise UserError(
            f"{bundle.path}: is over {most / limits.MIB:,.0f} MiB, which is the most that the "
            "board or a release on GitHub takes. Ask a maintainer for another host, or for a "
            "higher `downloads` limit."
        )


def upload(bundle: LargeBundle, repository: str) -> None:
    releases = f"repos/{repository}/releases"
    release = github.find(f"{releases}/tags/{TAG}") or github.post(
        releases,
        tag_name=TAG,
        name="Sealed bundles",
        body="Predictions that only the board can open. It needs them until they are scored.",
        prerelease=True,
    )
    for asset in github.every(f"{releases}/{release['id']}/assets"):
        if asset["name"] == bundle.asset:
            if (asset["state"], asset["size"]) == ("uploaded", bundle.path.stat().st_size):
                return
            # What an upload that broke off has left.
            github.delete(f"{releases}/assets/{asset['id']}")
    github.upload(release["upload_url"].partition("{")[0], bundle.path, name=bundle.asset)


def with_bundles(text: str, where: str, bundles: list[RemoteBundle]) -> str:
    """submission.yml with this list in place of its own. Its other lines stay as they are."""
    before = parse_yaml(text, where, Submission)
    if list(before.bundles) == bundles:
        return text
    listed = {"bundles": [bundle.model_dump() for bundle in bundles]}
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = _FIELD.sub("", text.replace("\r\n", "\n").rstrip("\n") + "\n")
    text += yaml.safe_dump(listed, sort_keys=False, width=10_000) if bundles else ""
    try:
        if parse_yaml(text, where, Submission) == before.model_copy(
            update={"bundles": tuple(bundles)}
        ):
            return text.replace("\n", line_end)
    except UserError:
        pass
    raise UserError(
        f"{where}: cannot take a `bundles` list. Write each field on a line of its own."
    )
