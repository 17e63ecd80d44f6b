"""Opens a board's folder, with the kinds that are installed."""

import os
from pathlib import Path

from spatialboard.board.config import Config
from spatialboard.board.folder import PRIVATE_FOLDER, PRIVATE_VARIABLE, Board
from spatialboard.board.records import read_yaml
from spatialboard.errors import UserError
from spatialboard.kinds.registry import find_kind


def open_board(folder: str | os.PathLike[str] = ".", private: Path | None = None) -> Board:
    root = Path(folder)
    if not (root / "board.yml").is_file():
        raise UserError(
            f"{root.resolve()}: is not a board (it has no board.yml). Run this in a board's "
            "folder, pass --board DIR, or make one with `spatialboard init`."
        )
    named = Path(os.environ.get(PRIVATE_VARIABLE) or root / PRIVATE_FOLDER).expanduser()
    return Board(root, read_yaml(root / "board.yml", Config), private or named, find_kind)
