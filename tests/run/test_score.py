"""`score` as a reconciler: what it does, what it leaves alone, and what it refuses."""

import shutil

import pytest

from spatialboard.bundles import keys
from spatialboard.opening import open_board
from spatialboard_evaluator.run import track_results
from spatialboard_evaluator.run.cache import Cache
from spatialboard_evaluator.run.score import only_run
from spatialboard_evaluator.scorers.choice import ChoiceScorer
from tests.boards import new_board, snapshot
from tests.commands import run
from tests.run.lab import (
    QUIZ,
    TAPE,
    answer,
    edit,
    ledger,
    measure,
    python,
    scores,
    states,
    stored,
    truth_file,
)


def test_scores_are_those_worked_out_by_hand(board):
    answer(board, "most", 15)
    answer(board, "few", 4)
    measure(board, "far", 2.5)
    out = run("score", board=board).out
    assert scores(board) == {"most": 75, "few": 20}
    assert scores(board, metric="rank") == {"most": 1, "few": 2}
    assert scores(board, TAPE, "re") == {"far": 0.25}
    assert "most: scored" in out


def test_with_nothing_changed_no_file_is_touched_and_torch_is_not_loaded(board):
    answer(board, "most", 15)
    spoiled = answer(board, "spoiled", 15)
    spoiled.write_bytes(spoiled.read_bytes()[:-4] + b"oops")
    run("score", board=board)
    shutil.rmtree(board / ".private" / "cache")
    files = list((board / "results").rglob("*.json"))
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in files]
    done = python(
        "import sys\nfrom spatialboard.cli import main\n"
        "for command in ('check', 'score'):\n"
        "    try: main([command, '--board', sys.argv[1]])\n"
        "    except SystemExit as stop: print(stop.code, 'torch' in sys.modules)",
        board,
    )
    assert done.stdout == "0 False\n0 False\n"
    assert "Nothing to do" in done.stderr and "Scoring with" not in done.stderr
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in files] == before


def test_only_a_new_bundle_is_opened(board):
    answer(board, "first", 15)
    run("score", board=board)
    answer(board, "second", 18)
    assert run("score", "--device", "cpu", board=board).err == (
        "quiz/which (default): bundles to score: 1\nScoring with NumPy on the CPU.\n"
    )
    assert scores(board, metric="rank") == {"first": 2, "second": 1}


def test_a_withdrawn_method_leaves_the_table_and_its_score_stays_traceable(board):
    answer(board, "stays", 10)
    answer(board, "goes", 15)
    run("score", board=board)
    shutil.rmtree(board / "submissions" / "goes")
    assert "goes: withdrawn" in run("score", board=board).out
    assert scores(board, metric="rank") == {"stays": 1}
    assert ["test", "", "goes", "scored", "accuracy", 75, None] in ledger(board)["changes"][0][
        "moves"
    ]


def test_results_of_a_task_that_is_gone_are_retired(board):
    answer(board, "most", 15)
    run("score", board=board)
    saved = shutil.copytree(board / "benchmarks", board.parent / "saved")
    shutil.rmtree(board / "benchmarks" / "quiz")
    assert "was removed" in run("score", "--dry-run", board=board).out
    assert scores(board) == {"most": 75}
    assert "most: not scored" in run("score", board=board).err
    assert not (board / "results" / QUIZ / "default.json").exists()
    [change] = ledger(board)["changes"]
    assert change["causes"] == ["closed"]
    assert ["test", "", "most", "scored", "accuracy", 75, None] in change["moves"]

    shutil.copytree(saved, board / "benchmarks", dirs_exist_ok=True)
    run("score", board=board)
    assert scores(board) == {"most": 75}
    assert len(ledger(board)["tries"]) == 1


def test_nothing_in_a_strangers_folder_stops_the_rest_or_moves_anothers_row(board):
    answer(board, "honest", 15)
    run("score", board=board)
    row = [cell for cell in stored(board)["cells"] if cell[2] == "honest"]
    name = "quiz.which.default.sealed"
    folders = board / "submissions"
    for method in ("link", "folder", "yaml", "bytes", "huge", "empty", "unknown"):
        answer(board, method, 20)
    (folders / "link" / name).unlink()
    (folders / "link" / name).symlink_to(truth_file(board))
    (folders / "folder" / name).unlink()
    (folders / "folder" / name).mkdir()
    (folders / "yaml" / "submission.yml").write_text("a: &a [*a]")
    (folders / "bytes" / "submission.yml").write_bytes(b"\xff\xfe\x00")
    with (folders / "huge" / name).open("ab") as file:
        file.truncate(26 * 2**20)
    (folders / "empty" / name).write_bytes(b"")
    (folders / "unknown" / name).rename(folders / "unknown" / "no.such.default.sealed")
    (folders / "alias").symlink_to("honest")
    (folders / "loose.txt").write_text("hello")
    done = run("score", board=board)
    assert states(board) == {
        "honest": "scored",
        "link": "not-a-file",
        "folder": "not-a-file",
        "yaml": "bad-submission",
        "bytes": "bad-submission",
        "huge": "too-large",
        "empty": "unreadable",
    }
    assert "unknown: not scored on 'no/such'" in done.err
    assert [cell for cell in stored(board)["cells"] if cell[2] == "honest"] == row
    assert len(ledger(board)["tries"]) == 1


