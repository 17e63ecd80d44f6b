"""Plug-ins, installed with pip and used through the command line, as docs/plug-ins.md shows."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spatialboard import shipped
from spatialboard.board.items import json_lines
from tests.boards import add_task, new_board, snapshot, submit
from tests.commands import cells, run
from tests.manual import blocks
from tests.run.lab import edit
from tests.scoring import maps, unit_items, unit_patches, unit_truth

EXAMPLE, PAGE = shipped.ROOT / "examples" / "normals_plugin", blocks("plug-ins.md")


def shell(board, script, expect=0):
    """Runs in the board. pip installs offline, into a folder beside it."""
    packages = str(board.parent / "packages")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join([packages, *filter(None, sys.path)]),
        "PIP_TARGET": packages,
        **dict.fromkeys(("PIP_NO_INDEX", "PIP_UPGRADE", "PIP_QUIET"), "1"),
        # For both, pip reads "0" as off. Cached bytecode could outlive an edit of equal length.
        **dict.fromkeys(("PIP_NO_BUILD_ISOLATION", "PIP_COMPILE"), "0"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    done = subprocess.run(
        ["bash", "-ec", script], cwd=board, env=environment, capture_output=True, text=True
    )
    assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr
    return done


def write(board, *names):
    for name in names:
        (board / name).parent.mkdir(parents=True, exist_ok=True)
        (board / name).write_text(PAGE[name])


def page(board, address):
    return (board / "site" / address / "index.html").read_text()


@pytest.fixture
def tape(tmp_path):
    """`near` is within 5 cm more often, and `even` has the lower mean error."""
    board, items = new_board(tmp_path / "board"), unit_items(scenes=10, frames=4)
    task = add_task(board, "tape/image", items, unit_truth(items, [1] * 40), kind="distance")
    submit(board, task, "near", unit_patches([1.01, 1.04, 0.96, 1.5] * 10))
    submit(board, task, "even", unit_patches([1.06] * 40))
    run("score", board=board)
    write(board, "../tape-metrics/pyproject.toml", "../tape-metrics/tape_metrics.py")
    write(board, "benchmarks/tape/benchmark.yml")
    return board


def test_adding_a_metric(tape):
    assert "≤5 cm" in shell(tape, PAGE["add a metric"]).stdout
    found = cells(
        shell(tape, "spatialboard build; spatialboard table tape/image --format csv").stdout
    )
    near = {key[3]: cell["value"] for key, cell in found.items() if key[2] == "near"}
    assert list(near) == ["rank", "within_5cm", "re", "rsd", "invalid"]
    assert (near["rank"], near["within_5cm"], found["normal", "", "near", "within_5cm"]["low"]) == (
        1,
        75,
        75,
    )
    assert "right to within 5 cm" in page(tape, "metrics")
    assert "Ranked by ≤5 cm" in page(tape, "benchmarks/tape/image")

    installed = tape.parent / "packages" / "tape_metrics.py"
    installed.write_text(f'"""Remarks."""\n# More of them.\n{installed.read_text()}')
    assert shell(tape, "spatialboard score").stdout == ""
    edit(installed, "<= 0.05", "<= 0.025")
    assert "a metric or the code behind it" in shell(tape, "spatialboard table tape/image").stderr
    assert "near: within_5cm 75.00 → 25.00" in shell(tape, "spatialboard score").stdout


@pytest.mark.parametrize("words", ["score", "check", "build", "table tape/image"])
def test_a_listed_metric_that_is_not_installed_is_named(tape, words):
    before = snapshot(tape / "results")
    said = run(*words.split(), board=tape, expect=1).err
    assert "benchmark.yml: tasks.image: The metric 'within_5cm' is not installed" in said
    assert snapshot(tape / "results") == before


def test_mistakes_in_a_plug_in_are_named_and_change_no_result(tape):
    shell(tape, "pip install ../tape-metrics")
    installed, before = tape.parent / "packages" / "tape_metrics.py", snapshot(tape / "results")
    for old, new, message in [
        ("<= 0.05", ".mean()", "one value per item"),
        ("frames.measured", "frames.mesured", "AttributeError in tape_metrics, line 11"),
        ('"within_5cm"', '"=SUM(A1)"', "a name of lower-case letters"),
        ("]\n", "]\nMETRICS *= 2\nMETRICS[0] = Metric(**vars(METRICS[1]))", "another of that name"),
        ('"higher"', "None", "cannot rank"),
        ('"higher"', '"high"', "`better` should be"),
        ("import SHARE", "import absent, SHARE", "tape_metrics:METRICS cannot be loaded"),
    ]:
        installed.write_text(PAGE["../tape-metrics/tape_metrics.py"].replace(old, new))
        assert message in shell(tape, "spatialboard score", 1).stderr
        assert snapshot(tape / "results") == before


def test_the_page_shows_the_example_as_it_is():
    for name in ("kind.py", "scorer.py"):
        assert PAGE[f"normals_plugin/{name}"] == (EXAMPLE / "normals_plugin" / name).read_text()
    assert PAGE["normals_plugin/pyproject.toml"] in (EXAMPLE / "pyproject.toml").read_text()


def test_adding_a_kind(tmp_path):
    board = new_board(tmp_path / "board")
    shutil.copytree(EXAMPLE, tmp_path / "normals_plugin")
    frames = [{"id": f"{n}", "split": "test", "width": 8, "height": 6} for n in range(12)]
    lines = [{"id": f["id"], "depth": "z.npy", "intrinsics": [9, 9, 4, 3]} for f in frames]
    dense = add_task(board, "room/z", frames, lines, kind="dense", metrics=["mae", "rmse"])
    np.save(board / ".private/truth/room/z/z.npy", np.full((6, 8), 2, np.float32))
    submit(board, dense, "flat", maps([np.full((6, 8), 2.5, np.float32)] * 12))
    write(board, "benchmarks/surfaces/benchmark.yml")
    for path, records in {
        "benchmarks/surfaces/normals/items.jsonl": [f | {"pixel": [5, 2]} for f in frames],
        ".private/truth/surfaces/normals/truth.jsonl": [
            {"id": f["id"], "normal": [0, 0, -1]} for f in frames
        ],
    }.items():
        (board / path).parent.mkdir(parents=True)
        (board / path).write_text(json_lines(records))
    assert "the kind 'normals' is not installed" in run("score", board=board, expect=1).err
    for folder, tilts in (("maps", [0] * 8 + [1] * 4), ("tilted", [1] * 12)):
        (tmp_path / folder).mkdir()
        for n, tilt in enumerate(tilts):
            normals = np.zeros((6, 8, 3))
            normals[2, 5] = tilt, 0, -1
            np.save(tmp_path / folder / f"{n}.npy", normals)

    shell(board, PAGE["add a kind"])
    shell(board, "spatialboard pack ../tilted --task surfaces/normals --method tilted --owner a")
    shell(board, "spatialboard score; spatialboard build")
    found = cells(shell(board, "spatialboard table surfaces/normals --format csv").stdout)
    assert {key[2:]: cell["value"] for key, cell in found.items() if key[3] != "invalid"} == {
        **{("my-model", "rank"): 1, ("my-model", "angle"): 15, ("my-model", "within_30"): 66.67},
        **{("tilted", "rank"): 2, ("tilted", "angle"): 45, ("tilted", "within_30"): 0},
    }
    assert "Ranked by angle" in page(board, "benchmarks/surfaces/normals")
    assert "Ranked by MAE" in page(board, "benchmarks/room/z")
    assert "0.5000" in page(board, "benchmarks/room/z")
    assert "off by less than 30°" in page(board, "metrics")
    assert "predictions/&lt;id&gt;.npy" in page(board, "submit")

    (tmp_path / "mine.py").write_text(FROM_PYTHON)
    assert json.loads(shell(board, "python ../mine.py").stdout) == [[180, 90], [180, 90]]
    edit(board / "benchmarks/surfaces/normals/items.jsonl", "[5, 2]", "[4, 2]")
    assert "packed for other items" in shell(board, "spatialboard check", 1).stderr


FROM_PYTHON = """
import numpy as np, spatialboard, torch
from tests.scoring import torch_device

items = spatialboard.items("surfaces/normals")
assert items[0].extra == {"pixel": [5, 2]}
outputs = {item.id: torch.tensor([1.0, 0, 0]).expand(6, 8, 3) for item in items} | {"0": None}
devices = ("cpu", torch_device("cpu"))
results = [spatialboard.evaluate(outputs, "surfaces/normals", device=each) for each in devices]
print([result.items.angle[:2].round(6).tolist() for result in results])
"""


def test_a_worker_that_outlives_an_upgrade_keeps_the_digest_of_the_code_that_it_runs(tape):
    shell(tape, "pip install ../tape-metrics")
    (tape.parent / "worker.py").write_text(
        "from spatialboard.kinds import plug_ins\n"
        "(entry,) = plug_ins.metrics('distance').values()\n"
        "with open('../packages/tape_metrics.py', 'a') as file:\n"
        "    file.write('METRICS = METRICS[:1]\\n')\n"
        "assert plug_ins.code_digest(entry) != plug_ins.code_digest.__wrapped__(entry)\n"
    )
    shell(tape, "python ../worker.py")
