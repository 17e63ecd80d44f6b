"""A camera in a file of its own, or typed on the command line."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spatialboard import limits
from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.opening import open_container, small_array
from spatialboard.forms.containers.stored_arrays import LONE, Container, Stored, in_memory
from spatialboard.forms.faults import Fault, blaming
from spatialboard.forms.maps.cameras import Camera, cameras_in
from spatialboard.forms.matrix_text import words_by_line
from spatialboard.forms.options import Reading
from spatialboard.text import open_text

TEXT_SUFFIXES = ("json", "txt", "csv")
_MOST_CHARACTERS = 16 * limits.MIB
_SIZE = ("width", "height")
_NUMBERS = "should hold numbers with decimal points: a 3×3 matrix, fx fy cx cy, or a focal length."


def open_sidecar(path: str) -> Container:
    suffix = path.rpartition(".")[2].lower()
    if suffix not in TEXT_SUFFIXES:
        return open_container(path)
    stream = FileStream(path)
    with open_text(Path(stream.path)) as file:
        text = file.read(_MOST_CHARACTERS + 1)
    if len(text) > _MOST_CHARACTERS:
        raise Fault("is too long to be a camera. Keep the intrinsics alone in it.")
    if suffix != "json":
        rows = _rows(text)
        # A title may stand above a header.
        rows = rows[next((n for n, row in enumerate(rows) if "fx" in map(str.lower, row)), 0) :]
        if len(rows) == 2 and len(rows[0]) == len(rows[1]) and rows[0][0][0].isalpha():
            return _by_name(dict(zip(*rows, strict=True)))
        return {LONE: partial(_numbers, rows)}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise Fault("is not valid JSON. Write it again with json.dump.") from None
    if isinstance(value, dict):
        for key in ("intrinsics", "camera"):
            if isinstance(value.get(key), dict):
                value = {size: value[size] for size in _SIZE if size in value} | value[key]
        return _by_name(value)
    return {LONE: partial(_numbers, value)}


def _by_name(fields: dict[str, Any]) -> Container:
    fields = {key.strip().lower(): each for key, each in fields.items()}
    match fields.get("intrinsic_matrix"):
        # Open3D lists its matrix column by column.
        case [fx, 0, 0, 0, fy, 0, cx, cy, 1] | [fx, 0, cx, 0, fy, cy, 0, 0, 1]:
            fields["intrinsics"] = [fx, fy, cx, cy]
    return {key: partial(_numbers, each) for key, each in fields.items()}


def sidecar_cameras(container: Container, frames: int) -> list[Camera] | None:
    """With the size of the picture that they describe, if the file states it."""
    cameras = cameras_in(container, frames)
    if not cameras or not all(key in container for key in _SIZE):
        return cameras
    sizes = [np.unique(small_array(container, key, frames)) for key in _SIZE]
    if not all(size.size == 1 and 1 <= size[0] < np.inf for size in sizes):
        raise Fault("should give one positive `width` and `height`, or neither.")
    width, height = (float(size[0]) for size in sizes)
    return [camera._replace(width=width, height=height) for camera in cameras]


def _rows(text: str) -> list[list[str]]:
    return [words for words in words_by_line(text) if words]


def _numbers(value: Any) -> Stored:
    try:
        return in_memory(np.array(value, np.float64))
    except (ValueError, TypeError, OverflowError):
        raise Fault(_NUMBERS) from None


def shared_camera(options: Reading) -> Camera | None:
    """The one that --intrinsics, --focal or --fov gives to every map."""
    if options.focal:
        return Camera("focal", options.focal)
    if options.fov:
        return Camera("fov", options.fov)
    if (text := options.intrinsics) is None:
        return None
    typed = re.fullmatch(r"[-+\d.eE\s,;\[\]()]+", text)
    with blaming("--intrinsics" if typed else text):
        numbers = [number for row in _rows(text) for number in row]
        container = {LONE: partial(_numbers, numbers)} if typed else open_sidecar(text)
        if not (cameras := sidecar_cameras(container, 1)):
            raise Fault("holds no `intrinsics`, `fx`, `focal` or `fov_x`. Give one of them.")
        if not (cameras[0].x > 0 and np.isfinite([n for n in cameras[0][1:] if n]).all()):
            raise Fault("should give finite numbers and a positive focal length.")
        return cameras[0]
