"""A challenge's dates, and what shows that an entry came in time."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.challenges.contest import CUP, IDS, column, define, enter, final_column, finalize
from tests.commands import run
from tests.manual import blocks
from tests.run.lab import configure, edit, git, set_clock, states

DEADLINE = "2027-03-11T12:00"


class Hub:
    """A public repository, a maintainer who merges into it, and the machine that scores."""

    def __init__(self, board, monkeypatch):
        self.scorer, self.monkeypatch = board, monkeypatch
        self.origin, self.desk = board.parent / "origin.git", board.parent / "desk"
        define(board, opens="2027-03-01", closes="2027-03-10")
        set_clock(monkeypatch, "2027-02-01", made=board)
        self.at("2027-02-01")
        git(board.parent, "init", "--quiet", "--bare", "--initial-branch", "main", self.origin)
        git(board, "init", "--quiet", "--initial-branch", "main")
        self.commit(board, "boss")
        git(board, "remote", "add", "origin", self.origin)
        git(board, "push", "--quiet", "--set-upstream", "origin", "main")
        git(board.parent, "clone", "--quiet", self.origin, self.desk)

    def at(self, moment):
        self.now = moment
        set_clock(self.monkeypatch, moment)
        self.date_commits(moment)

    def date_commits(self, moment):
        stamp = datetime.fromisoformat(moment).replace(tzinfo=UTC).isoformat()
        for role in ("AUTHOR", "COMMITTER"):
            self.monkeypatch.setenv(f"GIT_{role}_DATE", stamp)

    def commit(self, folder, who):
        git(folder, "add", "--all")
        git(folder, "-c", f"user.email={who}@example.org", "commit", "--quiet", "-m", "Change")

    def merge(self, who, change, *, dated=None, how="--no-ff"):
        git(self.desk, "pull", "--quiet", "--ff-only")
        git(self.desk, "switch", "--quiet", "-C", "proposal")
        change(self.desk)
        self.date_commits(dated or self.now)
        self.commit(self.desk, who)
        self.date_commits(self.now)
        git(self.desk, "switch", "--quiet", "main")
        git(self.desk, "merge", "--quiet", how, "--no-edit", "proposal")
        git(self.desk, "push", "--quiet")

    def enter(self, method, right, owner, **how):
        self.merge(owner, lambda desk: enter(desk, method, IDS[:right], owner=owner), **how)

    def score(self):
        done = run("score", "--push", board=self.scorer)
        git(self.desk, "pull", "--quiet", "--ff-only")
        return done

    def finalize(self, *options):
        done = finalize(self.scorer, "round-1", "--push", "--yes", *options)
        git(self.desk, "pull", "--quiet", "--ff-only")
        return done


@pytest.fixture
def hub(board, monkeypatch):
    return Hub(board, monkeypatch)


def test_a_whole_challenge_through_git(hub):
    desk = hub.desk
    hub.enter("baseline", 0, "boss")
    hub.enter("eager", 40, "ada")
    hub.score()
    assert states(desk, CUP) == {"baseline": "scored", "eager": "early"}

    hub.at("2027-02-28T10:00")
    hub.enter("copycat", 40, "mal")
    hub.score()
    assert column(desk) == {"baseline": 0, "copycat": 100, "eager": 100}

    hub.at("2027-03-05")
    ruling = [{"method": "copycat", "reason": "Its answers were labelled by <b>hand</b>."}]
    hub.merge("boss", lambda root: configure(root, disqualified=ruling))
    assert "copycat: refused (disqualified)" in hub.score().out

    # The scoring machine is down from here until after the deadline.
    hub.at("2027-03-11T11:59")
    hub.enter("last-minute", 40, "eve")
    hub.at(DEADLINE)
    hub.enter("backdated", 40, "zed", dated="2027-03-09")
    hub.enter("eager", 0, "ada")
    hub.at("2027-03-12")
    assert "closed on 2027-03-10" in hub.score().out
    assert states(desk, CUP) == {
        "baseline": "scored",
        "copycat": "disqualified",
        "last-minute": "scored",
        "backdated": "late",
        "eager": "late",
    }
    assert column(desk) == {"baseline": 0, "eager": 100, "last-minute": 100}

    head = git(desk, "rev-parse", "HEAD")
    shown = hub.finalize().out
    assert "backdated: left out: it was not in on time" in shown
    assert "copycat: left out: disqualified" in shown
    assert final_column(desk) == {"baseline": 0, "eager": 100, "last-minute": 100}

    hub.score()
    assert column(desk) == {"baseline": 0, "eager": 0, "last-minute": 100, "backdated": 100}
    assert final_column(desk)["eager"] == 100
    run("check", board=desk)
    run("build", board=desk)
    page = (desk / "site/finals/cup/round-1/index.html").read_text()
    assert all(text in page for text in ("last-minute", head[:7], "2027-03-12", "@misc{"))
    assert "backdated" not in page
    assert "labelled by &lt;b&gt;hand" in (desk / "site/method/copycat/index.html").read_text()


def test_an_entrants_own_date_never_counts(hub):
    hub.at("2027-03-05")
    hub.enter("vouched", 40, "ada", how="--ff-only")
    hub.enter("merged", 40, "eve")
    hub.at("2027-03-12")
    hub.enter("backdated", 40, "zed", dated="2027-03-09", how="--ff-only")
    hub.score()
    assert states(hub.desk, CUP) == {"vouched": "scored", "merged": "scored", "backdated": "late"}
    # Once the deadline is recorded, not even a maintainer's date counts.
    hub.merge("boss", lambda d: enter(d, "slipped", IDS), dated="2027-03-09", how="--ff-only")
    hub.finalize("--on-time", "backdated")
    assert final_column(hub.desk).keys() == {"vouched", "merged", "backdated"}
    frozen = json.loads((hub.desk / "results/cup/round-1.final.json").read_text())
    assert frozen["ruled_on_time"] == ["backdated"]


def test_no_entrant_can_void_the_dates_of_whoever_merges(hub):
    """The merges are by test@example.org, who has changed nothing else on the board."""
    hub.at("2027-03-05")
    hub.merge("test", lambda desk: enter(desk, "impostor", IDS, owner="mal"))
    hub.enter("honest", 40, "eve")
    hub.at("2027-03-12")
    hub.score()
    assert states(hub.desk, CUP) == {"impostor": "scored", "honest": "scored"}


def test_an_odd_address_does_not_stop_the_deadline(hub):
    hub.at("2027-03-05")
    hub.merge("a\u2028b", lambda desk: enter(desk, "odd", IDS), how="--ff-only")
    hub.enter("honest", 40, "eve")
    hub.at("2027-03-12")
    hub.score()
    assert states(hub.desk, CUP) == {"odd": "scored", "honest": "scored"}


def test_a_maintainer_who_commits_a_baseline_is_no_entrant(hub):
    hub.at("2027-03-05")
    hub.merge("test", lambda desk: enter(desk, "baseline", IDS, owner="boss"), how="--ff-only")
    hub.enter("honest", 40, "eve")
    hub.at("2027-03-12")
    hub.score()
    assert states(hub.desk, CUP) == {"baseline": "scored", "honest": "scored"}


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_bundle_that_was_withdrawn_in_time_is_no_entry(hub, comes_back):
    hub.at("2027-03-05")
    hub.enter("old", 0, "ada")
    hub.score()
    hub.at("2027-03-06")
    hub.merge("ada", lambda desk: (desk / "submissions/old/cup.quiz.default.sealed").unlink())
    hub.enter("new", 40, "ada")
    hub.at("2027-03-12")
    if comes_back:
        hub.enter("old", 0, "ada")
    hub.finalize()
    assert final_column(hub.desk) == {"new": 100}


@pytest.mark.parametrize("dates", [{}, {"opens": None, "closes": None}], ids=["dates", "none"])
def test_a_checkout_that_was_not_pulled_fixes_no_entries(hub, dates):
    hub.at("2027-03-05")
    hub.merge("boss", lambda root: define(root, title="Cup", **dates))
    hub.enter("first", 40, "ada")
    hub.score()
    hub.enter("second", 40, "eve")
    hub.at("2027-03-12")
    run("score", board=hub.scorer, expect=0 if dates else 1)
    assert "Run `git pull`" in finalize(hub.scorer, expect=1).err
    away = hub.origin.rename(hub.origin.with_name("away.git"))
    assert "may lack entries" in finalize(hub.scorer, expect=1).err
    away.rename(hub.origin)
    git(hub.scorer, "pull", "--quiet")
    finalize(hub.scorer)
    assert final_column(hub.scorer).keys() == {"first", "second"}


def test_an_entry_counts_though_it_was_never_scored_and_has_been_replaced(hub):
    hub.merge("boss", lambda root: configure(root, quota=0))
    hub.at("2027-03-05")
    hub.enter("first", 0, "ada")
    hub.enter("second", 40, "ada")
    hub.at("2027-03-12")
    hub.enter("second", 0, "ada")
    # A mark that comes after the deadline changes nothing.
    hub.merge(
        "ada", lambda d: edit(d / "submissions/first/submission.yml", "name", "final: true\nname")
    )
    hub.score()
    # Another machine finalizes, from a shallow clone as a workflow makes it.
    clone = hub.desk.with_name("clone")
    git(clone.parent, "clone", "--quiet", "--depth", "1", hub.origin.as_uri(), clone)
    shutil.copytree(
        hub.scorer / ".private",
        clone / ".private",
        ignore=lambda *_: ["downloads", "checkout", "cache"],
    )
    hub.scorer = clone
    hub.finalize()
    assert (final_column(hub.desk), column(hub.desk)) == ({"second": 100}, {})


def test_a_shallow_clone_fetches_the_history_that_it_needs(hub):
    hub.at("2027-03-05")
    hub.enter("m", 40, "ada")
    hub.at("2027-03-12")
    hub.enter("late", 40, "eve")
    clone = hub.desk.with_name("clone")
    git(clone.parent, "clone", "--quiet", "--depth", "1", hub.origin.as_uri(), clone)
    shutil.move(hub.scorer / ".private", clone)
    assert "--unshallow" in run("score", board=clone, expect=1).err
    hub.scorer = clone
    hub.score()
    assert states(hub.desk, CUP) == {"m": "scored", "late": "late"}


def test_a_ranking_that_was_frozen_without_push_only_needs_pushing(hub):
    hub.at("2027-03-05")
    hub.enter("m", 40, "ada")
    hub.score()
    hub.at("2027-03-12")
    finalize(hub.scorer)
    assert "commit and push it" in run("score", "--push", board=hub.scorer, expect=1).err
    assert "commit and push it" in finalize(hub.scorer, "round-1", "--push", "--yes", expect=1).err
    hub.commit(hub.scorer, "boss")
    git(hub.scorer, "push", "--quiet")
    assert "Nothing to do" in hub.score().err
    assert final_column(hub.desk) == {"m": 100}


def test_a_later_deadline_lets_late_entries_in(hub):
    hub.at("2027-03-12")
    hub.enter("m", 40, "ada")
    hub.score()
    assert states(hub.desk, CUP) == {"m": "late"}
    hub.merge("boss", lambda root: define(root, closes="2027-03-20"))
    assert "takes entries again" in hub.score().out
    hub.at("2027-03-22")
    hub.finalize()
    assert final_column(hub.desk) == {"m": 100}


def test_without_git_the_disk_and_the_ledger_tell(board, monkeypatch):
    today = datetime.now(UTC).date()
    enter(board, "unscored", IDS)
    define(board, closes=str(today - timedelta(2)))
    run("score", board=board)
    assert states(board, CUP) == {"unscored": "late"}
    define(board, closes=str(today))
    set_clock(monkeypatch, str(today + timedelta(3)))
    finalize(board)
    assert final_column(board) == {"unscored": 100}


def test_pack_and_check_tell_a_researcher_about_dates_and_rulings(hub):
    desk, sheet = hub.desk, hub.desk.with_name("answers.csv")
    sheet.write_text("id,answer\n" + "".join(f"{name},A\n" for name in IDS))

    def pack(**how):
        return run(
            "pack", sheet, "--task", CUP, "--method", "m", "--owner", "ada", board=desk, **how
        )

    def check(**how):
        return run("check", "--base", "origin/main", "--author", "ada", board=desk, **how).err

    for moment, packed, checked in (
        ("2027-02-28T09:59", "opens on 2027-03-01", "has not opened"),
        ("2027-03-11T11:59", "2027-03-11 12:00 UTC", "in order"),
        (DEADLINE, "closed on 2027-03-10", "after the deadline"),
    ):
        hub.at(moment)
        assert packed in "".join(pack()[1:])
        assert checked in check()
    shelved = shutil.move(desk / "submissions/m", desk.parent)
    hub.merge("boss", lambda d: configure(d, barred=[{"owner": "Ada", "reason": "Two accounts."}]))
    assert "Two accounts." in pack(expect=1).err
    shutil.move(shelved, desk / "submissions/m")
    assert "Two accounts." in check(expect=1)


def test_the_manuals_challenge_runs(board, monkeypatch):
    found = blocks("challenges.md")
    for name, block in (("benchmarks/cup/benchmark.yml", "dates"), ("board.yml", "rulings")):
        (board / name).write_text((board / name).read_text() + found[block])
    set_clock(monkeypatch, "2027-04-01", made=board)
    for method, owner in (("m", "ada"), ("copycat", "eve"), ("other", "octocat")):
        enter(board, method, IDS, owner=owner)
    run("score", board=board)
    set_clock(monkeypatch, "2027-06-01T12:00")
    for line in found["finalize"].splitlines():
        run(*line.split()[1:], board=board)
    assert final_column(board, name="cvpr-2027") == {"m": 100}
