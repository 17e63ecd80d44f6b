"""Containers that a library decodes: TIFF and EXR. Sizes are checked from their headers."""

import io
import logging
import lzma
import math
import warnings
import zlib
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.stored_arrays import (
    LONE,
    MOST_MAP_BYTES,
    Container,
    Decoded,
    check_pixels,
    in_memory,
)
from spatialboard.forms.faults import Fault, damaged, decoding

_DEPTH_CHANNELS = ("z", "depth", "y", "v")
# By TIFF's code for a compression, with the strip length that cannot unpack to much over 256 MiB.
_UNPACKERS: dict[int, tuple[Any, int]] = {
    **dict.fromkeys((8, 32946, 50013), (zlib.decompressobj, 2**18)),
    34925: (lzma.LZMADecompressor, 2**15),
}


def with_pillow(source: Any, page: int = 0, mode: str | None = None) -> NDArray[Any]:
    from PIL import Image

    with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
        check_pixels(*image.size)
        image.seek(page)
        return np.asarray(image.convert(mode) if mode else image)


class _Tiff:
    """Keeps one file open, so that a long stack's pages are listed once."""

    def __init__(self, stream: FileStream) -> None:
        import tifffile

        # It logs each oddity of a damaged file, which one refusal says better.
        logging.getLogger("tifffile").setLevel(logging.CRITICAL)
        self.stream = stream
        file = io.FileIO(self.stream.descriptor, closefd=False)
        file.seek(0)
        tiff = tifffile.TiffFile(file, name="map.tiff")
        tiff.filehandle.set_lock(True)
        first = tiff.pages.first
        check_pixels(first.imagewidth, first.imagelength)
        check_pixels(first.tilewidth, first.tilelength)
        self.series: Any = tiff.series[0]
        self.lock = tiff.filehandle.lock
        if len(tiff.series) > 1:
            raise Fault("holds images of several sizes. Save one map, or one stack, a file.")

    def page(self, number: int) -> NDArray[Any]:
        with decoding("a TIFF image"), self.lock:
            page, like = self.series.pages[number], self.series.keyframe
            ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
            if like.nbytes > MOST_MAP_BYTES or max(ends) > self.stream.size:
                raise damaged("a TIFF image")
            self._check_expansion(page, like)
            try:
                values = page.asarray(maxworkers=1)
            except (ValueError, KeyError, ImportError):
                # Without imagecodecs, tifffile lacks LZW, which is what OpenCV writes.
                values = with_pillow(self.stream.path, number)
            return np.asarray(values, self.series.dtype).reshape(like.shape)

    def _check_expansion(self, page: Any, like: Any) -> None:
        """tifffile unpacks a strip whole, however little of it the image needs."""
        if like.compression not in _UNPACKERS:
            return
        unpacker, harmless = _UNPACKERS[like.compression]
        most = min(math.prod(like.chunks) * like.dtype.itemsize, MOST_MAP_BYTES)
        for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True):
            if count > harmless:
                strip = self.stream.read(offset, count)
                if len(unpacker().decompress(strip, most + 1)) > most:
                    raise Fault("unpacks to more than its size needs. Write it again.")

    def everything(self) -> NDArray[Any]:
        with decoding("a TIFF image"):
            pages = [self.page(number) for number in range(len(self.series.pages))]
            return np.stack(pages).reshape(self.series.shape)


def open_tiff(path: str) -> Container:
    stream = FileStream(path)
    with decoding("a TIFF image"):
        tiff = _Tiff(stream)
        shape, pages = tuple(map(int, tiff.series.shape)), len(tiff.series.pages)
        if tiff.series.dtype.kind not in "fiub":
            raise damaged("a TIFF image")

    def page(number: int) -> NDArray[Any]:
        with decoding("a TIFF image"):
            return tiff.page(number).reshape(shape[1:])

    paged = pages > 1 and shape[0] == pages
    stored = Decoded(shape, tiff.series.dtype, tiff.everything, page=page if paged else None)
    return {LONE: lambda: stored}


def open_exr(path: str) -> Container:
    """Channels by name. `depth` and `points` stand for those that hold them by convention."""
    import OpenEXR

    stream = FileStream(path)
    with decoding("an EXR image"):
        pixels = 0
        for part in OpenEXR.File(stream.path, header_only=True).parts:
            (left, top), (right, bottom) = (map(int, at) for at in part.header["dataWindow"])
            check_pixels(right - left + 1, bottom - top + 1)
            pixels += (right - left + 1) * (bottom - top + 1) * len(part.header["channels"])
            if not np.array_equal(part.header["dataWindow"], part.header["displayWindow"]):
                raise Fault("has a data window other than its display window. Save it uncropped.")
        if 4 * pixels > MOST_MAP_BYTES:
            raise Fault("has more channels than a map can need. Save the depth or points alone.")
        stored = OpenEXR.File(stream.path, separate_channels=True).channels()
        channels = {name: channel.pixels for name, channel in stored.items()}
        if not channels or any(values.dtype.kind not in "fu" for values in channels.values()):
            raise damaged("an EXR image")
    found = {name: partial(in_memory, values) for name, values in channels.items()}
    plain = {name.lower().rpartition(".")[2]: values for name, values in channels.items()}
    trio = next(([plain[c] for c in names] for names in ("xyz", "rgb") if {*names} <= {*plain}), [])
    if len({values.shape for values in trio}) == 1:
        points = cache(lambda: in_memory(np.stack(trio, axis=-1)))
        # Renderers repeat depth in R, G and B.
        if all(np.array_equal(trio[0], other, equal_nan=True) for other in trio[1:]):
            return {**found, "depth": partial(in_memory, trio[0]), "points": points}
        depth = {"depth": partial(in_memory, plain["z"])} if {*"rz"} <= {*plain} else {}
        return {**found, **depth, "points": points}
    name = next((name for name in _DEPTH_CHANNELS if name in plain), None)
    return found if name is None else {**found, "depth": partial(in_memory, plain[name])}
