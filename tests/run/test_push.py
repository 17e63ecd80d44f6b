"""`score --push`, between local repositories."""

import os
import shutil

import pytest

from spatialboard_evaluator.run import push
from tests.boards import snapshot
from tests.commands import run
from tests.run.lab import (
    QUIZ,
    TAPE,
    answer,
    commit,
    configure,
    edit,
    git,
    ledger,
    measure,
    scores,
    states,
    truth_file,
    under_git,
)


@pytest.fixture
def remote(board, tmp_path, monkeypatch):
    """The public repository. `board` is the scoring machine's checkout, with no git identity."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    answer(board, "first", 15)
    under_git(board)
    git(tmp_path, "clone", "--quiet", "--bare", board, "public.git")
    git(board, "remote", "add", "origin", tmp_path / "public.git")
    git(board, "config", "user.useConfigOnly", "true")
    return tmp_path / "public.git"


@pytest.fixture
def other(remote):
    """A checkout in which pull requests are merged."""
    git(remote.parent, "clone", "--quiet", remote, "other")
    return remote.with_name("other")


def merge(other, change):
    git(other, "pull", "--quiet")
    change()
    commit(other)
    git(other, "push", "--quiet")


def published(other):
    git(other, "pull", "--quiet")
    return scores(other)


def test_it_pulls_scores_and_pushes_results_alone(board, remote, other):
    merge(other, lambda: answer(other, "second", 18))
    (board / "notes.txt").write_text("unfinished")
    git(board, "add", "notes.txt")
    answer(board, "unmerged", 20)
    assert "not pushed: submissions/unmerged" in run("score", "--push", board=board).err
    assert published(other) == {"first": 75, "second": 90}
    files = git(remote, "show", "--name-only", "--format=", "main").splitlines()
    assert len(files) == 6 and all(name.startswith("results/") for name in files)
    assert git(board, "rev-parse", "HEAD") == git(remote, "rev-parse", "main")
    assert git(board, "status", "--short") == "A  notes.txt\n?? submissions/unmerged/"

    head = git(remote, "rev-parse", "main")
    assert "Nothing to do" in run("score", "--push", board=board).err
    assert git(remote, "rev-parse", "main") == head


def test_a_typo_is_merged_first_and_ruled_on_afterwards(board, other):
    run("score", "--push", board=board)
    merge(other, lambda: configure(other, maintainers=["ada"]))
    edit(other / "benchmarks" / QUIZ / "items.jsonl", '"split"', '"question": "Why?", "split"')
    said = run("check", "--base", "HEAD", "--author", "ada", board=other).err
    assert "warning: " in said and "--push" in said
    merge(other, lambda: measure(other, "ruler", 2))
    assert f"--correction {QUIZ}" in run("score", "--push", board=board, expect=1).err
    assert published(other) == {"first": 75} and states(other, TAPE) == {"ruler": "scored"}
    run("check", board=other, expect=1)
    run("score", "--push", "--correction", QUIZ, board=board)
    assert published(other) == {"first": 75}
    run("check", board=other)
    assert "Nothing to do" in run("score", "--push", board=board).err


def test_it_tries_again_when_main_has_moved(board, other, monkeypatch):
    real, late = push.score_board, ["second", "third"]

    def overtaken(*arguments):
        lines = real(*arguments)
        if late:
            merge(other, lambda: answer(other, late.pop(), 18))
        return lines

    monkeypatch.setattr(push, "score_board", overtaken)
    err = run("score", "--push", board=board).err
    assert (err.count("has moved"), err.count("bundles to score: 1")) == (2, 3)
    assert published(other) == {"first": 75, "second": 90, "third": 90}
    assert len(ledger(other)["tries"]) == 3
    assert git(other, "log", "--format=%s").count("Update results") == 1


def test_a_refused_push_is_an_error_and_the_next_run_makes_up_for_it(board, remote, other):
    hook = remote / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho branch is protected\nexit 1\n")
    hook.chmod(0o755)
    assert "branch is protected" in run("score", "--push", board=board, expect=1).err
    hook.unlink()
    run("score", "--push", board=board)
    assert published(other) == {"first": 75}


@pytest.mark.parametrize("locked", [False, True])
def test_what_a_killed_run_left_is_thrown_away(board, other, locked):
    run("score", "--push", board=board)
    merge(other, lambda: answer(other, "second", 18))
    tree = board / ".private" / "checkout" / "tree"
    (tree / "results" / "quiz" / "which" / "default.json").write_text("{")
    (tree / "results" / "stray.json").write_text("{}")
    shutil.rmtree(tree / "submissions" / "first")
    if locked:
        for lock in (".private/checkout/index", ".git/index", ".git/refs/remotes/origin/main"):
            (board / f"{lock}.lock").touch()
    run("score", "--push", board=board)
    assert published(other) == {"first": 75, "second": 90}
    assert not (other / "results" / "stray.json").exists()


def test_results_of_a_run_without_push_do_not_get_in_the_way(board, remote, other):
    run("score", board=board)
    merge(other, lambda: answer(other, "second", 18))
    run("score", "--push", board=board)
    assert git(board, "status", "--short") == ""
    assert scores(board) == published(other) == {"first": 75, "second": 90}


def test_a_local_commit_is_neither_pushed_nor_lost(board, other):
    (board / "notes.txt").write_text("unfinished")
    commit(board, "Local")
    assert "left behind" in run("score", "--push", board=board).err
    assert published(other) == {"first": 75}
    assert not (other / "notes.txt").exists()
    assert git(board, "log", "-1", "--format=%s") == "Local"


def test_a_merged_file_cannot_replace_the_truth(board, other):
    def plant():
        truth_file(other).parent.mkdir(parents=True)
        truth_file(other).write_text(truth_file(board).read_text().replace('"A"', '"B"'))
        git(other, "add", "--force", ".private")

    before = snapshot(board / ".private" / "truth")
    merge(other, plant)
    assert "into the private folder" in run("score", "--push", board=board).err
    assert snapshot(board / ".private" / "truth") == before
    assert published(other) == {"first": 75}


def test_merged_code_is_not_pulled_into_a_checkout_that_python_imports_from(
    board, other, monkeypatch
):
    monkeypatch.syspath_prepend(board)
    merge(other, lambda: (other / "torch.py").write_text("raise SystemExit"))
    assert "could change the code" in run("score", "--push", board=board).err
    assert not (board / "torch.py").exists()
    assert published(other) == {"first": 75}


def test_a_dry_run_pushes_nothing(board, remote):
    head = git(remote, "rev-parse", "main")
    assert "first: scored" in run("score", "--push", "--dry-run", board=board).out
    assert git(remote, "rev-parse", "main") == head


def test_a_board_in_a_subfolder(board, tmp_path):
    answer(board, "first", 15)
    (tmp_path / "project").mkdir()
    inner = board.rename(tmp_path / "project" / "leaderboard")
    git(tmp_path, "clone", "--quiet", "--bare", under_git(inner.parent), "public.git")
    git(inner, "remote", "add", "origin", tmp_path / "public.git")
    run("score", "--push", board=inner)
    assert scores(inner) == {"first": 75}
    assert git(inner, "status", "--short") == ""


def test_without_a_repository_or_a_remote_it_says_so(board):
    assert "not a git checkout" in run("score", "--push", board=board, expect=1).err
    under_git(board)
    assert "git remote add" in run("score", "--push", board=board, expect=1).err
