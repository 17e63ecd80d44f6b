import numpy as np
import pytest
import torch

import spatialboard
from spatialboard.errors import UserError
from spatialboard.forms.matches.form import MatchForm
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board
from tests.commands import cells, run, table
from tests.maps.scenes import write

# x0, y0, x1, y1, score. The third starts exactly 10 px from the best, so it repeats it.
ROWS = np.array(
    [
        [90, 10, 85, 10, 0.1],
        [20, 20, 15, 20, 0.9],
        [26, 28, 21, 28, 0.8],
        [np.nan, 5, 5, 5, 1.0],
        [40, 20, 35, 20, 0.7],
        [60, 20, 55, 20, 0.3],
        [20, 50, 15, 50, 0.6],
        [40, 50.5, 35, 50.5, 0.5],
    ]
)
BEST = ROWS[[1, 4, 6, 7, 5], :4]
FIRST, SECOND, SCORES = ROWS[:, :2], ROWS[:, 2:4], ROWS[:, 4]
LIGHTGLUE = {
    "keypoints0": np.vstack([[1, 1], FIRST])[None],
    "keypoints1": SECOND[None, ::-1].copy(),
    "matches0": np.array([[-1, 7, 6, 5, 4, 3, 2, 1, 0]]),
    "matching_scores0": np.array([[2, *SCORES]]),
}
TABLE = "id,x0,y0,x1,y1,score\n" + "".join(f"p,{','.join(map(str, row))}\n" for row in ROWS)


def make_task(tmp_path, **extra):
    """A wall at 2 m, seen again from 10 cm to the right: everything moves 5 px to the left."""
    item = {"id": "p", "split": "test", "sizes": [[100, 60]] * 2, "images": ["l.jpg", "r.jpg"]}
    pose = np.eye(4)
    pose[0, 3] = -0.1
    truth = {"id": "p", "depths": ["d.npy"] * 2, "intrinsics": [[100, 100, 50, 30]] * 2}
    board, lines = new_board(tmp_path / "board"), [truth | {"pose": pose.tolist()}]
    task = add_task(board, "wall/pairs", [item | extra], lines, kind="matching", hidden=False)
    write(task.folder / "d.npy", np.full((60, 100), 2, "f4"))
    return task


def read(tmp_path, name, content, **extra):
    path = tmp_path / "out"
    if isinstance(content, str):
        (path := tmp_path / name).write_text(content)
    else:
        write(path / name, content)
    request = Request(make_task(tmp_path, **extra), "default", Reading())
    return read_predictions(request, [Source(None, path)])[1].predictions[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", TABLE),
        ("a.csv", "Matches\n" + TABLE.replace(",", ";").replace(".", ",").replace("x0", " X0")),
        ("p.npy", ROWS),
        ("p.npz", {"matches": ROWS[:, :4], "scores": SCORES}),
        ("p.npz", dict(zip(("x0", "y0", "x1", "y1", "score"), ROWS.T, strict=True))),
        ("p.npz", {"keypoints0": FIRST, "keypoints1": SECOND, "confidence": SCORES}),
        ("p.npz", LIGHTGLUE),
        (
            "l_r_matches.npz",
            {"keypoints0": FIRST, "keypoints1": SECOND[::-1], "scores": SCORES}
            | {"matches": np.column_stack([np.arange(8), np.arange(8)[::-1]])},
        ),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else None,
)
def test_the_five_best_distinct_matches_are_kept(tmp_path, name, content):
    np.testing.assert_array_equal(read(tmp_path, name, content), BEST)


def test_indices_in_memory_pair_the_keypoints_that_come_with_them(tmp_path):
    first, second = np.array([[1, 2], [30, 20]]), np.array([[5, 6], [7, 8]])
    reader = MatchForm().reader(Request(task := make_task(tmp_path), "default", Reading()))
    (output,) = reader.outputs(1, np.array([[0, 1]]), {"keypoints0": first, "keypoints1": second})
    np.testing.assert_array_equal(
        reader.reduce(task.items[0], output)[:2], [[1, 2, 7, 8], [np.nan] * 4]
    )


