"""Packing distances: two pixels a frame, from three kinds of file and through the Python API."""

import shutil

import numpy as np
from PIL import Image

from perf import inputs, timing
from tests.boards import add_task, new_board

TASK = "perf/distance"
WRITERS = {
    ".npy": np.save,
    ".npz": lambda path, depth: np.savez_compressed(path, depth=depth),
    ".png": lambda path, depth: Image.fromarray((depth * 1000).astype(np.uint16)).save(path),
}


def measure(folder, rng, large):
    sizes = (64, 640, 6400, 64000) if large else (64, 640, 6400)
    depths = [inputs.depth_pair(rng)[1] for _ in range(inputs.DISTINCT)]
    tasks = {}
    for size in sizes:
        root = new_board(folder / f"board-{size}")
        given = {"default": {"intrinsics": "given"}}
        items = inputs.distance_items(rng, size)
        splits = ["normal", "challenge"]
        tasks[size] = (
            root,
            add_task(root, TASK, *items, kind="distance", tracks=given, splits=splits),
        )
    columns = (*(f"{size:,} frames" for size in sizes), "Per further frame", "Faster")
    timing.heading("Packing distances from 1280×720 maps", "Work", *columns)
    for suffix, write in WRITERS.items():
        sources = [folder / f"{at}{suffix}" for at in range(len(depths))]
        for path, depth in zip(sources, depths, strict=True):
            write(path, depth)
        plain, ours = {}, {}
        # Decoding whole compressed maps takes minutes, so those stop at fewer frames.
        for size in sizes if suffix == ".npy" else sizes[:3]:
            root, task = tasks[size]
            maps = inputs.link_frames(sources, folder / "maps", [item.id for item in task.items])
            repeats = 2 if suffix == ".npy" or size < 6400 else 1
            if suffix == ".npy" or size < 6400:
                plain[size] = timing.script(
                    "plain_pixels", maps, suffix, task.items_file, repeats=repeats
                )
            scale = ("--scale", 1000) if suffix == ".png" else ()
            words = ("--task", TASK, "--method", "m", "--owner", "o", "--quantity", "depth", *scale)
            ours[size] = timing.command("pack", maps, *words, "--board", root, repeats=repeats)
        timing.compared(f"Plain loop, `{suffix}`", sizes, plain)
        timing.compared(f"`pack`, `{suffix}`", sizes, ours, plain)
    shutil.rmtree(folder / "maps")
    added = {
        size: timing.script("through_the_api", root, TASK, folder / "0.npy")
        for size, (root, _) in tasks.items()
    }
    timing.compared("Python API, maps in memory", sizes, added)
