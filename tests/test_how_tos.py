import shlex

from tests.commands import run, table
from tests.manual import blocks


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
