"""Places, slices and analyses, from bundles through `score`."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from spatialboard.opening import open_board
from spatialboard.results.schema import read_results
from tests.boards import add_task, new_board, submit
from tests.commands import run, table
from tests.scoring import answers, unit_items, unit_patches, unit_truth


def scored(root):
    run("score", board=root)
    return read_results(open_board(root), "b/t", "default")


def test_failing_on_purpose_gains_no_place(tmp_path):
    rng, items = np.random.default_rng(0), unit_items(scenes=24, frames=10)
    task = add_task(
        new_board(tmp_path), "b/t", items, unit_truth(items, [1] * 240), kind="distance"
    )
    honest = rng.lognormal(0.5, 1, 240)
    worst = np.argsort(-honest)
    submit(tmp_path, task, "honest", unit_patches(honest))
    submit(tmp_path, task, "all-nan", unit_patches(honest * np.nan))
    submit(
        tmp_path,
        task,
        "blanked",
        unit_patches(np.where(honest >= honest[worst[2]], np.nan, honest)),
    )
    scored(tmp_path)
    cells = table(tmp_path, "b/t")
    assert (
        cells["normal", "", "blanked", "ae"]["value"] < cells["normal", "", "honest", "ae"]["value"]
    )
    assert cells["normal", "", "blanked", "invalid"]["value"] == 1.25
    assert {key[2] for key in cells if key[3] in ("rank", "mean_rank")} == {"honest"}


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    """Forty methods of rising skill, on two splits of 100 four-way questions."""
    root, rng = new_board(tmp_path_factory.mktemp("quiz")), np.random.default_rng(0)
    labels = list("ABCD")

    def guesses(skill):
        return np.where(rng.random(200) < skill, true, rng.choice([*labels, "?"], 200))

    true = rng.choice(labels, 200)
    human = np.where(rng.random(200) < 0.8, true, "A")
    splits = ["regular"] * 100 + ["flipped"] * 100
    items = [{"id": f"{i:03}", "split": splits[i], "options": labels} for i in range(200)]
    truth = [
        {
            "id": f"{i:03}",
            "answer": true[i],
            "human": human[i],
            "size": i % 100,
            "tags": ["x", "xy"[i % 2]],
        }
        for i in range(200)
    ]
    slices = ["tags", {"size": {"bins": [20, 40, 80], "labels": ["small", "large"]}}]
    task = add_task(root, "b/t", items, truth, kind="choice", slices=slices)
    given = {f"m{at:02}": guesses(at / 42) for at in range(40)}
    given["twin"] = given["m39"]
    for at, (method, replies) in enumerate(given.items()):
        submit(root, task, method, answers(replies), architecture=["CNN", "VLM", "cnn"][at % 3])
    return root, scored(root), true, human, given


def test_places_and_ranges(quiz):
    root, _, true, _, given = quiz
    cells = table(root, "b/t")
    hits = {method: (replies == true)[:100].sum() for method, replies in given.items()}
    for method, own in hits.items():
        rank = cells["regular", "", method, "rank"]
        assert rank["value"] == 1 + sum(other > own for other in hits.values())
        assert 1 <= rank["low"] <= rank["value"] <= rank["high"] <= 41
    assert cells["regular", "", "twin", "rank"] == cells["regular", "", "m39", "rank"]
    assert cells["regular", "", "m00", "rank"]["low"] > 20
    assert ("regular", "", "human", "rank") not in cells


def test_selecting_rows_never_renumbers(quiz):
    everyone, one = (
        table(quiz[0], "b/t"),
        table(quiz[0], "b/t", "--methods", "m05", "--metrics", "kappa"),
    )
    assert {key[2:] for key in one} == {("m05", "rank"), ("m05", "kappa")}
    assert all(everyone[key] == one[key] for key in one)


def test_bins_clip_their_ends_and_lists_count_each_entry(quiz):
    root, _, true, _, given = quiz
    right = (given["m20"] == true)[:100]
    sizes, tags = table(root, "b/t", "--by", "size"), table(root, "b/t", "--by", "tags")
    small = sizes["regular", "size=small", "m20", "accuracy"]
    assert (small["value"], small["n"]) == approx((100 * right[:40].mean(), 40))
    relative = sizes["regular", "size=large", "m20", "relative"]["value"]
    assert relative == approx(right[40:].mean() / right.mean(), abs=5e-4)
    assert sizes["regular", "size=large", "chance", "accuracy"]["value"] == 25
    twice = 100 * (right.sum() + right[::2].sum()) / 150
    assert tags["regular", "tags=x", "m20", "accuracy"]["value"] == approx(twice, abs=0.005)


def test_robustness_is_the_drop_in_accuracy(quiz):
    _, results, true, _, given = quiz
    found = next(f for f in results.analyses["robustness"] if f.method == "m20")
    right = given["m20"] == true
    assert (found.split, found.against) == ("flipped", "regular")
    assert found.low < found.value == right[:100].sum() - right[100:].sum() < found.high


def test_head_to_head_covers_the_first_thirty(quiz):
    _, results, true, _, given = quiz
    gaps = {
        (f.method, f.against): f for f in results.analyses["head_to_head"] if f.split == "regular"
    }
    assert len(gaps) == 30 * 29 // 2
    for (first, second), gap in gaps.items():
        assert (
            gap.value
            == (given[first] == true)[:100].sum() - (given[second] == true)[:100].sum()
            >= 0
        )
    assert gaps["m39", "twin"][5:8] == (0, 0, 0)
    assert 0 < sum(gap.low > 0 for gap in gaps.values()) < len(gaps)


def test_agreement_among_the_leaders(quiz):
    _, results, true, _, given = quiz
    found = [f for f in results.analyses["agreement"] if f.split == "regular"]
    assert {f.metric for f in found} == {"error_consistency", "same_wrong_answer"}
    for f in found[::7]:
        first, second = given[f.method][:100], given[f.against][:100]
        right = first == true[:100], second == true[:100]
        both = ~right[0] & ~right[1] & (first != "?") & (second != "?")
        if f.metric == "error_consistency":
            assert f.value == approx(cohen_kappa_score(*right), abs=5.1e-4)
        else:
            assert f.n == both.sum() >= 10
            assert f.value == approx(100 * (first == second)[both].mean(), abs=5.1e-3)


def test_agreement_with_humans_by_architecture(quiz):
    _, results, _, human, given = quiz
    found = {
        f.method: f
        for f in results.analyses["architecture"]
        if (f.split, f.metric) == ("regular", "kappa")
    }
    kappas = [cohen_kappa_score(replies[:100], human[:100]) for replies in given.values()]
    assert found.keys() == {"CNN", "VLM"}
    assert (found["VLM"].value, found["VLM"].n) == approx((np.mean(kappas[1::3]), 14), abs=5e-4)
    assert found["VLM"].low < found["VLM"].value < found["VLM"].high


def test_challenge_robustness_is_a_ratio(tmp_path):
    items = unit_items(10, 2) + unit_items(10, 2, "challenge")
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1] * 40), kind="distance")
    submit(tmp_path, task, "m", unit_patches([1.25] * 20 + [3] * 20))
    found = {f.method: f.value for f in scored(tmp_path).analyses["robustness"]}
    assert found == {"m": 8, "constant": 1}


def test_the_order_of_items_changes_no_score(tmp_path):
    rng, items = np.random.default_rng(1), unit_items(12, 3)
    guesses, order = rng.lognormal(0, 0.3, 36), rng.permutation(36)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1] * 36), kind="distance")
    submit(tmp_path, task, "m", unit_patches(guesses))
    before = scored(tmp_path)
    shuffled = [items[at] for at in order]
    add_task(tmp_path, "b/t", shuffled, unit_truth(items, [1] * 36), kind="distance")
    after = scored(tmp_path)
    assert after.fingerprints["items"] != before.fingerprints["items"]
    assert (after.cells, after.analyses) == (before.cells, before.analyses)
