"""Pull requests that must not hold up the others, or pass for what they are not."""

import json
import subprocess

import pytest

from spatialboard import github
from spatialboard.check.trials import Scratch
from tests.challenges.contest import IDS, column, define, enter
from tests.github.stand_in import FORMER_HOME, HOME
from tests.run.lab import configure, edit, git, set_clock


def test_one_that_takes_no_comment_holds_up_no_other(hub, people, open_door):
    refused = people.by_hand("mal", lambda root: enter(root, "m", IDS, owner="boss"))
    locked, fair = people.enter("ada", "locked"), people.enter("eve", "fair")
    hub.fail("POST", f"/issues/{refused}/comments", 403)
    hub.fail("GET", f"/issues/{locked}/comments", 404)
    # A secondary rate limit need not name a time.
    hub.fail("POST", f"/issues/{fair}/comments", 429)
    people.score()
    assert column(people.scorer) == {"locked": 100, "fair": 100}
    [scores] = hub.comments(fair)

    # Nor does a copy of the board's own mark pass for its comment.
    hub.pulls[locked]["comments"].append({"body": scores, "user": {"login": "mal"}})
    people.score()
    assert "`locked` on `cup/quiz` (`default`) is scored" in hub.comments(locked)[-1]
    assert len(hub.comments(refused)) == 1


def test_a_few_trees_that_name_a_billion_files_are_turned_away(hub, people, open_door):
    number = people.by_hand("mal", lambda root: enter(root, "m", IDS, owner="mal"))
    fork = hub.path("mal/board-1")

    def tree(lines):
        words = ["git", "-C", fork, "mktree"]
        return subprocess.check_output(words, input="\n".join(lines), text=True).strip()

    entry = f"100644 blob {git(fork, 'rev-parse', 'main:board.yml')}"
    for _ in range(3):
        entry = "040000 tree " + tree(f"{entry}\t{n}" for n in range(1000))
    others = (n for n in git(fork, "ls-tree", "main").split("\n") if "\tsubmissions" not in n)
    huge = git(fork, "commit-tree", tree([*others, f"{entry}\tsubmissions"]), "-p", "main", "-m.")
    git(fork, "branch", "--force", "by-hand", huge)
    hub.pushed()
    people.score()
    assert "over 200 files" in hub.comments(number)[0]


def test_a_maintainer_does_not_vouch_for_a_branch_that_another_can_push_to(hub, people):
    number = people.by_hand("mal", lambda root: enter(root, "m", IDS, owner="boss"))
    hub.pulls[number]["author"] = "boss"
    people.score()
    assert not people.is_merged(number) and "someone else can push" in hub.comments(number)[0]


def test_a_description_cannot_close_other_pull_requests(hub, people, open_door):
    pull = hub.pulls[number := people.enter("ada", "m")]
    hub.fail("GET", "/reviews", do=lambda: pull.update(body="It closes #7."))
    assert "has just changed" in people.score().err
    people.score()
    assert "Its description says 'closes #7'" in hub.comments(number)[0]
    pull["body"] = "It fixes the scale, as #7 asks."
    people.score()
    assert people.is_merged(number)


def test_a_board_that_was_renamed_still_comments(hub, people, open_door):
    number = people.enter("ada", "m")
    git(people.scorer, "remote", "set-url", "origin", f"https://github.com/{FORMER_HOME}.git")
    people.score()
    assert "is scored" in hub.comments(number)[0]


def test_a_mark_counts_if_it_was_sent_in_time_and_only_then(hub, people, open_door, monkeypatch):
    def mark(who):
        path = f"submissions/{who}/submission.yml"
        return people.by_hand(who, lambda root: edit(root / path, "name:", "final: true\nname:"))

    def set_up(root):
        define(root, closes="2027-03-10")
        for who in ("ada", "mal"):
            enter(root, who, IDS, owner=who)

    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-03-01T00:00Z")
    set_clock(monkeypatch, "2027-03-11T11:00", made=people.scorer)
    people.maintain(set_up)
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    early = mark("ada")
    held = people.by_hand("mal", lambda r: enter(r, "mal", [], owner="mal"), "held", draft=True)
    set_clock(monkeypatch, "2027-03-12")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-03-12T00:00Z")
    hub.review(early, "boss")
    late = mark("mal")
    people.score()
    hub.pulls[held]["draft"] = False
    people.score()
    assert all(map(people.is_merged, (early, held, late)))
    listed = json.loads((people.scorer / "results/cup/deadline.json").read_text())["entries"]
    assert {entry[2]: entry[-1] for entry in listed} == {"ada": True, "mal": False}


@pytest.mark.parametrize(
    "start",
    [
        "https://github.com/",
        "https://www.github.com/",
        "git@github.com:",
        "ssh://git@ssh.github.com:443/",
    ],
)
def test_each_of_githubs_addresses_names_the_repository(start):
    assert github.repository_name(f"{start}{HOME}.git") == HOME
    assert github.repository_name(f"{start.replace('github', 'notgithub')}{HOME}.git") is None


def test_those_that_wait_are_not_checked_again_until_that_could_help(hub, people, monkeypatch):
    people.maintain(lambda root: configure(root, quota={"tries": 1, "days": 30}))
    set_clock(monkeypatch, "2027-03-01", made=people.scorer)
    first, second = people.enter("ada", "a"), people.enter("ada", "b")
    for number in (first, second):
        hub.review(number, "boss")
    people.score()
    waiting = people.enter("eve", "c")
    people.score()
    with monkeypatch.context() as patch:
        patch.setattr(Scratch, "trial", None)
        assert people.score().err.splitlines()[:2] == [
            f"Pull request {second}: is still turned away.",
            f"Pull request {waiting}: It waits for a maintainer's approval, and is then merged "
            "and scored.",
        ]
    set_clock(monkeypatch, "2027-04-01")
    people.score()
    assert column(people.scorer) == {"a": 100, "b": 100}
