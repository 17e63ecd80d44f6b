import json
import os

import pytest

from spatialboard.board.folder import PRIVATE_VARIABLE
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.authoring.demo.folder import demo_folder
from tests.boards import snapshot
from tests.commands import run, table

pytestmark = pytest.mark.xdist_group("demo")


def value(board, task, split, method, metric, *options):
    return table(board, task, *options)[split, "", method, metric]["value"]


def test_every_track_and_split_has_two_scored_methods(demo_board):
    board = open_board(demo_board)
    assert board.benchmarks["practice"].spec.synthetic
    for name in ("practice", "middlebury", "depth-cup", "scene-cup"):
        assert board.benchmarks[name].spec.labels_published
        for task in board.benchmarks[name].tasks.values():
            for track in task.spec.tracks:
                results = json.loads((board.results / task.id / f"{track}.json").read_text())
                bundles = results["bundles"]
                assert {bundles[m]["state"] for m in bundles.keys() - {"first-option"}} == {
                    "scored"
                }
                for split in task.spec.splits:
                    scored = {c[2] for c in results["cells"] if (c[0], c[3]) == (split, "scored")}
                    assert len(scored) >= 2, (task.id, track, split)


def test_stereo_beats_a_flat_plane_on_the_real_pair(demo_board):
    assert value(demo_board, "middlebury/relative-depth", "test", "block-matching", "accuracy") > 90
    assert value(demo_board, "middlebury/relative-depth", "test", "flat-plane", "invalid") == 100
    stereo, flat = (
        value(demo_board, "middlebury/distance", "test", method, "re")
        for method in ("block-matching", "flat-plane")
    )
    assert stereo < 0.1 < 0.25 < flat


def test_the_sensor_fails_in_the_challenge_split_alone(demo_board):
    normal, challenge = (
        value(
            demo_board, "practice/distance-image", split, "sensor", "rsd", "--track", "completion"
        )
        for split in ("normal", "challenge")
    )
    assert normal < 0.1 < challenge


def test_a_rescoring_is_on_record(demo_board):
    ledger = demo_board / "results" / "practice" / "distance-image" / "completion.ledger.json"
    assert any(change["moves"] for change in json.loads(ledger.read_text())["changes"])


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert "not an earlier demo" in run("demo", tmp_path, expect=1).err
    assert "is a file" in run("demo", tmp_path / "thesis.tex", expect=1).err
    assert snapshot(tmp_path) == {"thesis.tex": b"years of work"}


@pytest.mark.parametrize("work", ["board.yml", "submissions/mine/submission.yml"])
def test_an_earlier_demo_is_emptied_unless_it_was_worked_in(tmp_path, work):
    for _ in range(2):
        with demo_folder(tmp_path):
            assert list(snapshot(tmp_path)) == [".spatialboard-demo"]
            (tmp_path / "submissions" / "mine").mkdir(parents=True)
            (tmp_path / "board.yml").write_text("format: 1")
        (tmp_path / "site").mkdir()
        (tmp_path / "site" / "index.html").write_text("built again later")
    (tmp_path / work).write_text("mine")
    with pytest.raises(UserError, match=work), demo_folder(tmp_path):
        pass
    assert (tmp_path / work).read_text() == "mine"


def test_a_real_private_folder_is_never_used(tmp_path, monkeypatch):
    def stop(folder):
        raise UserError(f"Stopped before rendering into {folder}.")

    real = tmp_path / "real"
    monkeypatch.setenv(PRIVATE_VARIABLE, str(real))
    monkeypatch.setattr("spatialboard_evaluator.authoring.demo.board.write_captures", stop)
    assert str(tmp_path / "demo" / ".private") in run("demo", tmp_path / "demo", expect=1).err
    assert list((tmp_path / "demo" / ".private" / "keys").iterdir())
    assert not real.exists() and os.environ[PRIVATE_VARIABLE] == str(real)
