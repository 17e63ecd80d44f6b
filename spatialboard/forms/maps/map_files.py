"""Opens a file of maps, with the camera, poses and mask that lie beside it."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from spatialboard.errors import UserError
from spatialboard.forms.containers.opening import open_container
from spatialboard.forms.containers.stored_arrays import LONE
from spatialboard.forms.faults import blaming
from spatialboard.forms.maps.camera_files import open_sidecar, sidecar_cameras
from spatialboard.forms.maps.cameras import Camera
from spatialboard.forms.maps.layout import Layout
from spatialboard.forms.maps.outputs import Beside, Output, Outputs, poses_in
from spatialboard.forms.stack_order import IN_DOUBT

_NOTHING = Beside()


class MapFile(NamedTuple):
    path: str
    frames: int
    # The nearest file with a camera: the map's own, or else a folder's.
    sidecar: str | None = None
    # If the sidecar is a whole scene's or group's: the map's place there, and how many it has.
    among: tuple[int, int] | None = None
    place_in_doubt: bool = False


class MapFiles:
    def __init__(self, layout: Layout, camera: Camera | None) -> None:
        """`camera` overrules the files' own."""
        self.layout, self.camera = layout, camera
        self._beside = lru_cache(maxsize=16)(self._read_sidecar)
        self._stack = lru_cache(maxsize=8)(self._open)

    def output(self, file: MapFile, frame: int) -> Output:
        return (self._stack(file) if file.frames > 1 else self._open(file)).frame(frame)

    def _open(self, file: MapFile) -> Outputs:
        frames, beside = file.frames, _NOTHING
        if file.sidecar and self.layout.reads_camera:
            first, total = file.among or (0, frames)
            cameras, _, poses, _ = self._beside(file.sidecar, total)
            if file.place_in_doubt and (
                len(set(cameras or ())) > 1 or (poses is not None and (poses != poses[0]).any())
            ):
                raise UserError(f"{file.sidecar}: {IN_DOUBT}")
            own = slice(first, first + frames)
            beside = Beside(cameras and cameras[own], poses=None if poses is None else poses[own])
        if self.camera:
            beside = beside._replace(cameras=[self.camera] * frames, overrule=True)
        if name := self.layout.preset.mask_file:
            mask = f"{file.path.rpartition('/')[0]}/{name}"
            with blaming(mask), suppress(FileNotFoundError, NotADirectoryError):
                beside = beside._replace(mask=open_container(mask)[LONE]())
        return Outputs(open_container(file.path), self.layout, frames, beside)

    def _read_sidecar(self, path: str, frames: int) -> Beside:
        with blaming(path):
            container = open_sidecar(path)
            world = self.layout.quantity == "world-points"
            poses = poses_in(container, self.layout, frames) if world else None
            return Beside(sidecar_cameras(container, frames), poses=poses)
