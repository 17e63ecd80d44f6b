"""Finds the scenes and frames in a folder of captures."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatialboard.board.records import read_yaml
from spatialboard.errors import Problems, UserError
from spatialboard.forms.maps.measured_depth import open_depth
from spatialboard.forms.maps.units import PASS_SCALE
from spatialboard.text import plain_key
from spatialboard_evaluator.authoring.mint.annotations import frame_key, read_markers, read_objects
from spatialboard_evaluator.authoring.mint.calibration import read_intrinsics, read_pose
from spatialboard_evaluator.authoring.mint.frames import Array, DepthFile, Frame, opened_image
from spatialboard_evaluator.authoring.mint.settings import MintSettings, SceneNotes

# What a file or folder of each kind may be called.
KINDS = {
    "rgb": ("rgb", "color", "colour", "image", "images"),
    "depth": ("depth", "depths"),
    "raw_depth": ("raw_depth",),
    "intrinsics": ("intrinsics",),
    "pose": ("pose", "poses"),
    "mask": ("mask", "masks", "instance"),
    "scene": ("scene",),
    "markers": ("markers",),
    "objects": ("objects",),
}
_KIND_OF = {name: kind for kind, names in KINDS.items() for name in names}
# Left behind by file managers and office programs.
_IGNORED = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Scene:
    folder: Path
    frames: tuple[Frame, ...]
    notes: SceneNotes
    markers: dict[Frame, Array]
    objects: dict[int, dict[str, str]]

    @property
    def digest(self) -> str:
        return self.frames[0].digest

    @cached_property
    def posed(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.pose is not None]

    def lacks_poses(self) -> str | None:
        return None if len(self.posed) >= 2 else "no two frames with poses (pose/)"


def read_captures(root: Path, settings: MintSettings) -> list[Scene]:
    if not root.is_dir():
        raise UserError(f"{root}: is not a folder. Name the folder that holds the scenes' folders.")
    shared = _by_kind(root)
    # A single scene's own folder will do as well.
    folders = [root] if "rgb" in shared else [path for path in _listing(root) if path.is_dir()]
    if not folders:
        raise UserError(
            f"{root}: holds no scenes. Give each scene a folder with rgb.png, depth.png and "
            "intrinsics.txt, or with folders rgb/ and depth/ that hold one file per frame."
        )
    scenes = []
    with Problems() as problems:
        for folder in folders:
            with problems.collect():
                scenes.append(_read_scene(folder, shared.get("intrinsics"), settings))
        seen: dict[str, Frame] = {}
        for frame in (frame for scene in scenes for frame in scene.frames):
            if (twin := seen.setdefault(frame.digest, frame)).scene != frame.scene:
                problems.add(
                    f"{frame.colour_file}: is the same picture as {twin.colour_file}, so one "
                    "scene would give the other's answers away. Keep one."
                )
    _require_units(scenes)
    return scenes


def _require_units(scenes: list[Scene]) -> None:
    frames = (frame for scene in scenes for frame in scene.frames)
    for file in (file for frame in frames for file in (frame.depth_file, frame.sensor_file)):
        if file and file.scale is None:
            open_depth(file.path, None, PASS_SCALE)


def _listing(folder: Path) -> list[Path]:
    """In natural order, so that frame 2 comes before frame 10."""

    def natural(path: Path) -> list[str]:
        return [part.zfill(24) for part in re.split(r"(\d+)", path.name)]

    return sorted((p for p in folder.iterdir() if not _IGNORED.fullmatch(p.name)), key=natural)


def _by_kind(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in _listing(folder):
        kind = _KIND_OF.get(plain_key(path.name if path.is_dir() else path.stem))
        if kind and found.setdefault(kind, path) != path:
            raise UserError(f"{folder}: has both {found[kind].name} and {path.name}. Keep one.")
    return found


def _read_scene(folder: Path, shared_intrinsics: Path | None, settings: MintSettings) -> Scene:
    found = ({"intrinsics": shared_intrinsics} if shared_intrinsics else {}) | _by_kind(folder)
    if "rgb" not in found:
        raise UserError(
            f"{folder}: has no rgb.png, rgb.jpg or rgb/ folder. Add one, or move this folder out "
            "of the captures if it is not a scene."
        )
    frames = []
    with Problems() as problems:
        for name, files in _files_by_frame(found):
            with problems.collect():
                frames.append(_read_frame(folder, name, files, settings))
    if not frames:
        raise UserError(f"{found['rgb']}: is empty. Add the scene's frames, or remove the scene.")
    return Scene(
        folder,
        tuple(frames),
        read_yaml(found["scene"], SceneNotes) if "scene" in found else SceneNotes(),
        read_markers(found["markers"], frames) if "markers" in found else {},
        read_objects(found["objects"]) if "objects" in found else {},
    )


def _files_by_frame(found: dict[str, Path]) -> list[tuple[str, dict[str, Path]]]:
    if not found["rgb"].is_dir():
        return [("", found)]
    frames: dict[str, dict[str, Path]] = defaultdict(dict)
    for kind in ("rgb", "depth", "raw_depth", "intrinsics", "pose", "mask"):
        if kind in found and found[kind].is_dir():
            for path in _listing(found[kind]):
                if (twin := frames[frame_key(path.stem)].setdefault(kind, path)) != path:
                    raise UserError(f"{path}: is the same frame as {twin.name}. Keep one.")
        elif kind in found and kind != "intrinsics":
            raise UserError(
                f"{found[kind]}: is one file, but the scene has a folder of frames. "
                f"Make a folder {kind}/ with one file per frame, named as in {found['rgb'].name}/."
            )
    one_camera = {k: path for k, path in found.items() if k == "intrinsics" and path.is_file()}
    return [(f["rgb"].stem, one_camera | f) for f in frames.values() if "rgb" in f]


def _read_frame(folder: Path, name: str, files: dict[str, Path], settings: MintSettings) -> Frame:
    depth = DepthFile(files["depth"], settings.scale) if "depth" in files else None
    raw_scale = settings.raw_scale or settings.scale
    sensor = DepthFile(files["raw_depth"], raw_scale) if "raw_depth" in files else None
    if not (depth := depth or sensor):
        raise UserError(
            f"{files['rgb']}: has no depth. Add it as depth or raw_depth, "
            + ("in a folder, under the frame's name." if name else "beside the image.")
        )
    if "intrinsics" not in files:
        raise UserError(f"{folder}: has no intrinsics. Add intrinsics.txt, with the 3×3 matrix.")
    with opened_image(files["rgb"]) as image:
        size = image.size
    return Frame(
        scene=folder.resolve().name,
        name=name,
        colour_file=files["rgb"],
        size=size,
        intrinsics=read_intrinsics(files["intrinsics"], size),
        depth_file=depth,
        sensor_file=sensor,
        mask_file=files.get("mask"),
        pose=read_pose(files["pose"]) if "pose" in files else None,
    )
