import os
import shlex
import shutil
import subprocess
import sys

from spatialboard import shipped
from tests.boards import add_task, new_board, submit
from tests.commands import cells as parse_cells
from tests.commands import run, table
from tests.manual import blocks
from tests.scoring import unit_items, unit_patches, unit_truth


def test_adding_a_benchmark_takes_no_code(tmp_path, monkeypatch):
    board, found = tmp_path / "board", blocks("benchmarks.md")
    run("init", board)
    monkeypatch.chdir(board)
    for name in ("benchmarks/shelves/benchmark.yml", "../shelves.csv"):
        (board / name).parent.mkdir(exist_ok=True)
        (board / name).write_text(found[name])
    for line in found["add a benchmark"].splitlines():
        printed = run(*shlex.split(line)[1:]).out
    assert "Chance" in printed and "50.00" in printed
    assert "answer" not in (board / "benchmarks/shelves/side/items.jsonl").read_text()

    (tmp_path / "left.csv").write_text(
        "id,answer\n" + "".join(f"{i:02},left\n" for i in range(1, 11))
    )
    run("pack", tmp_path / "left.csv", "--task", "shelves/side", "--method", "left", "--owner", "a")
    run("check")
    run("score")
    assert (
        table(board, "shelves/side", "--by", "lighting")[
            "test", "lighting=day", "left", "accuracy"
        ]["value"]
        == 50
    )


def test_adding_a_metric_takes_one_declaration(tmp_path):
    source, board = tmp_path / "source", new_board(tmp_path / "board")
    for name in ("spatialboard", "evaluator", "generator", "site_src"):
        shutil.copytree(shipped.ROOT / name, source / name)
    shutil.copy(shipped.ROOT / "mkdocs.yml", source)
    items = unit_items(scenes=10, frames=4)
    task = add_task(board, "b/t", items, unit_truth(items, [1] * 40), kind="distance")
    submit(board, task, "m", unit_patches([1.01, 1.04, 0.96, 1.2] * 10))
    run("score", board=board)

    declared = source / "spatialboard/metrics/distance.py"
    before, _, after = declared.read_text().rpartition(")")
    declared.write_text(before + blocks("developing.md")["add a metric"] + ")" + after)

    def edited(*words):
        command = [sys.executable, "-m", "spatialboard", *words]
        environment = os.environ | {"PYTHONPATH": str(source)}
        return subprocess.check_output(command, cwd=board, env=environment, text=True)

    assert "within_5cm 75.00" in edited("score")
    assert (
        parse_cells(edited("table", "b/t", "--format", "csv"))["normal", "", "m", "within_5cm"][
            "low"
        ]
        == 75
    )
    edited("build")
    pages = [page.read_text() for page in (board / "site").rglob("*.html")]
    assert any("right to within 5 cm" in page for page in pages)
    assert sum("≤5 cm" in page for page in pages) >= 2
