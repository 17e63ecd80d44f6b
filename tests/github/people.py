"""A maintainer, a scoring machine and researchers, each with a login and a clone of their own."""

import os

from spatialboard import github
from tests.challenges.contest import CUP, IDS, set_questions
from tests.commands import run
from tests.github.stand_in import HOME
from tests.run.lab import commit, git, under_git

URL = f"https://github.com/{HOME}.git"


class People:
    def __init__(self, hub, folder, monkeypatch):
        self.hub, self.folder, self.monkeypatch = hub, folder, monkeypatch
        self.scorer = folder / "scorer"
        run("init", self.scorer, "--no-benchmarks", "--maintainer", "boss", "--repository", HOME)
        set_questions(self.scorer, IDS)
        under_git(self.scorer)
        git(self.scorer, "remote", "add", "origin", URL)
        git(self.scorer, "config", "credential.helper", "!gh auth git-credential")
        self.log_in("boss")
        git(self.scorer, "push", "--quiet", "--set-upstream", "origin", "main")

    def log_in(self, who):
        self.monkeypatch.setitem(os.environ, "GH_TOKEN", f"token-of-{who}")

    def clone(self, who):
        self.log_in(who)
        if not (clone := self.folder / who).exists():
            git(self.folder, "clone", "--quiet", URL, clone)
            git(clone, "config", "credential.helper", "!gh auth git-credential")
        return clone

    def maintain(self, change):
        """Pushes a change straight to the branch."""
        git(clone := self.clone("boss"), "pull", "--quiet", "--ff-only")
        change(clone)
        commit(clone)
        git(clone, "push", "--quiet")

    def pack(self, who, method, answer="A", *options):
        (sheet := self.folder / "answers.csv").write_text(
            "id,answer\n" + "".join(f"{i},{answer}\n" for i in IDS)
        )
        return run(
            "pack", sheet, "--task", CUP, "--method", method, *options, board=self.clone(who)
        )

    def send(self, who, *words, **how):
        return run("send", *words, board=self.clone(who), **how)

    def enter(self, who, method, answer="A"):
        """Returns the pull request's number."""
        self.pack(who, method, answer)
        return int(self.send(who, method).out.rpartition("/")[2])

    def by_hand(self, who, change, branch="by-hand", **fields):
        """Opens a pull request with git alone, and so without the checks of `send`."""
        clone, fork = self.clone(who), github.post(f"repos/{HOME}/forks")
        self.hub.unready.clear()
        git(clone, "fetch", "--quiet")
        git(clone, "switch", "--quiet", "--discard-changes", "-C", branch, "origin/main")
        change(clone)
        commit(clone)
        git(clone, "push", "--quiet", "--force", fork["clone_url"], branch)
        return github.post(
            f"repos/{HOME}/pulls", title="x", head=f"{who}:{branch}", base="main", **fields
        )["number"]

    def score(self, *options, **how):
        self.log_in("scorer")
        return run("score", "--push", *options, board=self.scorer, **how)

    def is_merged(self, number):
        return bool(self.hub.pulls[number]["merged_at"])
