"""Nothing that is published is silently lost or altered."""

import json
import shutil

import pytest

from tests.boards import add_task, snapshot, submit
from tests.commands import run, table
from tests.run.lab import (
    QUIZ,
    answer,
    commit,
    configure,
    edit,
    git,
    ledger,
    scores,
    set_clock,
    states,
    stored,
    truth_file,
    under_git,
)
from tests.scoring import unit_items, unit_patches, unit_truth

RESULTS, LEDGER = f"results/{QUIZ}/default.json", f"results/{QUIZ}/default.ledger.json"


def new_machine(board):
    """Keeps only the key and the truth."""
    for name in ("published", "history", "cache", "downloads"):
        shutil.rmtree(board / ".private" / name)


def unseal(path):
    record = json.loads(path.read_text())
    del record["seal"]
    path.write_text(json.dumps(record))


@pytest.mark.parametrize("machine", [lambda board: None, new_machine], ids=["same", "new"])
@pytest.mark.parametrize("hide", [lambda path: None, unseal], ids=["sealed", "seal removed"])
def test_an_edited_score_is_repaired(board, machine, hide):
    answer(board, "m", 13)
    run("score", board=board)
    before = (board / RESULTS).read_bytes()
    edit(board / RESULTS, "65.0", "95.0")
    hide(board / RESULTS)
    machine(board)
    assert "Nothing to do" not in run("score", board=board).err
    assert (board / RESULTS).read_bytes() == before


def test_line_ends_of_windows_are_no_edit(board):
    answer(board, "m", 13)
    run("score", board=board)
    for name in (RESULTS, LEDGER):
        (board / name).write_bytes((board / name).read_bytes().replace(b"\n", b"\r\n"))
    assert "Nothing to do" in run("score", board=board).err


HARMS = {
    "deleted": lambda board, older: (board / LEDGER).unlink(),
    "all deleted": lambda board, older: shutil.rmtree(board / "results"),
    "backdated": lambda board, older: edit(board / LEDGER, '["20', '["19'),
    "reverted": lambda board, older: (board / LEDGER).write_bytes(older),
}


@pytest.fixture
def spent(board):
    """An owner's only try is spent, and another bundle waits. Gives the ledger from before."""
    configure(board, quota=1)
    run("score", board=board)
    older = (board / LEDGER).read_bytes()
    answer(board, "a", 10, owner="ada")
    run("score", board=board)
    answer(board, "b", 20, owner="ada")
    return older


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_no_harm_to_the_ledger_gives_a_try_back(board, spent, harm):
    before = ledger(board)
    harm(board, spent)
    assert "is restored from the private folder" in run("score", board=board).out
    assert (states(board), ledger(board)) == ({"a": "scored", "b": "quota"}, before)


@pytest.mark.parametrize("harm", ["deleted", "backdated", "reverted"])
def test_with_no_copy_to_repair_it_from_the_task_stops(board, spent, harm):
    HARMS[harm](board, spent)
    new_machine(board)
    assert "restore it from git" in run("score", board=board, expect=1).err
    assert states(board) == {"a": "scored"}


@pytest.mark.parametrize("restored", [".private", f".private/truth/{QUIZ}"])
def test_an_older_backup_does_not_undo_a_label_fix(board, restored):
    answer(board, "m", 20)
    run("score", board=board)
    backup = shutil.copytree(board / restored, board.parent / "backup")
    edit(truth_file(board), '"A"', '"B"')
    run("score", board=board)
    shutil.rmtree(board / restored)
    shutil.copytree(backup, board / restored)
    before = snapshot(board / "results")
    assert "older backup" in run("score", board=board, expect=1).err
    # Nor does a new fix that is made to the older truth.
    edit(truth_file(board), '"q19", "answer": "A"', '"q19", "answer": "B"')
    assert "older backup" in run("score", board=board, expect=1).err
    assert snapshot(board / "results") == before
    run("score", "--accept-truth", QUIZ, board=board)
    assert scores(board) == {"m": 95}
    assert "Nothing to do" in run("score", board=board).err


