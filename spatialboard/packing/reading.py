"""Reads a researcher's files in whichever form the task takes."""

from collections.abc import Sequence

from spatialboard.errors import UserError
from spatialboard.packing.request import Request, Source, Understood


def read_predictions(request: Request, sources: Sequence[Source]) -> Understood:
    import numpy as np
    from spatialboard.errors import Problems
    from spatialboard.packing.names import Names, Roll
    from spatialboard.predictions import Answers, Frame, Grid, Maps, Matches, Patches, on_map
    from spatialboard.sheets import read_sheet

    task, kind, quantity = request.task, request.task.spec.kind, request.reading.quantity
    with Problems() as problems:
        roll = Roll(task, problems)
        for split, path in sources:
            names = Names(task, split)
            if path.is_dir():
                for file in path.rglob("*.np[yz]"):
                    roll.enter(names, str(file.relative_to(path))[:-4], str(file), file)
            elif kind == "matching":
                sheet, rows = read_sheet(path, ["id", "x0"]), {}
                for row in sheet.rows:
                    rows.setdefault(row["id"], []).append(
                        [sheet.number(row, c) for c in ("x0", "y0", "x1", "y1")]
                    )
                for name, found in rows.items():
                    roll.enter(names, name, str(path), found)
            else:
                sheet = read_sheet(path, ["id", "answer"])
                for row in sheet.rows:
                    roll.enter(names, row["id"], sheet.where(row), [row["answer"]])
        account = roll.close(str(sources[0].path), request.reading.missing)
    if kind == "matching":
        points = np.full((len(task.items), 5, 4), np.nan, np.float32)
        for at, found in roll.found.items():
            if not isinstance(found, list):
                arrays = np.load(found)
                found = (
                    arrays["matches"]
                    if "matches" in arrays
                    else np.stack([arrays[c] for c in ("x0", "y0", "x1", "y1")], -1)
                )
            points[at, : len(found[:5])] = found[:5]
        return Understood(Matches(points), account)
    if not sources[0].path.is_dir():
        return Understood(Answers(list(roll.found.items())), account)
    if quantity is None:
        raise UserError("Maps need --quantity.")

    def load(at):
        if at not in roll.found:
            return None
        values, camera = np.load(roll.found[at]), None
        if roll.found[at].suffix == ".npz":
            values, camera = values["depth"], values.get("intrinsics")
        (h, w), (width, height) = values.shape, task.items[at].size
        if camera is not None:
            sx, sy = width / w, height / h
            camera = (
                camera[0, 0] * sx,
                camera[1, 1] * sy,
                (camera[0, 2] + 0.5) * sx - 0.5,
                (camera[1, 2] + 0.5) * sy - 0.5,
            )
        return Frame(values.astype(np.float32), Grid(w, h, 0, 0, w, h), camera)

    if kind == "dense":
        return Understood(Maps(quantity, load), account)
    patches = Patches.blank(quantity, len(task.items))
    for at in roll.found:
        frame, item = load(at), task.items[at]
        padded = np.pad(frame.values, 1, "edge")
        for k, (x, y) in enumerate(item.points):
            x = int(on_map(x, item.width, 0, frame.grid.width) + 0.5)
            y = int(on_map(y, item.height, 0, frame.grid.height) + 0.5)
            patches.z[at, k] = padded[y : y + 3, x : x + 3]
        patches.grids[at], patches.intrinsics[at] = frame.grid, frame.intrinsics or np.nan
    return Understood(patches, account)
