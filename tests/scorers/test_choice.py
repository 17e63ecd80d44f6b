import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from tests.boards import add_task, new_board
from tests.scoring import answers, patches


@pytest.mark.parametrize("seed", range(5))
def test_kappa_matches_scikit_learn(tmp_path, evaluated, seed):
    rng = np.random.default_rng(seed)
    labels = list("ABCDE")
    true = rng.choice(labels, 120)
    human = np.where(rng.random(120) < 0.7, true, rng.choice(labels[:4], 120))
    given = np.where(rng.random(120) < 0.5, human, rng.choice([*labels, "no idea"], 120))
    asked = rng.random(120) < 0.8
    items = [
        {"id": f"{i}", "split": "s", "scene": f"{i % 17}", "options": labels} for i in range(120)
    ]
    truth = [
        {"id": f"{i}", "answer": true[i], "human": human[i] if asked[i] else None}
        for i in range(120)
    ]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="choice")
    results = evaluated(tmp_path, task, answers(given))
    cells = {(cell.method, cell.metric): cell for cell in results.cells}
    assert cells["m", "accuracy"].value == approx(100 * np.mean(given == true))
    assert cells["m", "kappa"].value == approx(cohen_kappa_score(given[asked], human[asked]))
    assert cells["m", "error_consistency"].value == approx(
        cohen_kappa_score((given == true)[asked], (human == true)[asked])
    )
    assert cells["m", "kappa"].low < cells["m", "kappa"].value < cells["m", "kappa"].high
    assert cells["m", "kappa"].n == cells["human", "accuracy"].n == asked.sum()
    (gap,) = results.analyses["reference_gap"]
    assert gap.value == approx(100 * np.mean((given == true)[asked] - 1.0 * (human == true)[asked]))


def test_chance_is_the_mean_over_items(tmp_path, values):
    options = [list("AB"), list("ABCD"), list("ABCD")]
    scenes = ["one", "two", "two"]
    items = [
        {"id": f"{i}", "split": "s", "scene": scenes[i], "options": options[i]} for i in range(3)
    ]
    truth = [{"id": item["id"], "answer": "A"} for item in items]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="choice")
    assert values(tmp_path, task, answers("AAB"), method="chance") == approx({"accuracy": 100 / 3})


@pytest.mark.parametrize(
    ("quantity", "left", "right", "accuracy", "invalid"),
    [
        ("depth", 3, 2, 100, 0),
        ("depth", 2, 3, 0, 0),
        ("depth", 2, 2, 0, 100),
        ("depth", 3, 0, 0, 100),
        ("depth", np.inf, 2, 0, 100),
        ("relative-depth", 1, 0, 100, 0),
        ("relative-inverse-depth", 0, 1, 100, 0),
        ("relative-inverse-depth", np.nan, 1, 0, 100),
    ],
)
@pytest.mark.parametrize("sampling", ["nearest", "bilinear", "median"])
def test_the_farther_point_of_a_map_wins(
    tmp_path, values, sampling, quantity, left, right, accuracy, invalid
):
    items = [{"id": "a", "split": "s", "width": 60, "height": 20, "points": [[4.3, 7], [50, 11.1]]}]
    truth = [{"id": "a", "answer": "1"}]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="depth-order", sampling=sampling)
    depth = np.tile(np.repeat(np.float32([left, right]), 21), (14, 1))
    found = values(tmp_path, task, patches(task, [depth], quantity=quantity))
    assert found == {"accuracy": accuracy, "invalid": invalid}
