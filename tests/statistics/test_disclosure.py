import json

import numpy as np
import pytest

from spatialboard.kinds.registry import find_kind
from tests.boards import add_task, new_board, submit
from tests.commands import run
from tests.scoring import answers, unit_items, unit_patches, unit_truth


def published(root, attributes, *, hidden=True, humans=None):
    """The stored results of one method on a quiz whose items have these attributes."""
    count = len(next(iter(attributes.values())))
    items = [{"id": f"{i}", "split": "s", "options": ["A", "B"]} for i in range(count)]
    truth = [
        {"id": f"{i}", "answer": "A", "human": "AB"[i % 2] if i < (humans or 0) else None}
        | {name: levels[i] for name, levels in attributes.items()}
        for i in range(count)
    ]
    task = add_task(
        new_board(root), "b/t", items, truth, hidden=hidden, kind="choice", slices=[*attributes]
    )
    submit(root, task, "m", answers(["A", "B", "A"][i % 3] for i in range(count)))
    output = run("score", board=root).out
    text = (root / "results/b/t/default.json").read_text()
    return json.loads(text), text + output


def shown(results):
    return {cell[1] for cell in results["cells"]}


def test_a_small_level_is_withheld_with_another_and_not_named(tmp_path):
    results, text = published(tmp_path, {"room": ["big"] * 30 + ["mid"] * 12 + ["lone-value"] * 3})
    assert shown(results) == {"", "room=big"}
    assert results["withheld"] == [["s", "room"], ["s", "room=mid"]]
    assert "lone-value" not in text
    assert "Withheld" in run("table", "b/t", "--by", "room", board=tmp_path).out


def test_small_levels_that_are_ten_together_cost_no_other(tmp_path):
    results, _ = published(tmp_path, {"room": ["big"] * 30 + ["a"] * 5 + ["b"] * 5})
    assert shown(results) == {"", "room=big"}


def test_items_without_the_attribute_count_as_a_level(tmp_path):
    results, _ = published(tmp_path, {"room": ["a"] * 30 + ["b"] * 12 + [None]})
    assert shown(results) == {"", "room=a"}


def test_two_slices_that_differ_by_a_few_items(tmp_path):
    attributes = {"one": ["a"] * 20 + ["b"] * 20, "two": ["a"] * 21 + ["b"] * 19}
    assert shown(published(tmp_path, attributes)[0]) == {"", "one=a", "one=b"}


def test_a_split_of_nine_shows_nothing_unless_the_truth_is_open(tmp_path):
    results, _ = published(tmp_path / "hidden", {"room": ["a"] * 9})
    assert results["cells"] == [] and results["analyses"] == {}
    results, _ = published(tmp_path / "open", {"room": ["a"] * 9}, hidden=False)
    assert shown(results) == {"", "room=a"} and results["withheld"] == []


def test_few_human_answers_stay_out_of_every_figure(tmp_path):
    results, text = published(tmp_path, {"room": ["a"] * 40}, humans=9)
    assert "human" not in text and "kappa" not in text and shown(results) == {"", "room=a"}


def test_a_gap_on_nearly_all_items_would_reveal_the_rest(tmp_path):
    assert (
        "reference_gap"
        not in published(tmp_path / "39", {"r": ["a"] * 40}, humans=39)[0]["analyses"]
    )
    assert (
        "reference_gap" in published(tmp_path / "30", {"r": ["a"] * 40}, humans=30)[0]["analyses"]
    )


def test_many_frames_of_few_scenes_are_few_units(tmp_path):
    items = unit_items(scenes=9, frames=64)
    task = add_task(
        new_board(tmp_path), "b/t", items, unit_truth(items, [0.7] * 576), kind="distance"
    )
    submit(tmp_path, task, "m", unit_patches([1] * 576))
    run("score", board=tmp_path)
    assert json.loads((tmp_path / "results/b/t/default.json").read_text())["cells"] == []


@pytest.mark.parametrize("seed", range(12))
def test_no_difference_of_two_shown_groups_is_small(tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(10, 70))
    attributes = {
        name: rng.choice(list("abcd"), count, p=rng.dirichlet([0.8] * 4)).tolist() for name in "xy"
    }
    results, _ = published(tmp_path, attributes)
    members = {
        level: {i for i in range(count) if not level or attributes[level[0]][i] == level[2]}
        for level in shown(results)
    }
    rests = [members[""].difference(*(m for k, m in members.items() if k[:1] == x)) for x in "xy"]
    for part in [
        *members.values(),
        *rests,
        *(a ^ b for a in members.values() for b in members.values()),
    ]:
        assert not 0 < len(part) < 10


def test_every_stored_number_is_rounded_to_its_metric(tmp_path):
    rng, items = np.random.default_rng(0), unit_items(12, 3) + unit_items(12, 3, "challenge")
    truth = unit_truth(items, np.repeat(rng.uniform(0.3, 1, 24), 3), sensor=[(0.6, 0.7)] * 72)
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="distance")
    for method in "ab":
        submit(tmp_path, task, method, unit_patches(rng.uniform(0.3, 1, 72), (90, 90, 80, 60)))
    run("score", board=tmp_path)
    results = json.loads((tmp_path / "results/b/t/default.json").read_text())
    assert len(results["analyses"]) == 6
    for entry in results["cells"] + [f for found in results["analyses"].values() for f in found]:
        decimals = find_kind("distance").by_name[entry[4]].decimals
        assert all(number == round(number, decimals) for number in entry[5:8] if number is not None)


@pytest.mark.parametrize("order", [1, -1])
def test_a_coarse_level_less_its_fine_ones_would_reveal_the_rest(tmp_path, order):
    rooms = ["kitchen"] * 14 + ["office"] * 13 + ["bath"] + ["street"] * 20 + ["park"] * 9
    attributes = {"place": ["indoor"] * 28 + ["outdoor"] * 29, "room": rooms}
    found = shown(published(tmp_path, dict([*attributes.items()][::order]))[0])
    assert not {"place=indoor", "room=kitchen", "room=office"} <= found
    assert not {"place=outdoor", "room=street"} <= found
    assert len(found) >= 3


@pytest.mark.parametrize(("scenes", "references"), [(12, {"constant"}), (11, set())])
def test_two_tasks_that_differ_by_one_scene_show_no_reference(tmp_path, scenes, references):
    new_board(tmp_path)
    for name, items in (("b/image", unit_items(12, 2)), ("b/video", unit_items(scenes, 4))):
        add_task(tmp_path, name, items, unit_truth(items, [0.7] * len(items)), kind="distance")
    run("score", board=tmp_path)
    for path in tmp_path.glob("results/b/*/default.json"):
        assert {cell[2] for cell in json.loads(path.read_text())["cells"]} == references
    assert path.exists()
