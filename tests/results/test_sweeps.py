import csv
import random

import pytest

from spatialboard import shipped
from spatialboard.results.sweeps import in_order
from tests.boards import add_task, new_board
from tests.commands import run, table


@pytest.mark.parametrize(
    "values",
    [
        ["2", "10", "100", "1,000", "1e4"],
        ["none", "0.5 %", "1/8", "25%", "1/2", "all"],
        ["minimal", "Low", "medium", "HIGH"],
        ["350M", "2B", "11B"],
        ["4 frames", "16 frames", "greedy", "random"],
    ],
)
def test_values_are_put_in_the_order_people_mean(values):
    for seed in range(5):
        assert in_order(random.Random(seed).sample(values * 2, 2 * len(values))) == values


def points(board, task):
    lines = csv.DictReader(run("sweeps", task, "--format", "csv", board=board).out.splitlines())
    return [(r["slice"], float(r["value"])) for r in lines if r["metric"] == "accuracy"]


def test_the_papers_reasoning_effort_sweep():
    assert points(shipped.ROOT, "inconsistency/moved-object")[:3] == [
        ("sweep of GPT-5: reasoning effort=low", 34.2),
        ("sweep of GPT-5: reasoning effort=medium", 31.4),
        ("sweep of GPT-5: reasoning effort=high", 30.2),
    ]
    assert "no sweep" in run("sweeps", "pumpire/image", board=shipped.ROOT).err


def test_only_one_setting_varies_along_a_sweep_and_only_on_the_same_items(tmp_path):
    root = new_board(tmp_path)
    items = [{"id": str(n), "split": "test", "options": ["A", "B"]} for n in range(10)]
    add_task(root, "b/t", items, [], kind="choice")
    rows = [
        ("a", 10, "yes", "Net", "size=S;stride=10"),
        ("b", 20, "yes", "net", "Size=s;stride=2"),
        ("c", 30, "yes", "Net", "size=L;stride=2"),
        ("elsewhere", 40, "no", "Net", "size=S;stride=4"),
        ("stranger", 50, "yes", "Other", "size=S;stride=8"),
        ("no family", 60, "yes", "", "size=S;stride=9"),
    ]
    (root / "benchmarks/b/reported.csv").write_text(
        "task,split,metric,n,source,method,value,same_items,family,settings\n"
        + "".join(f"t,test,accuracy,10,https://x.org,{','.join(map(str, r))}\n" for r in rows)
    )
    found = [(name.lower(), value) for name, value in points(root, "b/t")]
    assert sorted(found) == [
        ("sweep of net (size s): stride=10", 10),
        ("sweep of net (size s): stride=2", 20),
        ("sweep of net (stride 2): size=l", 30),
        ("sweep of net (stride 2): size=s", 20),
    ]
    place = table(root, "b/t")["test", "", "reported:a", "rank"]["value"]
    assert f"{place:.0f}     10: a" in run("sweeps", "b/t", board=root).out