def test_git_clean_leaves_the_key_and_the_truth(board):
    under_git(board)
    before = snapshot(board / ".private")
    git(board, "clean", "-xfd")
    assert snapshot(board / ".private") == before
    assert ".private" not in git(board, "ls-files") + git(board, "status", "--porcelain")


def test_a_clone_of_the_private_repository_is_a_whole_backup(board):
    answer(board, "m", 13)
    run("score", board=board)
    commit(board / ".private")
    backup = shutil.move(board / ".private", board.parent / "backup")
    git(board, "clone", "--quiet", backup, ".private")
    assert not (board / ".private/cache").exists()
    assert "Nothing to do" in run("score", board=board).err


@pytest.mark.parametrize("wrong", ["2037-01-01", "1970-01-01"])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_wrong_clock_changes_nothing(board, monkeypatch, wrong, has_run):
    set_clock(monkeypatch, "2027-01-01", made=board)
    if has_run:
        run("score", board=board)
    answer(board, "m", 13)
    before = snapshot(board / "results")
    set_clock(monkeypatch, wrong)
    assert f"clock says {wrong}" in run("score", board=board, expect=1).err
    assert snapshot(board / "results") == before
    set_clock(monkeypatch, "2027-01-02")
    run("score", board=board)
    assert ledger(board)["tries"][0][0] == "2027-01-02"


def test_a_try_that_was_dated_too_late_counts_from_today(board, monkeypatch):
    configure(board, quota=1)
    set_clock(monkeypatch, "2027-09-01", made=board)
    answer(board, "a", 10, owner="ada")
    run("score", board=board)
    answer(board, "b", 10, owner="ada")
    set_clock(monkeypatch, "2027-01-01")
    assert "--trust-clock" in run("score", board=board, expect=1).err
    run("score", "--trust-clock", board=board)
    assert states(board)["b"] == "quota"
    set_clock(monkeypatch, "2027-01-31")
    run("score", board=board)
    assert states(board)["b"] == "scored"


def test_a_row_stays_until_its_replacement_is_scored(board):
    configure(board, quota=1)
    answer(board, "m", 13, owner="ada")
    run("score", board=board)
    sheet = board.parent / "answers.csv"
    sheet.write_text("id,answer\n" + "".join(f"q{n:02},A\n" for n in range(20)))
    packed = run("pack", sheet, "--task", QUIZ, "--method", "m", "--owner", "ada", board=board)
    assert "used 1 of 1 tries" in packed.out + packed.err
    assert "row of m stays" in packed.out + packed.err
    assert "Its earlier row stays" in run("score", board=board).out
    assert (states(board), scores(board)) == ({"m": "quota"}, {"m": 65})
    assert ledger(board)["changes"] == []
    # The row follows a correction, like any other.
    shutil.rmtree(board / ".private/cache")
    edit(truth_file(board), '"A"', '"B"')
    run("score", board=board)
    assert scores(board) == {"m": 60}
    (board / "submissions/m/quiz.which.default.sealed").rename(board.parent / "new")
    (board / "submissions/m/quiz.which.default.sealed").write_text("cut")
    run("score", board=board)
    assert (states(board), scores(board)) == ({"m": "unreadable"}, {"m": 60})
    (board.parent / "new").replace(board / "submissions/m/quiz.which.default.sealed")
    configure(board, quota=2)
    run("score", board=board)
    assert (states(board), scores(board)) == ({"m": "scored"}, {"m": 95})


def test_another_machine_finds_the_bundle_of_a_staying_row_in_git(board):
    configure(board, quota=1)
    answer(board, "m", 13, owner="ada")
    run("score", board=board)
    under_git(board)
    for right in (15, 20):
        answer(board, "m", right, owner="ada")
        commit(board)
    new_machine(board)
    run("score", board=board)
    assert (states(board), scores(board)) == ({"m": "quota"}, {"m": 65})


