"""From `pack` to a comment and a page, with the real gh and git against a stand-in for GitHub."""

import shutil

import numpy as np
import pytest

from spatialboard import limits
from spatialboard.board.submissions import read_submission
from tests.boards import add_task, snapshot
from tests.challenges.contest import CUP, column
from tests.commands import run
from tests.github.stand_in import HOME
from tests.run.lab import commit, configure, edit, git, truth_file


def test_a_small_bundle_from_pack_to_its_comment_and_page(hub, people):
    assert "spatialboard send mine" in people.pack("ada", "mine").err
    (clone := people.clone("ada")).joinpath("notes.txt").write_text("private")
    edit(clone / "README.md", "#", "# Edited")
    planned = people.send("ada", "--dry-run").err
    assert "try 1 of 3" in planned and "Nothing was sent" in planned
    assert not hub.pulls and not hub.path("ada/board-1").exists()

    assert people.send("ada").out == f"https://github.com/{HOME}/pull/1\n"
    changed = git(hub.path(HOME), "diff", "--name-only", "main", "refs/pull/1/head").split()
    assert changed == [
        "submissions/mine/cup.quiz.default.sealed",
        "submissions/mine/submission.yml",
    ]
    assert git(clone, "branch", "--show-current") == "main"
    people.score()
    assert not people.is_merged(1) and "waits for a maintainer's approval" in hub.comments(1)[0]

    hub.review(1, "boss")
    # Sending the same again keeps the approval.
    people.send("ada")
    assert "would be merged" in people.score("--dry-run").err and not people.is_merged(1)
    people.score()
    people.score()
    _, scores = hub.comments(1)
    assert people.is_merged(1) and len(hub.pulls) == 1
    assert (
        "100.00 [83.89–100.00]" in scores and "https://boss.github.io/board/method/mine/" in scores
    )

    git(people.clone("ada"), "pull", "--quiet", "--ff-only")
    assert "nothing to send" in people.send("ada", expect=1).err
    run("build", board=clone)
    assert "100.00" in (clone / "site/method/mine/index.html").read_text()


@pytest.fixture
def dense(people):
    """Packs 27 MB of noise around 3 m, for walls at 2 m. Returns ada's clone."""
    items = [{"id": f"{n}", "split": "test", "width": 1280, "height": 720} for n in range(10)]
    lines = [{"id": item["id"], "depth": "wall.npy"} for item in items]
    task = add_task(
        people.scorer, "rooms/depth", items, lines, kind="dense", metrics="abs_rel, boundary_f1"
    )
    np.save(truth_file(people.scorer, task.id).with_name("wall.npy"), np.full((720, 1280), 2, "f4"))
    commit(people.scorer)
    git(people.scorer, "push", "--quiet")
    (out := people.folder / "out").mkdir()
    for n in range(10):
        np.save(out / f"{n}.npy", np.random.default_rng(n).uniform(2, 4, (720, 1280)).astype("f4"))
    clone = people.clone("ada")
    run("pack", out, "--task", task.id, "--method", "big.v2", "--quantity", "depth", board=clone)
    return clone


def test_a_large_bundle_goes_to_a_release_and_survives_a_broken_upload(hub, people, dense):
    [bundle] = dense.glob(".packed/*.sealed")
    content = bundle.read_bytes()
    assert len(content) > limits.BUNDLE_IN_GIT_BYTES
    hub.fail("POST", "/assets", after=True)
    assert "502" in people.send("ada", expect=1).err
    hub.assets[1] |= {"state": "open", "size": 5, "content": b"short"}
    hub.fail("POST", "/pulls$")
    people.send("ada", expect=1)
    people.send("ada")

    [asset] = hub.assets.values()
    [listed] = read_submission(dense / "submissions/big.v2").bundles
    assert (asset["content"], asset["browser_download_url"]) == (content, listed.url)
    assert "# Optional" in (dense / "submissions/big.v2/submission.yml").read_text()
    hub.review(1, "boss")
    people.score()
    assert "0.500" in hub.comments(1)[-1]
    run("build", board=people.scorer)
    assert "0.500" in (people.scorer / "site/method/big.v2/index.html").read_text()


def test_a_bundle_that_grows_large_and_small_again_is_named_once(hub, people, monkeypatch):
    people.maintain(lambda root: configure(root, admission="all"))
    for answer, most, accuracy in (("A", 10**6, 100), ("B", 100, 0), ("A", 10**6, 100)):
        with monkeypatch.context() as patch:
            patch.setattr(limits, "BUNDLE_IN_GIT_BYTES", most)
            people.pack("ada", "m", answer)
        people.send("ada")
        people.score()
        assert column(people.scorer) == {"m": accuracy}
        names = {path.name for path in people.scorer.glob("submissions/m/*")}
        assert (
            len(names)
            == 2 - len(read_submission(people.scorer / "submissions/m").bundles)
            == 1 + (most > 100)
        )


@pytest.mark.parametrize(
    ("path", "after"), [("/forks", False), ("/pulls$", False), ("/pulls$", True)]
)
def test_it_can_be_run_again_after_a_failure(hub, people, path, after):
    people.pack("ada", "m")
    hub.fail("POST", path, after=after)
    people.send("ada", expect=1)
    people.send("ada")
    assert len(hub.pulls) == 1


def test_packing_again_updates_the_pull_request_and_an_old_clone_undoes_nothing(hub, people):
    people.maintain(lambda root: configure(root, admission="all"))
    assert people.enter("ada", "m", "B") == people.enter("ada", "m", "A") == 1
    people.score()
    git(people.clone("ada"), "pull", "--quiet", "--ff-only")
    laptop = shutil.copytree(people.clone("ada"), people.folder / "laptop")
    people.enter("ada", "m", "B")
    people.score()
    edit(laptop / "submissions/m/submission.yml", "name: m", "name: Mine")
    people.log_in("ada")
    run("send", board=laptop)
    people.score()
    assert read_submission(people.scorer / "submissions/m").name == "Mine"
    assert column(people.scorer) == {"m": 0}


def test_a_maintainer_needs_no_fork_and_no_approval(hub, people):
    number = people.enter("boss", "baseline")
    people.score()
    assert people.is_merged(number) and "repos/create-fork" not in hub.asked


def test_what_the_board_would_refuse_is_not_sent(hub, people):
    people.pack("ada", "one")
    people.pack("ada", "two", "A", "--owner", "eve")
    assert "Several methods have changed: one, two" in people.send("ada", expect=1).err
    assert "logged in as ada" in people.send("ada", "two", expect=1).err
    # It is checked against the board as it is now, and not as it was cloned.
    people.maintain(lambda root: configure(root, quota=0))
    assert "over the quota" in people.send("ada", "one", expect=1).err
    assert not hub.pulls and "repos/create-fork" not in hub.asked


@pytest.mark.parametrize("lacking", ["gh", "login"])
def test_without_gh_it_prints_the_manual_steps(hub, people, monkeypatch, tmp_path, lacking):
    people.pack("ada", "m")
    clone = people.clone("ada")
    monkeypatch.delenv("GH_TOKEN")
    if lacking == "gh":
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    before = snapshot(clone)
    said = run("send", board=clone, expect=1).err
    assert "git push -u origin submit/m" in said and "as ada" in said
    assert snapshot(clone) == before
    words = ("pack", people.folder / "answers.csv", "--task", CUP, "--method")
    run(*words, "m", board=clone)
    assert "--owner" in run(*words, "new", board=clone, expect=1).err
