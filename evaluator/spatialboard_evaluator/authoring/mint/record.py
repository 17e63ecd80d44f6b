"""mint/NAME.json in the private folder: a benchmark's seed, and the frames that it has used."""

import secrets
from pathlib import Path

from pydantic import Field

from spatialboard import atomic
from spatialboard.board.folder import Board
from spatialboard.board.records import FORMAT, Format, Record, Sha256
from spatialboard.results.schema import read_stored


class MintRecord(Record):
    format: Format = FORMAT
    # 256 bits, in hex.
    seed: Sha256 = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    # Whether its truth has been put on the public side.
    opened: bool = False
    # The use that was made of each frame of its scenes, by the frame's digest.
    frames: dict[str, str] = Field(default_factory=dict)
    # The digests of the frames whose scenes are in an open split. They are never hidden again.
    open_frames: tuple[str, ...] = ()
    # Whether a video's files sort in frame order. A benchmark from before that keeps its names.
    sorted_frames: bool = False
    # The share that was drawn for the final part, or 0 if its splits are balanced whole.
    holdout: float = 0
    # The name that the draw of the parts has for each hidden frame's scene, by the frame's digest.
    units: dict[str, str] = Field(default_factory=dict)
    # For the frames of scenes that were added after a `score`: with which addition, from 1.
    additions: dict[str, int] = Field(default_factory=dict)


def record_file(board: Board, name: str) -> Path:
    return board.private / "mint" / f"{name}.json"


def read_record(board: Board, name: str) -> MintRecord | None:
    return read_stored(record_file(board, name), MintRecord)


def write_record(board: Board, name: str, record: MintRecord) -> None:
    board.prepare_private()
    atomic.write(record_file(board, name), record.model_dump_json(indent=1) + "\n", mode=0o600)
