"""`init`: writes what a board lacks, or makes a fork its new owner's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatialboard import atomic
from spatialboard.board.config import CONFIG_FILE, Config
from spatialboard.board.folder import Board
from spatialboard.board.git import Git
from spatialboard.board.pinned import PIN_FILE, pin_faults
from spatialboard.board.records import FORMAT, parse_yaml, validate
from spatialboard.bundles import keys
from spatialboard.errors import UserError
from spatialboard.new_board import starter_files
from spatialboard.new_board.pin import pin_files, pin_notes
from spatialboard.opening import open_board
from spatialboard.text import open_text

_ON_GITHUB = re.compile(r"https://github\.com/([\w-]+)/([\w.-]+)")


@dataclass(frozen=True)
class Initialised:
    board: Board
    # Relative to the board's folder.
    written: list[str]
    # What the maintainer should know or do next.
    notes: list[str]


def init_board(
    root: Path,
    *,
    title: str | None = None,
    maintainers: Sequence[str] = (),
    repository: str | None = None,
    url: str | None = None,
    install_from: str | None = None,
    benchmarks: bool = True,
    adopt: bool = False,
    private: Path | None = None,
) -> Initialised:
    """Overwrites nothing, except that `adopt` replaces the key, the owners and the addresses."""
    path = root / CONFIG_FILE
    is_new = not os.path.lexists(path)
    given = {"title": title, "maintainers": maintainers, "repository": repository, "url": url}
    settings = _checked({name: value for name, value in given.items() if value})
    # A repository's owner may be an organisation, which cannot open or review a pull request.
    if adopt and not maintainers:
        raise UserError("--adopt needs the new owner's GitHub handle. Pass --maintainer HANDLE.")
    if is_new or adopt:
        addresses = _addresses(root, settings.get("repository"))
        # A board that is already its adopter's keeps the addresses that they gave it.
        if not is_new and _holds_key(own := open_board(root, private)):
            addresses = {k: v for k, v in addresses.items() if not getattr(own.config, k)}
        settings = addresses | settings
        text = starter_files.with_settings(
            starter_files.template(CONFIG_FILE) if is_new else _read(path), settings
        )
    else:
        text = _read(path)
    config = parse_yaml(text, str(path), Config)
    if differing := [name for name, value in settings.items() if getattr(config, name) != value]:
        raise UserError(
            f"{path}: has another {' and '.join(differing)}, and `init` never overwrites. "
            "Edit the file, or pass --adopt to make a fork yours."
        )

    files = starter_files.starter_files(config)
    if not (root / PIN_FILE).exists():
        files |= pin_files(root, install_from)
    elif install_from:
        raise UserError(f"{root / PIN_FILE}: exists, and `init` never overwrites. Use `pin`.")
    # A benchmark that the maintainer has deleted stays deleted.
    if is_new or not (root / "benchmarks").exists():
        files |= starter_files.benchmark_files() if benchmarks else {"benchmarks/.gitkeep": b""}
    files = {name: content for name, content in files.items() if not os.path.lexists(root / name)}
    if adopt:
        files[starter_files.OWNERS_FILE] = starter_files.code_owners(config).encode()
    if is_new or adopt:
        files[CONFIG_FILE] = text.encode()
    written = [name for name, content in files.items() if atomic.write(root / name, content)]

    board = open_board(root, private)
    had = keys.public_keys(board)
    notes = _settle_key(board, adopt)
    if keys.public_keys(board).keys() != had.keys():
        written.append(keys.PUBLIC_FILE)
    if not config.maintainers:
        notes.append("Name the maintainers with `spatialboard init --adopt --maintainer HANDLE`.")
    notes += pin_notes(install_from)
    notes += [f"{root / PIN_FILE}: {fault}" for fault in pin_faults(root)]
    return Initialised(board, written, notes)


def _read(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    config = validate({"format": FORMAT} | settings, "The options", Config)
    return {name: getattr(config, name) for name in settings}


def _addresses(root: Path, repository: str | None) -> dict[str, str | None]:
    """The repository, by default git's `origin`, and the address that GitHub Pages gives it."""
    if not repository and Git(root).ask("rev-parse", "--show-prefix") == "":
        origin = Git(root).ask("remote", "get-url", "origin") or ""
        if re.search(r"[/@]github\.com[:/]", origin):
            repository = _checked({"repository": origin})["repository"]
    url = None
    if found := _ON_GITHUB.fullmatch(repository or ""):
        host = f"{found[1].lower()}.github.io"
        url = f"https://{host}/" + ("" if found[2].lower() == host else f"{found[2]}/")
    return {"repository": repository, "url": url}


def _holds_key(board: Board) -> bool:
    current = next(iter(keys.public_keys(board)), None)
    return current is not None and keys.private_key_file(board, current).exists()


def _settle_key(board: Board, adopt: bool) -> list[str]:
    if _holds_key(board):
        return []
    has_former = bool(keys.public_keys(board))
    if has_former and not adopt:
        return [
            f"{keys.PUBLIC_FILE} is kept, though its private key is not in {board.private}. You "
            "need none to submit. To run this fork as a board of your own, pass --adopt."
        ]
    made = keys.private_key_file(board, keys.new_key(board, keep_retired=False))
    notes = [f"Made the private key {made}. Back it up: without it no bundle can be opened."]
    if has_former:
        notes.append(
            "Bundles in submissions/ are sealed to the former key, so `score` will refuse them "
            "until their owners pack them again. Hidden truth does not come with a fork: import "
            "it, or delete the task's items.jsonl to close the task."
        )
    return notes
