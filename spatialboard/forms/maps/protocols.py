"""The field's protocols for depth maps: how the truth is stored, and which of its pixels count."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic import NonNegativeFloat, model_validator

from spatialboard.board.records import Record
from spatialboard.errors import UserError, suggestion
from spatialboard.forms.faults import Fault

Size = tuple[int, int]


class Window(NamedTuple):
    """A rectangle of an image, in pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and columns."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


class Crop(Record):
    """Each pair is a start and an exclusive end: in pixels, or as shares if the end is up to 1."""

    rows: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 1)
    columns: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 1)

    @model_validator(mode="after")
    def _rises(self) -> Self:
        for start, end in (self.rows, self.columns):
            if start >= end or (end > 1 and (start % 1 or end % 1)):
                raise ValueError(
                    "rows and columns should each be [start, end]: whole pixels, or shares up to 1"
                )
        return self

    def of(self, whole: Window) -> Window:
        (left, right), (top, bottom) = (
            [int(edge * length if pair[1] <= 1 else edge) for edge in pair]
            for pair, length in ((self.columns, whole.width), (self.rows, whole.height))
        )
        if not (left < right <= whole.width and top < bottom <= whole.height):
            raise Fault(
                f"is {whole.width}×{whole.height}, which the task's crop does not fit. "
                "Correct `crop`."
            )
        return Window(whole.left + left, whole.top + top, right - left, bottom - top)


@dataclass(frozen=True)
class DepthProtocol:
    """The defaults are those of a task that names no protocol."""

    name: str = ""
    summary: str = ""
    # Units per metre of a true map that holds integers. Floats are metres.
    truth_scale: float | None = None
    # In metres. Truth counts strictly inside it, and predictions are clamped to it.
    depth_range: tuple[float, float] = (0.001, 1000.0)
    crop: Crop | None = None
    # The only size of image on which the crop has its meaning.
    image_size: Size | None = None
    # Of the part, centred at the image's bottom, that a prediction may cover instead of the whole.
    window_size: Size | None = None
    # Whether the crop is taken of that window, and not of the whole image.
    crops_window: bool = False
    # Takes the place of a true map's own suffix, to name its mask: a_depth.npy, a_depth_mask.npy.
    mask_suffix: str | None = None
    # Whether alignments minimise the relative error on a sample of the pixels, as MoGe's do.
    robust_fits: bool = False
    # The columns that it adds to the kind's own.
    metrics: tuple[str, ...] = ()

    def window(self, size: Size) -> Window | None:
        """What a prediction may cover of an image of this width and height, if not all of it."""
        if self.window_size is None:
            return None
        width, height = self.window_size
        window = Window((size[0] - width) // 2, size[1] - height, width, height)
        return window if min(window) >= 0 else None

    def scored_part(self, size: Size) -> Window:
        """The crop, on an image of this width and height."""
        whole = self.window(size) if self.crops_window else Window(0, 0, *size)
        if whole is None or self.image_size not in (None, size):
            width, height = self.image_size or self.window_size or size
            raise Fault(
                f"is {size[0]}×{size[1]}, but the protocol {self.name!r} is for images of "
                f"{'' if self.image_size else 'at least '}{width}×{height}. Use the dataset's own "
                "maps, or another protocol."
            )
        return self.crop.of(whole) if self.crop else whole


NO_PROTOCOL = DepthProtocol()


def _kitti(name: str, summary: str, crop: Crop, *, of_window: bool = False) -> DepthProtocol:
    depth_range = (1e-5 if of_window else 0.001, 80.0)
    return DepthProtocol(
        name, summary, 256, depth_range, crop, window_size=(1216, 352), crops_window=of_window
    )


_GARG = Crop(rows=(0.40810811, 0.99189189), columns=(0.03594771, 0.96405229))
_EIGEN = Crop(rows=(0.3324324, 0.91351351), columns=(0.0359477, 0.96405229))

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        DepthProtocol(
            "nyu",
            "NYU Depth v2: up to 10 m, inside Eigen's crop.",
            truth_scale=1000,
            depth_range=(0.001, 10.0),
            crop=Crop(rows=(45, 471), columns=(41, 601)),
            image_size=(640, 480),
        ),
        _kitti("kitti-garg", "KITTI: up to 80 m, inside Garg's crop of the whole image.", _GARG),
        _kitti("kitti-eigen", "KITTI: up to 80 m, inside Eigen's crop of the whole image.", _EIGEN),
        _kitti(
            "kitti-marigold",
            "KITTI as Marigold scores it: up to 80 m, inside Eigen's crop of the bottom 1216×352.",
            _EIGEN,
            of_window=True,
        ),
        DepthProtocol(
            "scannet", "ScanNet: up to 10 m, with no crop.", 1000, depth_range=(0.001, 10.0)
        ),
        DepthProtocol(
            "diode",
            "DIODE: from 0.6 m to 350 m, under the dataset's masks.",
            depth_range=(0.6, 350.0),
            mask_suffix="_mask.npy",
        ),
        DepthProtocol(
            "eth3d",
            "ETH3D: every measured pixel, with no limit on depth.",
            depth_range=(1e-5, math.inf),
        ),
        DepthProtocol(
            "moge",
            "As MoGe scores depth and points: every measured pixel, with robust alignments.",
            depth_range=(1e-5, math.inf),
            robust_fits=True,
            metrics=("point_delta_1", "boundary_f1"),
        ),
    )
}


def find_protocol(name: str | None) -> DepthProtocol:
    if name is not None and name not in PROTOCOLS:
        raise UserError(f"There is no protocol {name!r}. {suggestion(name, PROTOCOLS)}")
    return PROTOCOLS[name] if name else NO_PROTOCOL
