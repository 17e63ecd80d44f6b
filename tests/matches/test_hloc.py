"""Files laid out as hloc's extract_features.py, match_features.py and match_dense.py write them."""

import shutil

import numpy as np
import pytest

from spatialboard.errors import UserError
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board
from tests.maps.scenes import write

LEFT = np.array([[10, 10], [30, 10], [50, 10.5], [70, 10]], "f2")
RIGHT = np.array([[45, 11], [5, 12], [25, 13]], "f2")
FORWARD = {"matches0": np.array([1, 2, 0, -1], "i2"), "matching_scores0": [0.2, 0.9, 0.5, 0]}
BACKWARD = {"matches0": np.array([2, 0, 1], "i2"), "matching_scores0": [0.5, 0.2, 0.9]}
BEST = np.array([[30, 10, 25, 13], [50, 10.5, 45, 11], [10, 10, 5, 12]])
DENSE = {"keypoints0": BEST[::-1, :2], "keypoints1": BEST[::-1, 2:], "scores": [0.1, 0.2, 0.3]}
PAIR = "rgb-s_1-l.jpg/rgb-s_1-r.jpg"


def task_of(tmp_path, scenes=("s_1",)):
    shared = {"split": "test", "sizes": [[100, 60]] * 2}
    items = [{"id": s, "images": [f"rgb/{s}/l.jpg", f"rgb/{s}/r.jpg"], **shared} for s in scenes]
    return add_task(new_board(tmp_path / "board"), "b/t", items, [], kind="matching")


def features(path, folder="rgb/s_1/", shift=0):
    sides = {"l.jpg": LEFT + shift, "r.jpg": RIGHT}
    return write(path, {f"{folder}{name}/keypoints": points for name, points in sides.items()})


def matches(path, groups):
    return write(path, {f"{g}/{k}": v for g, arrays in groups.items() for k, v in arrays.items()})


def read(task, path, **options):
    request = Request(task, "default", Reading(**options))
    return read_predictions(request, [Source(None, path)])[1].predictions[0, :3]


@pytest.mark.parametrize(
    ("folder", "groups"),
    [
        ("rgb/s_1/", {PAIR: FORWARD}),
        ("rgb/s_1/", {"rgb-s_1-r.jpg/rgb-s_1-l.jpg": BACKWARD}),
        ("rgb/s_1/", {"rgb-s_1-r.jpg_rgb-s_1-l.jpg": BACKWARD}),
        ("", {"l.jpg/r.jpg": FORWARD, "r.jpg/l.jpg": BACKWARD | {"matches0": [0, 1, 2]}}),
        ("data/rgb/s_1/", {"data-rgb-s_1-l.jpg/data-rgb-s_1-r.jpg": FORWARD, "x/y": FORWARD}),
        ("", {PAIR: DENSE | {"matches0": [2, 1, 0], "matching_scores0": [1, 1, 1]}}),
        ("", {"s_1": DENSE}),
    ],
    ids=["plain", "reversed", "old names", "both orders", "longer paths", "dense", "by id"],
)
def test_pairs(tmp_path, folder, groups):
    features(tmp_path / "out/features.h5", folder)
    path, task = matches(tmp_path / "out/matches.h5", groups), task_of(tmp_path)
    np.testing.assert_array_equal(read(task, path), BEST)
    np.testing.assert_array_equal(read(task, path.parent), BEST)


def test_which_features(tmp_path):
    task, path = task_of(tmp_path), matches(tmp_path / "out/m.h5", {PAIR: FORWARD})
    with pytest.raises(UserError, match=r"another file.*--features"):
        read(task, path)
    right = features(tmp_path / "out/feats-sp.h5")
    features(tmp_path / "out/feats-disk.h5", shift=1)
    with pytest.raises(UserError, match=r"any of feats-disk.h5, feats-sp.h5"):
        read(task, path)
    np.testing.assert_array_equal(read(task, path, features=str(right)), BEST)
    named = path.rename(path.with_name("feats-sp_matches-lightglue_pairs.h5"))
    np.testing.assert_array_equal(read(task, named), BEST)
    with pytest.raises(UserError, match="holds hloc's features"):
        read(task, right)


def test_names_that_fit_two_scenes_are_refused(tmp_path):
    path = matches(tmp_path / "m.h5", {"l.jpg/r.jpg": DENSE})
    with pytest.raises(UserError, match="could be any of the pairs"):
        read(task_of(tmp_path, ("s_1", "s_2")), path)


def test_arrays_that_were_made_from_hlocs_files_come_first(tmp_path):
    matches(tmp_path / "out/m.h5", {PAIR: FORWARD})
    write(tmp_path / "out/s_1.npz", DENSE)
    np.testing.assert_array_equal(read(task_of(tmp_path), tmp_path / "out"), BEST)


def test_a_zip_of_pairs(tmp_path):
    write(tmp_path / "out/s_1.npz", DENSE)
    shutil.make_archive(tmp_path / "out", "zip", tmp_path, "out")
    np.testing.assert_array_equal(read(task_of(tmp_path), tmp_path / "out.zip"), BEST)
