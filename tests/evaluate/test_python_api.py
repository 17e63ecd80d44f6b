"""`spatialboard.evaluate`, and a task's choice of columns."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx

import spatialboard
from tests.boards import add_task, new_board, snapshot, submit
from tests.commands import run, table
from tests.manual import blocks
from tests.run.lab import QUIZ, TAPE, answer, edit, lab, measure
from tests.scoring import maps

ROOM = "room/depth"
WALL = np.full((6, 8), 2, np.float32)


def room(root, **spec):
    """A wall at 2 m. Each of two splits has twelve scenes of two frames."""
    frame = {"width": 8, "height": 6}
    items = [
        {"id": f"{split}{n}", "split": split, "scene": f"{split}{n // 2}", **frame}
        for split in ("day", "night")
        for n in range(24)
    ]
    camera = [9, 9, 4, 3]
    truth = [
        {"id": item["id"], "depth": "z.npy", "intrinsics": camera, "half": n % 2}
        for n, item in enumerate(items)
    ]
    spec |= {"kind": "dense", "slices": ["half"], "hidden": False}
    task = add_task(new_board(root), ROOM, items, truth, **spec)
    np.save(task.folder / "z.npy", WALL)
    return task


def test_files_memory_and_the_command_give_the_same_scores(tmp_path):
    task, rng = room(tmp_path), np.random.default_rng(0)
    outputs = {item.id: rng.uniform(1, 3, (3, 4)).astype("f4") for item in task.items}
    (tmp_path / "maps").mkdir()
    for name, depth in outputs.items():
        np.save(tmp_path / "maps" / f"{name}.npy", depth)
    before = snapshot(tmp_path)
    words = (
        "evaluate",
        tmp_path / "maps",
        "--task",
        ROOM,
        "--quantity",
        "depth",
        "--format",
        "csv",
    )
    printed = pd.concat(
        pd.read_csv(io.StringIO(run(*words, *by, board=tmp_path).out), keep_default_na=False)
        for by in ((), ("--by", "half"))
    )
    tensors = {k: {"depth": torch.tensor(v, requires_grad=True)[None]} for k, v in outputs.items()}
    for predictions in (tmp_path / "maps", str(tmp_path / "maps"), outputs, tensors):
        scores = spatialboard.evaluate(predictions, ROOM, board=tmp_path, quantity="depth").scores
        assert list(scores) == list(printed)
        assert scores.iloc[:, :6].to_numpy().tolist() == printed.iloc[:, :6].to_numpy().tolist()
        assert list(scores.value) == approx(list(printed.value), abs=1e-8)
    assert snapshot(tmp_path) == before


def test_each_item_has_its_own_scores(tmp_path):
    outputs = {item.id: WALL for item in room(tmp_path).items} | {"day1": WALL + 1, "day2": None}
    result = spatialboard.evaluate(outputs, task=ROOM, board=tmp_path, quantity="depth")
    items = result.items.set_index("id")
    assert list(items.loc["day1", ["split", "scene", "half"]]) == ["day", "day0", 1]
    assert list(items.loc["day1", ["abs_rel", "rmse", "delta_1", "delta_2"]]) == [0.5, 1, 0, 100]
    assert list(items.index[items.invalid > 0]) == ["day2"]
    overall = result.scores.query("split == 'day' and slice == ''").set_index("metric").value
    assert overall["rmse"] == approx(items.query("split == 'day'").rmse.mean())
    assert "AbsRel" in repr(result) and "48 of 48" in result.summary


def test_replies_come_with_how_they_were_read(tmp_path):
    replies = pd.Series({f"q{n:02}": "Answer: A" for n in range(20)})
    replies["q03"], replies["q04"] = "It must be (B).", "I cannot tell."
    result = spatialboard.evaluate(replies, QUIZ, board=lab(tmp_path))
    assert list(result.items.accuracy[2:5]) == [100, 0, 0]
    assert list(result.items.answer[2:5].fillna("none")) == ["A", "B", "none"]
    accuracy = result.scores.query("metric == 'accuracy'").set_index("method").value
    assert dict(accuracy) == {"yours": 90, "chance": 50}


def test_a_spread_has_no_value_for_one_item(tmp_path):
    outputs = {f"s{n}": np.full((48, 64), 2.5) for n in range(12)}
    items = spatialboard.evaluate(outputs, TAPE, board=lab(tmp_path), quantity="depth").items
    assert list(items.re) == approx([0.25] * 12) and "rsd" not in items


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"quantity": None}, "Say what the maps hold"),
        ({}, {"quantitiy": "depth"}, r"evaluate\(\) has no option 'quantitiy'. Did you mean"),
        ({}, {"device": "gpu"}, "device.*'gpu'"),
        ({"night23": WALL.T}, {}, "Item 'night23': .* transposed"),
        ({"day7": "far"}, {}, "Item 'day7': has a str"),
        ({"day0.png": WALL}, {}, "'day0' is repeated"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, change, options, message):
    outputs = {item.id: WALL for item in room(tmp_path).items} | change
    with pytest.raises(spatialboard.UserError, match=message):
        spatialboard.evaluate(outputs, ROOM, board=tmp_path, **{"quantity": "depth"} | options)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"day0": WALL}, "47 of 48 items are missing"),
        ([WALL] * 48, "a mapping"),
        (WALL, "a mapping"),
    ],
)
def test_outputs_need_their_ids(tmp_path, predictions, message):
    room(tmp_path)
    with pytest.raises(spatialboard.UserError, match=message):
        spatialboard.evaluate(predictions, ROOM, board=tmp_path, quantity="depth")


def test_the_documented_script_works_beside_a_researchers_own_evaluator(tmp_path):
    room(tmp_path)
    for name in ("evaluator", "generator"):
        (tmp_path / f"{name}.py").write_text("import numpy\nmodel = lambda _: numpy.ones((6, 8))")
    script = blocks("python-api.md")["evaluate"].replace("item.image", "item")
    check = (
        "import sys\nassert 'torch' not in sys.modules\nassert result.items.abs_rel.min() == 0.5"
    )
    (tmp_path / "mine.py").write_text(f"from evaluator import model\n{script}\n{check}")
    subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, check=True)


def test_every_public_name_can_be_imported():
    assert all(getattr(spatialboard, name) for name in spatialboard.__all__)


def two_methods(root, **spec):
    """`spiky` has the lower AbsRel, 0.0625 against 0.1, and the higher RMSE, 0.5 against 0.2."""
    task, spiky = room(root, **spec), WALL.copy()
    spiky.flat[:3] = 4
    submit(root, task, "spiky", maps([spiky] * 48))
    submit(root, task, "far", maps([WALL + np.float32(0.2)] * 48))


def columns_and_leader(board, task=ROOM):
    found = table(board, task)
    leader = next(key[2] for key, cell in found.items() if key[3] == "rank" and cell["value"] == 1)
    return list(dict.fromkeys(key[3] for key in found if key[2] == leader))[1:], leader


@pytest.mark.parametrize(
    ("spec", "columns", "leader"),
    [
        ({"metrics": ["rmse", "abs_rel"]}, ["rmse", "abs_rel", "invalid"], "spiky"),
        ({"metrics": "RMSE, silog"}, ["rmse", "silog", "invalid"], "far"),
        (
            {"metrics": ["abs_rel", "delta_1"], "ranked_by": "delta_1"},
            ["abs_rel", "delta_1", "invalid"],
            "far",
        ),
    ],
)
def test_a_task_chooses_its_columns_and_its_ranking(tmp_path, spec, columns, leader):
    two_methods(tmp_path, **spec)
    run("score", board=tmp_path)
    assert columns_and_leader(tmp_path) == (columns, leader)
    run("build", board=tmp_path)


def test_another_ranking_needs_no_bundle_to_be_scored_again(tmp_path):
    two_methods(tmp_path)
    run("score", board=tmp_path)
    columns, _ = columns_and_leader(tmp_path)
    edit(
        tmp_path / "benchmarks/room/benchmark.yml",
        "kind: dense",
        "kind: dense\n    ranked_by: rmse",
    )
    assert "ranking changed" in run("build", board=tmp_path).err
    assert columns_and_leader(tmp_path) == (columns, "far"), "stored places are by AbsRel"
    done = run("score", board=tmp_path)
    assert "day, far: rank 2 → 1" in done.out and "bundles to score" not in done.err
    assert columns_and_leader(tmp_path) == (columns, "far")
    assert table(tmp_path, ROOM, "--by", "half")["day", "half=0", "far", "relative"]["value"] == 1


@pytest.mark.parametrize(
    ("task", "setting", "expected"),
    [
        (
            TAPE,
            "metrics: [mean_rank, re, delta_1_05]",
            ["mean_rank", "re", "delta_1_05", "invalid"],
        ),
        (TAPE, "metrics: [le]", ["le", "invalid"]),
        (QUIZ, "metrics: [invalid]", ["invalid"]),
        (TAPE, "ranked_by: rmse", "The metric 'rmse' is not installed for distance tasks"),
        (TAPE, "metrics: [re]\n    ranked_by: ae", "'ae', which `metrics` does not list"),
        (TAPE, "metrics: [mean_rank, re]\n    ranked_by: re", "only where it ranks"),
    ],
)
def test_other_choices_of_columns(tmp_path, task, setting, expected):
    board = lab(tmp_path)
    for method, value in (("a", 2), ("b", 3)):
        answer(board, method, 10 * value - 20)
        measure(board, method, value)
    edit(
        board / "benchmarks" / task.split("/")[0] / "benchmark.yml",
        "    kind:",
        f"    {setting}\n    kind:",
    )
    if isinstance(expected, str):
        assert expected in run("check", board=board, expect=1).err
        return
    run("score", board=board)
    run("build", board=board)
    assert columns_and_leader(board, task) == (expected, "a")


def test_a_method_without_the_ranking_metric_has_no_place(tmp_path):
    task = room(tmp_path, ranked_by="point_rel")
    submit(tmp_path, task, "camera", maps([WALL] * 48, (9, 9, 4, 3)))
    submit(tmp_path, task, "bare", maps([WALL] * 48))
    run("score", board=tmp_path)
    run("build", board=tmp_path)
    found = table(tmp_path, ROOM)
    assert {key[2] for key in found if key[3] == "rank"} == {"camera"}
    assert found["day", "", "bare", "abs_rel"]["value"] == 0
