"""`check`, on a board alone and on a pull request."""

import shutil

import pytest

from spatialboard import shipped
from tests.commands import run
from tests.run.lab import answer, commit, configure, edit, git, lab, measure, truth_file, under_git

BUNDLE = "quiz.which.default.sealed"


@pytest.fixture
def board(tmp_path):
    """On a branch off `main`, where ada has one scored bundle and eve another."""
    board = lab(tmp_path / "board", maintainers=["boss"], quota=2)
    answer(board, "adas", 10, owner="ada")
    answer(board, "eves", 10, owner="eve")
    run("score", board=board)
    git(under_git(board), "switch", "--quiet", "-c", "proposal")
    return board


def proposed(board, author, expect):
    commit(board)
    return run("check", "--base", "main", "--author", author, board=board, expect=expect).err


def merged(board):
    commit(board)
    git(board, "branch", "--force", "main")


def write(path, content="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def test_this_repository_is_in_order():
    run("check", board=shipped.ROOT)


def test_an_owner_adds_replaces_and_withdraws(board):
    answer(board, "new", 12, owner="ada")
    measure(board, "adas", 2.5, owner="ada")
    proposed(board, "Ada", 0)
    shutil.rmtree(board / "submissions" / "adas")
    proposed(board, "ada", 0)


def _grow(path):
    with path.open("ab") as file:
        file.truncate(25 * 2**20 + 1)


def _take_over(board):
    answer(board, "eves", 12, owner="ada")


def _promote(board):
    configure(board, maintainers=["boss", "ada"])
    _take_over(board)


def _key(board):
    return next((board / ".private" / "keys").iterdir())


ADAS = "submissions/adas"
TRESPASSES = {
    "takes over": (_take_over, "belongs to eve, not to ada"),
    "promotes herself": (_promote, "belongs to eve, not to ada"),
    "deletes": (lambda b: shutil.rmtree(b / "submissions/eves"), "belongs to eve"),
    "renames": (lambda b: (b / "submissions/eves").rename(b / "submissions/x"), "belongs to eve"),
    "poses": (lambda b: answer(b, "new", 1, owner="boss"), "pull request is by ada"),
    "gives away": (lambda b: answer(b, "adas", 1, owner="bob"), "pull request is by ada"),
    "clears the ledger": (lambda b: shutil.rmtree(b / "results"), "only a maintainer"),
    "edits a workflow": (lambda b: write(b / ".github/workflows/x.yml"), "only a maintainer"),
    "adds code": (
        lambda b: (answer(b, "new", 1, owner="ada"), write(b / "setup.py")),
        "changes only its author's folders",
    ),
}


def _add_private(board):
    shutil.rmtree(board / ".private" / ".git")
    git(board, "add", "--force", truth_file(board))


FAULTS = {
    "case": (lambda b: answer(b, "Eves", 1, owner="ada"), "differs only by case"),
    "link": (lambda b: (b / ADAS / "x").symlink_to("../../board.yml"), "is a symbolic link"),
    "linked method": (lambda b: (b / "submissions/x").symlink_to("adas"), "is a symbolic link"),
    "size": (lambda b: _grow(b / ADAS / BUNDLE), "Git takes 25 MiB"),
    "raw predictions": (lambda b: write(b / ADAS / "answers.csv"), "does not belong here"),
    "loose file": (lambda b: write(b / "submissions/notes.txt"), "not a method's folder"),
    "disguised": (lambda b: write(b / ADAS / ".gitkeep" / "x"), "does not belong here"),
    "cut": (lambda b: write(b / ADAS / BUNDLE), "cut, altered or not a bundle"),
    "no description": (lambda b: write(b / "submissions/x" / BUNDLE), "submission.yml: is missing"),
    "field": (lambda b: edit(b / ADAS / "submission.yml", "name", "nmae"), "Did you mean 'name'"),
    "task": (
        lambda b: (b / ADAS / BUNDLE).rename(b / ADAS / "quiz.witch.default.sealed"),
        "Did you mean 'quiz/which'",
    ),
    "truth": (
        lambda b: shutil.copy(truth_file(b), b / "benchmarks/quiz/which"),
        "is truth outside",
    ),
    "key": (lambda b: shutil.copy(_key(b), b / "backup.txt"), "holds a private key"),
    "private": (_add_private, "to the private folder"),
    "private as a whole": (
        lambda b: commit(b / ".private") or git(b, "add", "--force", ".private"),
        "is a git repository of its own",
    ),
    "answers in items": (
        lambda b: edit(b / "benchmarks/quiz/which/items.jsonl", '"split"', '"answer":"A","split"'),
        "has the truth's field answer",
    ),
    "results": (lambda b: write(b / "results/quiz/which/default.json"), "restore it from git"),
    "ledger": (
        lambda b: edit(b / "results/quiz/which/default.ledger.json", '["2', '["x2'),
        "restore it from git",
    ),
    "reported": (
        lambda b: write(b / "benchmarks/quiz/reported.csv", "task\nwhich"),
        "reported.csv",
    ),
}


@pytest.mark.parametrize(("change", "said"), TRESPASSES.values(), ids=TRESPASSES)
def test_what_only_a_maintainer_may_do(board, change, said):
    change(board)
    assert said in proposed(board, "ada", 1)
    assert said not in proposed(board, "boss", None)


@pytest.mark.parametrize(("change", "said"), FAULTS.values(), ids=FAULTS)
def test_what_nobody_may_do(board, change, said):
    change(board)
    assert said in run("check", board=board, expect=1).err
    errors = [line for line in proposed(board, "boss", 1).splitlines() if line.startswith("error")]
    assert any(said in line for line in errors)


@pytest.mark.parametrize("name", ["case", "link", "truth", "key"])
def test_the_tree_is_checked_without_git_too(board, name):
    shutil.rmtree(board / ".git")
    run("check", board=board)
    change, said = FAULTS[name]
    change(board)
    assert said in run("check", board=board, expect=1).err


def test_work_that_is_not_committed_is_judged_but_stray_files_are_not(board):
    write(board / "predictions" / "answers.csv")
    (board / "data").symlink_to(board.parent)
    answer(board, "new", 12, owner="ada")
    run("check", "--base", "main", "--author", "ada", board=board)
    run("check", "--base", "main", "--author", "eve", board=board, expect=1)


def test_a_pull_request_that_submits_nothing_may_mend_the_docs(board):
    write(board / "README.md")
    proposed(board, "ada", 0)


def test_stale_bundles_block_only_the_pull_request_that_brings_them(board):
    late = shutil.move(answer(board, "late", 12, owner="bob").parent, board.parent)
    edit(board / "benchmarks/quiz/which/items.jsonl", '"B"]', '"B", "C"]')
    assert proposed(board, "boss", 0).count("warning") == 2
    merged(board)
    measure(board, "adas", 2.5, owner="ada")
    assert "Not from this pull request" in proposed(board, "ada", 0)
    merged(board)
    shutil.move(late, board / "submissions")
    assert f"late/{BUNDLE}: It was packed for other items" in proposed(board, "bob", 1)


def test_the_quota_counts_the_ledger_and_what_waits_to_be_scored(board):
    answer(board, "second", 11, owner="ada")
    proposed(board, "ada", 0)
    merged(board)
    answer(board, "adas", 12, owner="ada")
    err = proposed(board, "ada", 1)
    assert "over the quota of 2 tries in 30 days" in err and "Wait until" in err


def test_the_quota_is_the_bases_and_a_description_can_always_be_edited(board):
    configure(board, quota=1)
    merged(board)
    edit(board / ADAS / "submission.yml", "name: adas", "name: Better name")
    proposed(board, "ada", 0)
    configure(board, quota=9)
    shutil.rmtree(board / "results")
    answer(board, "second", 11, owner="ada")
    assert "over the quota of 1" in proposed(board, "ada", 1)


def test_what_was_merged_since_the_branch_began_is_not_blamed_on_it(board):
    git(board, "switch", "--quiet", "main")
    answer(board, "same", 12, owner="eve")
    commit(board)
    git(board, "switch", "--quiet", "proposal")
    answer(board, "new", 12, owner="ada")
    proposed(board, "ada", 0)
    answer(board, "same", 12, owner="ada")
    assert "belongs to eve" in proposed(board, "ada", 1)


def test_github_gets_annotations_and_a_summary_in_which_names_stay_text(board, monkeypatch):
    summary = board.parent / "summary.md"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.chdir(board)
    write(board / ADAS / "a,b\n::notice::`<img>%\udcff")
    write(board / ADAS / "submission.yml", "name: a\nname: b")
    done = run("check", expect=1)
    first, second = done.out.splitlines()
    assert first.startswith(f"::error file={ADAS}/submission.yml,line=2::")
    assert second.startswith(f"::error file={ADAS}/a%2Cb %3A%3Anotice%3A%3A`<img>%25?::")
    assert all(line.startswith("error: ") for line in done.err.splitlines())
    heading, _, *entries = summary.read_text().splitlines()
    assert heading == "## Faults to fix: 2"
    assert [entry.count("`") for entry in entries] == [2, 2]
    assert entries[0].endswith("Keep one.`")


def test_a_wrong_base_or_a_missing_author_is_named(board):
    run("check", "--base", "main", board=board, expect=2)
    run("check", "--base", "main", "--author", "", board=board, expect=2)
    done = run("check", "--base=--all", "--author", "ada", board=board, expect=1)
    assert "is not a commit" in done.err
