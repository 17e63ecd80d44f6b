"""Opens a file of arrays by its suffix, and finds the map in it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from spatialboard.errors import examples
from spatialboard.forms.containers.hdf5 import open_hdf5
from spatialboard.forms.containers.matlab import open_mat
from spatialboard.forms.containers.png import open_png
from spatialboard.forms.containers.raw_formats import (
    open_dpt,
    open_eth3d,
    open_npy,
    open_npz,
    open_pfm,
    open_pgm,
    open_safetensors,
)
from spatialboard.forms.containers.stored_arrays import LONE, Container, Stored
from spatialboard.forms.containers.tiff_and_exr import open_exr, open_tiff
from spatialboard.forms.containers.zip_folders import open_file
from spatialboard.forms.faults import Fault

OPENERS: dict[str, Callable[[str], Container]] = {
    "npy": open_npy,
    "npz": open_npz,
    "safetensors": open_safetensors,
    "png": open_png,
    "tif": open_tiff,
    "tiff": open_tiff,
    "pfm": open_pfm,
    "exr": open_exr,
    "h5": open_hdf5,
    "hdf5": open_hdf5,
    "mat": open_mat,
    "pgm": open_pgm,
    "dpt": open_dpt,
}
DEPTH_KEYS = ("depth", "depth_z", "depths", "depth_map", "predicted_depth")
# What np.savez calls an array that was given no name.
_UNNAMED = "arr_0"

PREVIEW = (
    "is an 8-bit or colour image, so a preview and not the map itself. Export the raw values as "
    "float32 .npy or .exr, or as 16-bit grey PNG in millimetres."
)


def is_container(path: str) -> bool:
    """Whether `open_container` knows the file's format."""
    return path.rpartition(".")[2].lower() in OPENERS or _is_eth3d(path)


def _is_eth3d(path: str) -> bool:
    """ETH3D gives each map the name of its photograph."""
    if not path.endswith(".JPG"):
        return False
    try:
        with open_file(path) as file:
            return file.read(3) != b"\xff\xd8\xff"
    except Exception:  # Opening it as a map will name the cause.
        return True


def open_container(path: str) -> Container:
    suffix = path.rpartition(".")[2].lower()
    if opener := OPENERS.get(suffix):
        return opener(path)
    if _is_eth3d(path):
        return open_eth3d(path)
    if suffix in ("jpg", "jpeg", "webp"):
        raise Fault(PREVIEW)
    reason = "may hold pickled code" if suffix in ("pt", "pth", "pkl") else "is not a known format"
    raise Fault(f"{reason}, so it is not read. Save maps as one of: {', '.join(OPENERS)}.")


def first_key(container: Container, keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in container), None)


def find_map(container: Container, keys: Sequence[str]) -> Stored:
    """The file's only array if it has no name, or else the first of the keys that it has."""
    if LONE in container:
        stored = container[LONE]()
    elif key := first_key(container, (*keys, _UNNAMED) if len(container) == 1 else keys):
        stored = container[key]()
    else:
        has = examples((repr(name[:40]) for name in container), 12) or "nothing"
        raise Fault(
            f"has no {keys[0]!r}; it holds {has}. Save the map under that name, or check "
            "--quantity, or pass --key NAME."
        )
    if stored.dtype.itemsize == 1:
        raise Fault(PREVIEW)
    return stored


def small_array(container: Container, key: str, most: int) -> NDArray[Any]:
    """A camera, a pose or the like, refused from its header if it has too many values."""
    stored = container[key]()
    if math.prod(max(length, 1) for length in stored.shape) > most:
        raise Fault(
            f"has {repr(key) if key else 'an array'} of shape {stored.shape}, over the limit of "
            f"{most:,} values that it can need. Check what was saved."
        )
    return stored.array()