def test_a_bundle_that_breaks_the_statistics_waits_and_costs_no_try(board, monkeypatch):
    real = track_results.assess

    def fragile(truth, name, methods, *rest):
        if "odd" in methods:
            raise FloatingPointError
        return real(truth, name, methods, *rest)

    monkeypatch.setattr(track_results, "assess", fragile)
    answer(board, "odd", 20)
    answer(board, "plain", 15)
    assert "FloatingPointError" in run("score", board=board).err
    assert states(board) == {"odd": "failed", "plain": "scored"}
    assert [t[2] for t in ledger(board)["tries"]] == ["plain"]
    monkeypatch.undo()
    run("score", board=board)
    assert scores(board) == {"odd": 100, "plain": 75}


def _lose_key(board):
    shutil.rmtree(board / ".private" / "keys")


def _swap_key(board):
    [other] = (new_board(board.parent / "other") / ".private" / "keys").iterdir()
    shutil.copy(other, next((board / ".private" / "keys").iterdir()))


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (_lose_key, "Restore it from your backup"),
        (_swap_key, "is not the key that board.pub names"),
        (lambda board: (board / "board.pub").unlink(), "has no key yet"),
        (lambda board: truth_file(board, TAPE).unlink(), "truth of tape/image is not here"),
        (lambda board: edit(truth_file(board, TAPE), '"s3"', '"t3"'), "belongs to other items"),
    ],
)
def test_the_maintainers_error_changes_no_result(board, mistake, said):
    answer(board, "first", 15)
    run("score", board=board)
    before = snapshot(board / "results")
    answer(board, "second", 18)
    mistake(board)
    assert said in run("score", board=board, expect=1).err
    assert snapshot(board / "results") == before


@pytest.mark.parametrize(
    "name", ["results/quiz", "results", "submissions", "benchmarks/quiz/which/items.jsonl"]
)
def test_links_among_the_boards_own_files_are_not_followed(board, name):
    answer(board, "first", 15)
    run("score", board=board)
    answer(board, "second", 18)
    elsewhere = board.parent / "elsewhere"
    elsewhere.mkdir()
    (board / name).symlink_to((board / name).rename(elsewhere / "moved"))
    before = snapshot(elsewhere)
    assert f"{name}: is a symbolic link" in run("score", board=board, expect=1).err
    assert snapshot(elsewhere) == before


def test_two_runs_cannot_overlap(board):
    with only_run(open_board(board)):
        assert "Another `score` is running" in run("score", board=board, expect=1).err
    run("score", board=board)


def test_old_bundles_are_read_after_the_key_is_rotated(board):
    answer(board, "old", 15)
    run("score", board=board)
    first = keys.key_id(keys.current_key(open_board(board)))
    run("rotate-key", board=board)
    assert run("score", board=board).out == ""
    assert first.encode() not in answer(board, "new", 18).read_bytes()
    shutil.rmtree(board / ".private" / "cache")
    run("score", board=board)
    assert scores(board) == {"old": 75, "new": 90}

    keys.private_key_file(open_board(board), first).unlink()
    assert "delete key number 2" in run("score", board=board, expect=1).err
    lines = (board / "board.pub").read_text().splitlines(keepends=True)
    (board / "board.pub").write_text("".join(lines[:-1]))
    run("score", board=board)
    assert states(board) == {"old": "unknown-key", "new": "scored"}


def test_only_the_keys_holder_rotates_it(board):
    _lose_key(board)
    before = (board / "board.pub").read_bytes()
    run("rotate-key", board=board, expect=1)
    assert (board / "board.pub").read_bytes() == before


@pytest.mark.parametrize("change", ["withdrawn", "replaced"])
def test_a_bundle_that_changes_in_mid_run_is_taken_as_it_then_is(board, monkeypatch, change):
    for method in "abcd":
        answer(board, method, 10)
    real, waiting = ChoiceScorer.score, [change]

    def meddling(self, predictions):
        if waiting and waiting.pop() == "withdrawn":
            shutil.rmtree(board / "submissions" / "d")
        elif change == "replaced" and not (board / "done").exists():
            (board / "done").touch()
            answer(board, "d", 20)
        return real(self, predictions)

    monkeypatch.setattr(ChoiceScorer, "score", meddling)
    assert "changed in mid-run" in run("score", board=board).err
    assert scores(board) == dict.fromkeys("abc", 50) | ({"d": 100} if change == "replaced" else {})
    assert run("score", board=board).out == ""


@pytest.mark.parametrize("harm", ["deleted", "zeroed"])
def test_the_cache_can_be_lost_at_any_time(board, monkeypatch, harm):
    answer(board, "most", 15)
    measure(board, "far", 2.5)
    twin = shutil.copytree(board, board.parent / "twin")
    run("score", board=twin)
    real = Cache.put

    def fleeting(self, key, terms):
        real(self, key, terms)
        if harm == "deleted":
            shutil.rmtree(board / ".private" / "cache")
        else:
            path = self.folder / key
            path.write_bytes(path.read_bytes()[:-16] + b"\1" * 16)

    monkeypatch.setattr(Cache, "put", fleeting)
    run("score", board=board)
    assert snapshot(board / "results") == snapshot(twin / "results")
