"""HDF5, as a file of arrays or as a folder of them.

In a folder, `all.h5/a/b.h5` is the path of the dataset or group `a/b`. The file is never held
open, because that would stop a notebook from writing it again.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.stored_arrays import (
    LONE,
    NOT_NUMBERS,
    Container,
    Decoded,
    Shape,
    Stored,
    check_bytes,
)
from spatialboard.forms.containers.zip_folders import enclosing_file
from spatialboard.forms.faults import Fault, decoding

HDF5_SUFFIXES = (".h5", ".hdf5")
# What Hypersim calls a file's only array.
UNNAMED_DATASET = "dataset"
_ELSEWHERE = (
    "has a link, or an array whose values lie in another file. Neither is followed, so save the "
    "values themselves in the file."
)
HYPERSIM_SUFFIX = ".depth_meters.hdf5"
_HYPERSIM_SHAPE, _HYPERSIM_FOCAL = (768, 1024), 886.81


def is_hdf5(path: Path) -> bool:
    return path.suffix.lower() in HDF5_SUFFIXES and path.is_file()


@contextmanager
def _node(stream: FileStream, name: str) -> Iterator[Any]:
    import h5py

    with decoding("an HDF5 file that is closed"), h5py.File(stream.path, "r") as node:
        for part in filter(None, name.split("/")):
            # A soft link may lead through an external one.
            if not isinstance(node.get(part, getlink=True), h5py.HardLink):
                raise Fault(_ELSEWHERE)
            node = node[part]
        yield node


def entries_in(path: str, keys: Collection[str]) -> list[str]:
    """Each group that has a dataset under one of the keys, and each dataset outside those.

    The file itself is "".
    """
    import h5py

    links: dict[str, Any] = {}
    with _node(FileStream(path), "") as root:
        root.visititems_links(links.__setitem__)
        arrays = [
            name
            for name, link in links.items()
            if not isinstance(link, h5py.HardLink) or root.get(name, getclass=True) is h5py.Dataset
        ]
        split = [(name, *name.rpartition("/")[::2]) for name in arrays]
    groups = {group for _, group, last in split if last in keys}
    return sorted({group if group in groups else name for name, group, _ in split})


def open_hdf5(path: str) -> Container:
    inside = None if Path(path).exists() else enclosing_file(path)
    if inside and is_hdf5(inside[0]):
        return open_entry(FileStream(str(inside[0])), inside[1].removesuffix(".h5"))
    container = open_entry(FileStream(path), "")
    if list(container) != [UNNAMED_DATASET]:
        return container
    stored = container[UNNAMED_DATASET]()
    if not (path.endswith(HYPERSIM_SUFFIX) and stored.shape == _HYPERSIM_SHAPE):
        return {LONE: lambda: stored}
    depth = Decoded(stored.shape, np.dtype("f4"), partial(_hypersim_depth, stored))
    return {"distance": lambda: stored, "depth": lambda: depth}


def _hypersim_depth(stored: Stored) -> NDArray[Any]:
    """Despite their name, its files hold ray lengths. This is how ZoeDepth and Marigold get z."""
    down, across = (np.arange(side, dtype="f4") - (side - 1) / 2 for side in _HYPERSIM_SHAPE)
    rays = np.sqrt(down[:, None] ** 2 + across**2 + _HYPERSIM_FOCAL**2) / _HYPERSIM_FOCAL
    return np.asarray(stored.array() / rays, "f4")


def open_entry(stream: FileStream, name: str, *, matlab: bool = False) -> Container:
    import h5py

    with _node(stream, name) as node:
        names = {k: f"{name}/{k}" for k in node} if isinstance(node, h5py.Group) else {LONE: name}
    return {key: partial(_dataset, stream, full, matlab) for key, full in names.items()}


def _dataset(stream: FileStream, name: str, matlab: bool) -> Decoded:
    import h5py

    with _node(stream, name) as node:
        if not isinstance(node, h5py.Dataset):
            raise Fault(f"has a group as {name.strip('/')[:40]!r}, where an array is needed.")
        if node.is_virtual or node.external:
            raise Fault(_ELSEWHERE)
        if node.dtype.kind not in "fiub" or node.shape is None:
            raise Fault(NOT_NUMBERS)
        stored, dtype = tuple(node.shape), node.dtype
        check_bytes(math.prod(node.chunks or ()) * dtype.itemsize)
    # Without a leading batch axis, a stack is read frame by frame.
    batch = (0,) if len(stored) > 3 and stored[0] == 1 else ()
    shape = stored[len(batch) :]
    axes = matlab_axes(shape) if matlab else tuple(range(len(shape)))

    def read(*frame: int) -> NDArray[Any]:
        check_bytes(math.prod(shape[len(frame) :]) * dtype.itemsize)
        with _node(stream, name) as node:
            values = np.asarray(node[(*batch, *frame)])
        return values.transpose([axis - len(frame) for axis in axes[len(frame) :]])

    return Decoded(tuple(shape[axis] for axis in axes), dtype, read, page=read)


def matlab_axes(backwards: Shape) -> Shape:
    """MATLAB's (row, column, frame) is stored backwards. These make it (frame, row, column)."""
    axes = list(range(len(backwards)))
    long = [axis for axis in axes if backwards[axis] != 1 or len(axes) == 2]
    if len(long) >= 2:
        axes[long[-2]], axes[long[-1]] = long[-1], long[-2]
    return tuple(axes)