def test_without_scores_the_first_come_first(tmp_path):
    np.testing.assert_array_equal(read(tmp_path, "p.npy", ROWS[:, :4]), ROWS[[0, 1, 4, 5, 6], :4])


def test_queries_take_the_matches_that_start_at_them(tmp_path):
    kept = read(tmp_path, "p.npy", ROWS, queries=[[90, 11], [70, 40], [26, 28]])
    np.testing.assert_array_equal(kept[[0, 2]], ROWS[[0, 2], :4])
    assert np.isnan(kept[[1, 3, 4]]).all()


def test_a_pair_may_have_no_matches(tmp_path):
    assert np.isnan(read(tmp_path, "p.npz", LIGHTGLUE | {"matches0": np.full(9, -1)})).all()
    assert np.isnan(read(tmp_path, "p.npz", {"matches": np.zeros(0)})).all()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("p.npy", ROWS / 100, "normalised"),
        ("p.npy", ROWS * 8, "start outside the 100×60"),
        ("p.npy", ROWS[:, :3], "not (n, 4)"),
        ("p.npz", LIGHTGLUE | {"matches0": np.arange(9)}, "not indices"),
        ("p.npz", {"keypoints0": FIRST, "keypoints1": SECOND[:3]}, "save `matches0`"),
        ("p.npz", {"flow": FIRST}, "holds 'flow'"),
        ("a.csv", "id,x0,y0,x1\np,1,2,3\n", "has no column 'y1'"),
        ("a.csv", "id,x0,y0,x1,y1\np,1,2,3,four\n", "line 2: y1 is 'four'"),
    ],
)
def test_refusals(tmp_path, name, content, said):
    with pytest.raises(UserError) as refusal:
        read(tmp_path, name, content)
    assert said in str(refusal.value)


def test_true_matches_score_fully_from_a_table_and_from_tensors(tmp_path):
    make_task(tmp_path)
    board, words = tmp_path / "board", ["--task", "wall/pairs", "--format", "csv"]
    (tmp_path / "a.csv").write_text(TABLE)
    found = cells(run("evaluate", tmp_path / "a.csv", *words, board=board).out)
    assert found["test", "", "yours", "epe"]["value"] == pytest.approx(0, abs=1e-4)
    with spatialboard.submit("wall/pairs", method="m", owner="ada", board=board) as packing:
        packing.add("p", {name: torch.tensor(v) for name, v in LIGHTGLUE.items()} | {"stop": 9})
    run("score", board=board)
    assert table(board, "wall/pairs")["test", "", "m", "checkable"]["value"] == 100


SIDES = {"keypoints0": FIRST, "keypoints1": SECOND}
PAIRS = np.column_stack([np.arange(8), np.arange(8)[::-1]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            ("p.npz", SIDES | {key: SCORES})
            for key in ("conf", "matching_scores", "matching_scores0")
        ),
        *(("m.csv", TABLE.replace("score", key)) for key in ("scores", "certainty")),
        ("p.npz", SIDES | {"keypoints1": SECOND[::-1], "matches01": PAIRS, "scores": SCORES}),
        (
            "p.npz",
            SIDES
            | {"keypoints1": SECOND[::-1], "matches": PAIRS[::-1], "matching_scores0": SCORES},
        ),
    ],
)
def test_scores_and_indices_under_other_names(tmp_path, name, content):
    np.testing.assert_array_equal(read(tmp_path, name, content), BEST)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("p.npz", SIDES | {"match_prob": SCORES}, "may rank"),
        ("m.csv", TABLE.replace("score", "weight"), "may rank"),
        ("p.npz", SIDES | {"indices": PAIRS, "scores": SCORES}, "may pair"),
    ],
)
def test_unread_scores_and_indices_are_refused(tmp_path, name, content, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("key", "said"), [("conf", "conf"), ("scores0", "no scores: the first five")]
)
def test_the_account_names_the_scores(tmp_path, key, said):
    path = write(tmp_path / "p.npz", SIDES | {key: SCORES, "num_matches": 8})
    request = Request(make_task(tmp_path), "default", Reading())
    assert read_predictions(request, [Source(None, path)])[1].account["ranked by"] == said
