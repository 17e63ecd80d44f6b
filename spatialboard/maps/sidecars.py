"""A camera in a file of its own, or typed on the command line."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spatialboard import limits
from spatialboard.maps.cameras import Camera, cameras_in
from spatialboard.maps.containers import open_container
from spatialboard.maps.faults import Fault, blaming
from spatialboard.maps.rasters import LONE, Container, Stored, in_memory
from spatialboard.packing.options import Reading
from spatialboard.text import open_text

TEXT_SUFFIXES = ("json", "txt", "csv")
_MOST_CHARACTERS = 16 * limits.MIB
_NUMBERS = "should hold numbers with decimal points: a 3×3 matrix, fx fy cx cy, or a focal length."


def open_sidecar(path: str) -> Container:
    suffix = path.rpartition(".")[2].lower()
    if suffix not in TEXT_SUFFIXES:
        return open_container(path)
    with open_text(Path(path)) as file:
        text = file.read(_MOST_CHARACTERS + 1)
    if len(text) > _MOST_CHARACTERS:
        raise Fault("is too long to be a camera. Keep the intrinsics alone in it.")
    if suffix != "json":
        return {LONE: partial(_numbers, _rows(text))}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise Fault("is not valid JSON. Write it again with json.dump.") from None
    if isinstance(value, dict):
        for key in ("intrinsics", "camera"):
            if isinstance(value.get(key), dict):
                value = value[key]
        return {key.strip().lower(): partial(_numbers, each) for key, each in value.items()}
    return {LONE: partial(_numbers, value)}


def _rows(text: str) -> list[list[str]]:
    lines = (re.findall(r"[^\s,;\[\]()\"]+", line.partition("#")[0]) for line in text.splitlines())
    return [line for line in lines if line]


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
        if not (cameras := cameras_in(container, 1)):
            raise Fault("holds no `intrinsics`, `fx`, `focal` or `fov_x`. Give one of them.")
        if not (cameras[0].x > 0 and np.isfinite([n for n in cameras[0][1:] if n]).all()):
            raise Fault("should give finite numbers and a positive focal length.")
        return cameras[0]
