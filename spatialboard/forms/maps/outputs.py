"""What a model wrote for one or several frames: maps, with their cameras, masks and poses."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.forms.containers.opening import find_map, first_key, small_array
from spatialboard.forms.containers.stored_arrays import LONE, Container, Raster, Stored, axes_of
from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.cameras import MATRIX_KEYS, Camera, cameras_in
from spatialboard.forms.maps.layout import Layout
from spatialboard.forms.maps.presets import Preset
from spatialboard.rigid import inverted

MASK_KEYS = ("mask", "final_mask", "valid_mask")
# These mark UniDepth's output, whose intrinsics put pixel centres at halves.
_UNIDEPTH_KEYS = ("radius", "points", "intrinsics")
_TO_CAMERA_KEYS = ("extrinsics", "extrinsic", "world_to_camera", "w2c")
_TO_WORLD_KEYS = ("pose", "poses", "camera_poses", "camera_pose", "camera_to_world", "c2w")


class Output(NamedTuple):
    """One frame's."""

    raster: Raster
    camera: Camera | None
    # Non-zero where the map is valid.
    mask: Raster | None
    # (3, 4), from the world's frame to the camera's.
    pose: NDArray[np.float64] | None


class Beside(NamedTuple):
    """What came from elsewhere than the map's own container."""

    # One a frame. Those of the container itself come first, unless these overrule them.
    cameras: list[Camera] | None = None
    overrule: bool = False
    poses: NDArray[np.float64] | None = None
    mask: Stored | None = None


class Outputs:
    """A container's frames. Only headers and cameras have been read."""

    __slots__ = ("axes", "cameras", "frames", "mask", "poses", "stored")

    def __init__(self, container: Container, layout: Layout, frames: int, beside: Beside) -> None:
        self.stored = find_map(container, layout.keys)
        self.axes = axes_of(self.stored.shape, layout.channels, frames)
        self.frames = frames
        self.cameras, overruled, self.poses, self.mask = beside
        if LONE in container:
            return
        if layout.reads_camera and not overruled:
            self.cameras = _own_cameras(container, layout, frames) or self.cameras
        if layout.quantity == "world-points":
            own = poses_in(container, layout, frames)
            self.poses = self.poses if own is None else own
        if key := first_key(container, MASK_KEYS):
            self.mask = container[key]()
        in_metres = layout.options.canonical_focal or first_key(container, MATRIX_KEYS)
        if layout.preset.without_camera and layout.needs_metres and not in_metres:
            raise Fault(layout.preset.without_camera)

    def frame(self, number: int) -> Output:
        raster = self.stored.raster(self.axes, number)
        return Output(
            raster,
            self.cameras[number] if self.cameras else None,
            self._mask(self.mask, raster, number) if self.mask else None,
            None if self.poses is None else self.poses[number],
        )

    def _mask(self, stored: Stored, like: Raster, number: int) -> Raster:
        try:
            mask = stored.raster(axes_of(stored.shape, 1, self.frames), number)
        except Fault:
            mask = None
        if mask is None or (mask.height, mask.width) != (like.height, like.width):
            raise Fault(
                f"has a mask of shape {stored.shape} for maps of shape {self.stored.shape}. "
                "Give it the maps' size, or leave it out."
            )
        return mask


def _own_cameras(container: Container, layout: Layout, frames: int) -> list[Camera] | None:
    cameras, options = cameras_in(container, frames), layout.options
    unidepth = all(key in container for key in _UNIDEPTH_KEYS)
    if (
        cameras
        and unidepth
        and not (options.pixel_centres or options.intrinsics_in == "normalised")
    ):
        return [camera._replace(cx=camera.cx - 0.5, cy=camera.cy - 0.5) for camera in cameras]
    return cameras


def pose_key(container: Container, preset: Preset | None) -> tuple[str | None, bool]:
    """The name of its cameras' poses, and whether they lead from the camera to the world."""
    key = first_key(container, _TO_CAMERA_KEYS + _TO_WORLD_KEYS)
    # A preset settles only the names that do not state their own direction.
    flipped = preset is not None and preset.camera_to_world and key in ("extrinsics", "extrinsic")
    return key, flipped or key in _TO_WORLD_KEYS


def poses_in(container: Container, layout: Layout, frames: int) -> NDArray[np.float64] | None:
    """(frames, 3, 4), from the world's frame to each camera's."""
    key, to_world = pose_key(container, layout.preset)
    if key is None:
        return None
    values: NDArray[Any] = small_array(container, key, 16 * frames).astype(np.float64)
    if values.shape[-2:] not in ((3, 4), (4, 4)) or values.size != frames * 4 * values.shape[-2]:
        raise Fault(f"has {key!r} of shape {values.shape}. Give a 3×4 or 4×4 matrix for each map.")
    poses = values.reshape(frames, -1, 4)[:, :3]
    return inverted(poses)[:, :3] if to_world else poses
