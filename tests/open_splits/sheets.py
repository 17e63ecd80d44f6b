"""Sheets and folders of maps with an open split and a hidden one."""

import random

import numpy as np

from tests.commands import run


def rows(val=4, test=24):
    """The two splits' rows are mixed, and each has a scene of its own."""
    draw = random.Random(0)
    found = [
        {"id": f"{split}/{n}", "split": split, "scene": f"{split}-{n}", "options": "A|B"}
        | {"answer": draw.choice("AB")}
        for split, count in (("val", val), ("test", test))
        for n in range(count)
    ]
    return draw.sample(found, len(found))


def write_sheet(path, listed):
    lines = [listed[0].keys(), *(row.values() for row in listed)]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path


def import_rows(board, listed, *options, expect=0):
    sheet = write_sheet(board.parent / "sheet.csv", listed)
    return run("import", "table", sheet, "--task", "b/t", *options, board=board, expect=expect).err


def write_maps(folder, factors):
    """SPLIT/0.npy to 2.npy: each a ramp of its own, times its split's factor."""
    for split, factor in factors.items():
        (folder / split).mkdir(parents=True)
        for n in range(3):
            ramp = np.linspace(1, 2, 48).reshape(6, 8) + n + 0.5 * (split == "val")
            np.save(folder / split / f"{n}.npy", (ramp * factor).astype("f4"))
    return folder


def import_maps(board, folder, *options, expect=0):
    sources = (f"{split}={folder / split}" for split in ("test", "val"))
    arguments = "--task", "maps/depth", "--open-split", "val", *options
    return run("import", "maps", *sources, *arguments, board=board, expect=expect).err
