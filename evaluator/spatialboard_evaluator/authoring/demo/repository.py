"""Makes the demo a git repository, so that it can be cloned as its submit page says."""

import os
from pathlib import Path

from spatialboard.board.git import Git, add_ignore_patterns, literal_pattern
from spatialboard_evaluator.authoring.demo.folder import MANIFEST


def commit_all(folder: Path, author: str) -> None:
    """Does nothing where git is not installed. The user's own settings for git play no part."""
    identity = {"NAME": author, "EMAIL": f"{author}@example.org"}
    settings = {f"GIT_{r}_{f}": v for r in ("AUTHOR", "COMMITTER") for f, v in identity.items()}
    unread = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = Git(folder, settings | unread)
    if git.ask("init", "--quiet", "--template=", "--initial-branch=main") is None:
        return
    add_ignore_patterns(folder / ".git/info/exclude", [literal_pattern(MANIFEST)])
    # Nearly all of its bytes are images, which do not shrink.
    git("-c", "core.compression=0", "add", "--all")
    git("-c", "maintenance.auto=false", "commit", "--quiet", "--message", "Make the demo")
