"""The commands that the other sections leave out."""

from perf import inputs, timing
from spatialboard_evaluator.authoring.demo.captures import SCENES, write_captures

COLUMNS = "id,scene,width,height,x0,y0,x1,y1,distance,fx,fy,cx,cy,sensor_z0,sensor_z1"


def measure(folder, rng, large):
    timing.heading("Other commands", "Command", "Time and peak memory")
    timing.row("`--help`", timing.command("--help", repeats=5))
    board = folder / "board"
    timing.row("`init`", timing.command("init", board))
    for frames in (6400, 64000) if large else (6400,):
        lines = [COLUMNS]
        for item, truth in zip(*inputs.distance_items(rng, frames), strict=True):
            marks = (*item["points"][0], *item["points"][1])
            public = (item["id"], item["scene"], item["width"], item["height"], *marks)
            lines.append(
                ",".join(map(str, (*public, truth["distance"], *inputs.CAMERA, *truth["sensor"])))
            )
        (folder / "sheet.csv").write_text("\n".join(lines))
        words = ("table", folder / "sheet.csv", "--task", "pumpire/image", "--replace")
        timing.row(
            f"`import table`, {frames:,} rows", timing.command("import", *words, "--board", board)
        )
        words = ("pumpire/image", "--track", "completion", "--board", board)
        timing.row(f"`items`, {frames:,} of them", timing.command("items", *words))
    for each in (2, 20) if large else (2,):
        captures = folder / f"captures-{each}"
        write_captures(captures, dict.fromkeys(SCENES, each), int(rng.integers(1000)))
        minting = timing.command("mint", captures, "--board", board)
        timing.row(f"`mint`, {each * len(SCENES)} rendered scenes", minting)
    timing.row("`demo`", timing.command("demo", folder / "demo"))
