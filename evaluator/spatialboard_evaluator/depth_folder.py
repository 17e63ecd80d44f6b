"""A folder of true depth maps, as datasets ship them, read as the items and truth of a task."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from spatialboard.board.benchmarks import DEFAULT_TRACK
from spatialboard.errors import Problems, UserError, examples
from spatialboard.forms.containers.opening import PREVIEW, is_container, open_container
from spatialboard.forms.containers.stored_arrays import LONE
from spatialboard.forms.faults import blaming
from spatialboard.forms.folder_listing import files_in, is_folder
from spatialboard.forms.maps.camera_files import open_sidecar, sidecar_cameras
from spatialboard.forms.maps.cameras import in_image
from spatialboard.forms.maps.measured_depth import open_depth
from spatialboard.forms.maps.predictions import Grid
from spatialboard.forms.maps.protocols import DepthProtocol
from spatialboard.forms.options import Reading

# Words in a path that say what a file holds. The rest of the path says which frame it belongs to.
_CAMERA = {"intrinsics", "intrinsic"}
_NOT_DEPTH = {"mask", "masks", "normal", "normals", "conf", "confidence", "pose", "poses"}
_ROLES = {"depth", "depths", "gt", "groundtruth", "truth", "sync", "raw", "dense", *_CAMERA}
_ROLES |= {"rgb", "color", "colour", "image", "images", "img"}
_DIGITS = re.compile(r"\d+")
_PHOTOS = ("jpg", "jpeg", "png", "webp")
_SCALE = "Pass --truth-scale 1000 for millimetres, or 256 for KITTI; or name the --protocol."


class TrueFrame(NamedTuple):
    """A line of items.jsonl without its split, and one of truth.jsonl without its id."""

    item: dict[str, Any]
    truth: dict[str, Any]


def dense_settings(
    protocol: str | None, align: str | None, splits: Sequence[str] = ()
) -> dict[str, Any]:
    """The task's settings, as benchmark.yml would hold them."""
    fields: dict[str, Any] = {
        "kind": "dense",
        "splits": [*splits] or ["test"],
        "protocol": protocol,
    }
    fields["tracks"] = align and {DEFAULT_TRACK: {"alignment": align}}
    return {name: value for name, value in fields.items() if value}


def _words(path: str) -> list[str]:
    return re.split(r"[/_. -]+", path.lower())


def _frame_name(stem: str) -> str:
    """'depth/0001', 'sync_depth_0001' and '0001/rgb' are all '0001'."""
    parts = (re.findall(r"([_. -]*)([^_. -]+)", part) for part in stem.split("/"))
    kept = ("".join(gap + word for gap, word in p if word.lower() not in _ROLES) for p in parts)
    return "/".join(part.lstrip("_. -") for part in kept if part)


def read_depth_folder(
    path: Path, rules: DepthProtocol, scale: float | None
) -> tuple[Path, list[TrueFrame]]:
    """The folder that the frames' paths start from, and the frames. Only headers are read."""
    if not path.exists():
        raise UserError(f"{path}: there is no such file or folder.")
    root, files = (path, files_in(path)) if is_folder(path) else (path.parent, [path.name])
    if scale is not None and not 0 < scale < math.inf:
        raise UserError(f"--truth-scale should be a positive number, not {scale}.")
    maps, photos, cameras, masks = [], {}, {}, {}
    with Problems() as problems:
        for file in files:
            stem, _, suffix = file.rpartition(".")
            name, suffix = _frame_name(stem), suffix.lower()
            # Of the folders above a file, only the nearest says what it holds.
            words = set(_words(stem.split("/")[-1])[-1:] + stem.lower().split("/")[-2:-1])
            with problems.collect():
                if words & _CAMERA:
                    cameras[name] = file
                elif words & _NOT_DEPTH:
                    masks[stem.lower()] = file
                elif suffix in _PHOTOS and _is_photo(root / file):
                    photos[name] = file
                elif is_container(str(root / file)):
                    maps.append((stem, name, file))
        if not maps and not problems.found:
            why = f" {next(iter(photos.values()))} {PREVIEW}" if photos else ""
            problems.add(
                f"{path}: has no depth maps; it holds {examples(files) or 'nothing'}.{why}"
            )
        # An 8-bit image that is named like the true maps is one that was saved wrongly.
        names, shapes = {name for _, name, _ in maps}, {_DIGITS.sub("", f) for _, _, f in maps}
        for name, file in photos.items():
            if name not in names and _DIGITS.sub("", file) in shapes:
                problems.add(f"{root / file} {PREVIEW}")
        if twice := [stem for stem, n in Counter(stem for stem, _, _ in maps).items() if n > 1]:
            problems.add(f"{path}: has {twice[0]} in two formats, so two true maps. Keep one.")
    frames = []
    for stem, name, file in maps:
        raster = open_depth(root / file, scale, _SCALE, rules)
        size = raster.width, raster.height
        item: dict[str, Any] = {"id": stem, "width": size[0], "height": size[1]}
        item |= {"other_names": [name]} if name not in ("", stem) else {}
        item |= {"images": [photos[name]]} if name in photos else {}
        truth: dict[str, Any] = {"depth": file} | ({"scale": scale} if scale else {})
        if mask := masks.get(f"{stem}_mask".lower()):
            truth["mask"] = mask
        while name and name not in cameras:
            name = name.rpartition("/")[0]
        if name in cameras:
            truth["intrinsics"] = _camera(root / cameras[name], size)
        frames.append(TrueFrame(item, truth))
    return root, frames


def _is_photo(path: Path) -> bool:
    if path.suffix.lower() != ".png":
        return not is_container(str(path))
    with blaming(path):
        return open_container(str(path))[LONE]().dtype.itemsize == 1


def _camera(path: Path, size: tuple[int, int]) -> list[float]:
    with blaming(path):
        if not (cameras := sidecar_cameras(open_sidecar(str(path)), 1)):
            raise UserError(f"{path}: holds no camera. Give a 3×3 matrix, or fx fy cx cy.")
        return list(in_image(cameras[0], Grid(*size, 0, 0, *size), size, Reading()))
