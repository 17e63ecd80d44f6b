"""A depth map with its camera, written in the ways that models write theirs."""

import json
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import OpenEXR
import tifffile
from PIL import Image
from safetensors.numpy import save_file
from scipy.io import savemat

from tests.boards import add_task, new_board, snapshot
from tests.commands import cells, run
from tests.real_frames import real_frame

TASK = "room/pairs"
CASES = Path(__file__).parent / "cases"


def case_plane(width=160, height=120, depth=2, tilt=0.8):
    """What the files in CASES show. x and y run from −½ to ½ between the image's edges."""
    y, x = np.indices((height, width)) + 0.5
    return depth / (1 - 0.3 * (x / width - 0.5) + tilt * (y / height - 0.5))


def write_mat_73(path, arrays):
    """MATLAB puts its own header first, and stores each array with its axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: np.asarray(value).T for name, value in arrays.items()})
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def matrix(fx, fy, cx, cy):
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def unproject(depth, camera):
    fx, fy, cx, cy = camera
    v, u = np.indices(depth.shape)
    return np.stack([(u - cx) / fx * depth, (v - cy) / fy * depth, depth], axis=-1)


def plane(camera, width, height):
    """The depth of 0.2x + 0.3y + z = 2, for any camera."""
    return 2 / (unproject(np.ones((height, width)), camera) @ (0.2, 0.3, 1))


def resampled(camera, scale_x, scale_y, left=0, top=0):
    """The camera of an image that was resized, and then moved by so many of its new pixels."""
    fx, fy, cx, cy = camera
    centre = (cx + 0.5) * scale_x - 0.5 + left, (cy + 0.5) * scale_y - 0.5 + top
    return fx * scale_x, fy * scale_y, *centre


def write(path, value):
    """Writes an array, or a dict of them, in the container that the suffix names."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    match path.suffix:
        case ".npy":
            np.save(path, value)
        case ".npz":
            np.savez_compressed(path, **value)
        case ".safetensors":
            save_file({k: np.ascontiguousarray(v) for k, v in value.items()}, path)
        case ".png":
            Image.fromarray(value).save(path, compress_level=1)
        case ".tif":
            tifffile.imwrite(
                path, value, photometric="rgb" if value.shape[-1] == 3 else "minisblack"
            )
        case ".pfm":
            kind = "PF" if value.ndim == 3 else "Pf"
            head = f"{kind}\n{value.shape[1]} {value.shape[0]}\n-1.000000\n"
            path.write_bytes(head.encode() + value[::-1].astype("<f4").tobytes())
        case ".exr":
            channels = {name: np.ascontiguousarray(v, np.float32) for name, v in value.items()}
            OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, channels).write(str(path))
        case ".h5" | ".hdf5":
            with h5py.File(path, "w") as file:
                file.update(value)
        case ".mat":
            savemat(path, value)
        case ".pgm":
            Image.fromarray(value.astype("i4")).save(path)
        case ".dpt":
            size = np.array(value.shape[::-1], "<i4")
            path.write_bytes(b"PIEH" + size.tobytes() + value.astype("<f4").tobytes())
        case ".json":
            path.write_text(json.dumps(value))
        case ".txt":
            np.savetxt(path, value)
    return path


@dataclass
class Scene:
    """A board whose distance task has the frames s/a, s/b, ... of one view, and a folder."""

    root: Path
    depth: np.ndarray
    camera: tuple
    points: list
    frames: int = 1

    def __post_init__(self):
        self.board, self.out = new_board(self.root / "board"), self.root / "out"
        self.out.mkdir()
        self.cloud = unproject(self.depth, self.camera)
        self.K = matrix(*self.camera)
        (x0, y0), (x1, y1) = self.points
        self.distance = float(np.linalg.norm(self.cloud[y0, x0] - self.cloud[y1, x1]))
        height, width = self.depth.shape
        self.ids = [f"s/{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[: self.frames]]
        shared = {"split": "test", "scene": "s", "width": width, "height": height}
        self.items = [
            {"id": name, **shared, "images": [f"rgb/{name}_left.jpg"], "points": self.points}
            | {"intrinsics": self.camera, "prior": f"sensor/{name}.png", "prior_scale": 1000}
            | {"sparse_priors": {"100": f"sensor/{name}-100.png"}}
            for name in self.ids
        ]
        truth = [{"id": i, "distance": self.distance, "intrinsics": self.camera} for i in self.ids]
        tracks = {"own": {"intrinsics": "predicted"}, "given": {"intrinsics": "given"}}
        self.task = add_task(self.board, TASK, self.items, truth, kind="distance", tracks=tracks)

    def add_dense(self, **track):
        lines = [{"id": i, "depth": "true.npy", "intrinsics": self.camera} for i in self.ids]
        tracks = {"own": track}
        task = add_task(self.board, "room/dense", self.items, lines, kind="dense", tracks=tracks)
        write(self.board / ".private/truth/room/dense/true.npy", self.depth.astype("f4"))
        return task.id

    def write(self, files):
        for name, value in files.items():
            write(self.out / name, value)
        return self

    def scores(self, options, track="own", task=TASK):
        words = ["--task", task, "--track", track, "--format", "csv", *options.split()]
        found = cells(run("evaluate", self.out, *words, board=self.board).out)
        return {key[3]: cell["value"] for key, cell in found.items() if key[2] == "yours"}

    def error(self, options, track="own"):
        """The distance's relative error."""
        return self.scores(options, track)["re"]

    def pack(self, options, track="own", task=TASK, expect=0):
        words = ["--task", task, "--track", track, "--method", "m", "--owner", "ada"]
        return run("pack", self.out, *words, *options.split(), board=self.board, expect=expect).err

    def refusal(self, options, track="own", task=TASK):
        before = snapshot(self.board / "submissions")
        message = self.pack(options, track, task, expect=1)
        assert snapshot(self.board / "submissions") == before
        return message


def small_scene(root, frames=1, size=(96, 64)):
    """A slanted plane before an off-centre camera."""
    zoom = size[0] / 96
    camera = (80 * zoom, 84 * zoom, size[0] / 2 + 3.0, size[1] / 2 - 2.5)
    return Scene(root, plane(camera, *size), camera, [[22, 16], [70, 46]], frames)


def real_scene(root, frames=1, centred=False):
    """A measured frame. `centred` moves its principal point, for models that assume it."""
    _, millimetres, (fx, _, cx, cy) = real_frame()
    # The two focal lengths differ a little, so that a reader that swaps them is caught.
    depth, fy = millimetres / 1000, fx * 1.001
    camera = (fx, fx, 319.5, 239.5) if centred else (fx, fy, cx, cy)
    # The first pixels from these on whose neighbourhoods are smooth, so that resizing is benign.
    points = [
        next([x, y] for x in range(start, 600) if _smooth(depth[y - 3 : y + 4, x - 3 : x + 4]))
        for start, y in ((150, 140), (430, 380))
    ]
    return Scene(root, depth, camera, points, frames)


def _smooth(patch):
    return patch.min() > 0 and np.ptp(patch) < 0.02 * patch.min()