def tapes(board, scenes, **fields):
    items = unit_items(scenes, 1)
    lines = unit_truth(items, [1 + n / 10 for n in range(scenes)], **fields)
    return add_task(board, "more/tape", items, lines, kind="distance", slices=list(fields))


@pytest.mark.parametrize("sizes", [(30, 31), (30, 29), (30, 39), (30, 45, 31)])
def test_a_change_of_under_ten_scenes_is_not_published(board, sizes):
    for size in sizes[:-1]:
        tapes(board, size)
        run("score", board=board)
    before = snapshot(board / "results/more")
    tapes(board, sizes[-1])
    answer(board, "m", 13)
    assert f"differs in only {abs(sizes[-1] - 30)} scene" in run("score", board=board, expect=1).err
    assert (snapshot(board / "results/more"), scores(board)) == (before, {"m": 65})
    run("score", "--accept-small-change", "more/tape", board=board)
    assert {cell[8] for cell in stored(board, "more/tape")["cells"]} == {sizes[-1]}
    assert "Nothing to do" in run("score", board=board).err


def test_a_machine_that_had_nothing_to_score_guards_a_change_too(board):
    tapes(board, 30)
    answer(board, "m", 13)
    run("score", board=board)
    new_machine(board)
    assert "Nothing to do" in run("score", board=board).err
    tapes(board, 31)
    assert "differs in only 1 scene" in run("score", board=board, expect=1).err


def test_a_level_that_gains_one_scene_is_withheld(board):
    levels = ["a"] * 15 + ["b"] * 15 + ["c"] * 15 + ["a"] + ["b"] * 12
    tapes(board, 45, place=levels)
    run("score", board=board)
    submit(board, tapes(board, 58, place=levels), "m", unit_patches([1] * 58))
    run("score", board=board)
    results = stored(board, "more/tape")
    assert ["normal", "place=a"] in results["withheld"]
    assert {cell[1] for cell in results["cells"]} == {"", "place=b", "place=c"}


def test_closing_a_task_keeps_its_leaderboard(board):
    answer(board, "m", 13)
    run("score", board=board)
    before = table(board, QUIZ)
    (board / "benchmarks" / QUIZ / "items.jsonl").unlink()
    assert run("score", board=board).err == "Nothing to do: results/ is up to date.\n"
    run("check", board=board)
    edit(board / RESULTS, "65.0", "95.0")
    assert "is restored" in run("score", board=board).out
    assert table(board, QUIZ) == before
    assert run("table", QUIZ, board=board).err == ""
    answer_after = shutil.copytree(board / "submissions/m", board / "submissions/after")
    assert f"{answer_after.name}/quiz" in run("check", board=board, expect=1).err


def test_a_barred_owner_does_not_come_back_under_another_name(board):
    answer(board, "m", 20, owner="mal")
    answer(board, "honest", 13)
    run("score", board=board)
    configure(board, barred=[{"owner": "mal", "reason": "Two accounts.", "benchmark": "quiz"}])
    assert "m" not in {key[2] for key in table(board, QUIZ)}
    shutil.rmtree(board / "submissions/m")
    answer(board, "fresh", 20, owner="mal")
    assert "m: barred" in run("score", board=board).out
    assert states(board) == {"fresh": "barred", "honest": "scored"}
    assert scores(board, metric="rank") == {"honest": 1}
    assert ledger(board)["changes"][-1]["causes"] == ["excluded"]
    configure(board, barred=[], disqualified=[{"method": "frseh", "reason": "Copied."}])
    assert "Did you mean 'fresh'" in run("check", board=board).err
    configure(board, disqualified=[{"method": "fresh"}])
    assert "reason" in run("check", board=board, expect=1).err
