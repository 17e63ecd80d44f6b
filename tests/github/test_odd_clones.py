"""`send` from clones and forks as researchers really have them."""

import shutil

from spatialboard import limits
from spatialboard.board.submissions import read_submission
from tests.challenges.contest import column
from tests.commands import run
from tests.github.people import URL
from tests.github.stand_in import HOME
from tests.run.lab import commit, edit, git

DESCRIPTION = "submissions/m/submission.yml"


def test_a_clone_that_never_pulls_undoes_nothing_and_can_take_an_edit_back(hub, people, open_door):
    people.enter("ada", "m", "B")
    people.score()
    laptop = shutil.copytree(people.clone("ada"), people.folder / "laptop")
    people.enter("ada", "m", "A")
    people.score()
    for old, new in (("m", "Mine"), ("Mine", "m")):
        edit(laptop / DESCRIPTION, f"name: {old}", f"name: {new}")
        people.log_in("ada")
        assert "a new bundle" not in run("send", board=laptop).err
        assert run("send", "m", board=laptop).out.endswith(f"/pull/{len(hub.pulls)}\n")
        people.score()
        assert read_submission(people.scorer / "submissions/m").name == new
    assert column(people.scorer) == {"m": 100}


def test_windows_line_ends_in_a_shallow_clone_with_a_branch_of_its_own(hub, people, open_door):
    people.enter("ada", "m", "B")
    people.score()
    shutil.rmtree(clone := people.clone("ada"))
    git(people.folder, "clone", "--quiet", "--depth=1", "-c", "core.autocrlf=true", URL, clone)
    assert b"\r\n" in (clone / DESCRIPTION).read_bytes()
    people.maintain(lambda root: edit(root / DESCRIPTION, "name: m", "name: Corrected"))
    git(clone, "switch", "--quiet", "--create", "mine")
    people.pack("ada", "m", "A")
    (clone / "notes.txt").write_text("private")
    commit(clone)
    people.send("ada")
    people.score()
    assert read_submission(people.scorer / "submissions/m").name == "Corrected"
    assert column(people.scorer) == {"m": 100} and not (people.scorer / "notes.txt").exists()


def test_a_board_in_a_subfolder_and_an_id_that_no_branch_can_have(
    hub, people, open_door, monkeypatch
):
    git(people.scorer, "pull", "--quiet")
    names = [path.name for path in people.scorer.iterdir() if path.name != ".git"]
    (inner := people.scorer / "lab board").mkdir()
    for name in names:
        (people.scorer / name).rename(inner / name)
    commit(people.scorer)
    git(people.scorer, "push", "--quiet")
    people.scorer, clone = inner, people.clone("ada") / inner.name
    monkeypatch.setattr(people, "clone", lambda who: people.log_in(who) or clone)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "BUNDLE_IN_GIT_BYTES", 100)
        people.enter("ada", "Net..V2.lock")
    people.score()
    assert column(inner) == {"Net..V2.lock": 100}


def test_a_method_is_withdrawn_only_by_its_owner_and_on_purpose(hub, people, open_door):
    people.enter("ada", "m")
    people.score()
    assert "belongs to ada" in people.send("eve", "m", "--withdraw", expect=1).err
    shutil.rmtree(people.clone("ada") / "submissions/m")
    assert "--withdraw" in people.send("ada", expect=1).err
    assert "'Withdraw m'" in people.send("ada", "m", "--withdraw").err
    people.score()
    assert people.is_merged(2) and not (people.scorer / "submissions/m").exists()
    assert "has no method 'm'" in people.send("ada", "m", "--withdraw", expect=1).err


def test_a_fork_whose_workflows_are_stale_is_named_as_the_cause(hub, people):
    people.enter("ada", "m", "B")
    hook = hub.path("ada/board-1") / "hooks/pre-receive"
    hook.write_text(
        "#!/bin/sh\nread old new ref\ngit diff --quiet main $new -- .github/workflows && exit\n"
        "echo 'refusing to allow an OAuth App to create or update workflow'; exit 1\n"
    )
    hook.chmod(0o755)
    people.maintain(lambda root: edit(root / ".github/workflows/check.yml", "Check", "Test"))
    people.pack("ada", "m", "A")
    assert '"Sync fork" at https://github.com/ada/board-1' in people.send("ada", expect=1).err
    git(hub.path("ada/board-1"), "fetch", "--quiet", hub.path(HOME), "main:main")
    assert people.send("ada").out.endswith("/pull/1\n")


def test_a_closed_pull_request_is_opened_anew_with_the_same_commit(hub, people):
    people.enter("ada", "m")
    hub.pulls[1]["state"] = "closed"
    people.maintain(lambda root: edit(root / "README.md", "#", "##"))
    assert people.send("ada").out.endswith("/pull/2\n")
    assert hub.pulls[2]["sha"] == hub.pulls[1]["sha"]
