"""The workflows, linted and played with local repositories. Nothing here reaches GitHub."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from spatialboard import shipped
from spatialboard.new_board.starter_files import GITHUB_FILES
from tests.commands import run, table
from tests.run.lab import QUESTIONS, commit, git, lab, under_git

GITHUB = shipped.ROOT / ".github"
PUBLIC = sorted(GITHUB.glob("workflows/*.yml"))
SCORE = GITHUB / "companion" / "score.yml"
BIN = Path(sys.executable).parent


@pytest.mark.parametrize(
    "linter",
    [
        ["zizmor", "--offline", "--persona", "pedantic"],
        ["check-jsonschema", "--builtin-schema", "vendor.github-workflows"],
    ],
    ids=lambda linter: linter[0],
)
def test_the_linters_pass(linter):
    command = [BIN / linter[0], *linter[1:], *PUBLIC, SCORE]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_public_jobs_hold_no_secret_and_only_a_private_one_asks_for_the_runner():
    for path in PUBLIC:
        assert not re.search(r"secrets\.|pull_request_target|--with-torch", path.read_text())
        jobs = yaml.safe_load(path.read_text())["jobs"].values()
        assert {job["runs-on"] for job in jobs} == {"ubuntu-latest"}
    assert yaml.safe_load(SCORE.read_text())["jobs"]["score"]["if"].endswith("repository.private")


def test_the_wheel_ships_what_init_copies():
    project = tomllib.loads((shipped.ROOT / "pyproject.toml").read_text())
    included = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert {*GITHUB_FILES, "constraints.txt"} <= included.keys()


def play(workflow, job, folder, context, **environment):
    """Runs a job's commands as GitHub would. The tests' own environment stands in for Install."""
    steps = yaml.safe_load(workflow.read_text())["jobs"][job]["steps"]
    [step] = [step for step in steps if "run" in step and step["name"] != "Install"]
    for name, value in step.get("env", {}).items():
        environment[name] = context[value.strip("${} ")]
    return subprocess.run(
        ["bash", "-e", "-c", step["run"]],
        cwd=folder,
        env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | environment,
        capture_output=True,
        text=True,
    )


def clone(source, name, *options):
    git(source.parent, "clone", "--quiet", *options, source.as_uri(), name)
    return source.with_name(name)


def test_from_a_fork_to_a_row_on_the_page(tmp_path):
    (tmp_path / "hosted").mkdir()
    (tmp_path / "hosted" / "torch.py").write_text("raise ImportError('a public job has no torch')")
    hosted = {"PYTHONPATH": str(tmp_path / "hosted"), "GITHUB_ACTIONS": "true"}

    founded = lab(tmp_path / "founded", maintainers=["boss"])
    run("init", founded)
    private = shutil.move(founded / ".private", tmp_path / "private")
    public = clone(under_git(founded), "public.git", "--bare")

    fork = clone(public, "fork")
    rows = "".join(f"q{n:02},{'A' if n < 17 else 'B'}\n" for n in range(QUESTIONS))
    (tmp_path / "answers.csv").write_text(f"id,answer\n{rows}")
    entry = ["--task", "quiz/which", "--method", "okapi", "--owner", "ada"]
    run("pack", tmp_path / "answers.csv", *entry, board=fork)
    commit(fork)

    merging = clone(public, "merging")
    git(merging, "pull", "--quiet", "--no-rebase", "--no-ff", "--no-edit", fork, "main")
    trial = clone(merging, "trial", "--depth", "2")
    check = (trial / ".github/workflows/check.yml", "check", trial)
    author = "github.event.pull_request.user.login"
    refused = play(*check, {author: "eve"}, **hosted)
    assert refused.returncode == 1 and "::error file=submissions/okapi/" in refused.stdout
    passed = play(*check, {author: "ada"}, **hosted)
    assert passed.returncode == 0, passed.stderr
    git(merging, "push", "--quiet")

    workspace = tmp_path / "runner"
    clone(public, "board", "--depth", "1")
    workspace.mkdir()
    shutil.move(tmp_path / "board", workspace)
    (workspace / "venv").symlink_to(BIN.parent)
    companion = founded / ".github/companion/score.yml"
    scored = play(
        companion,
        "score",
        workspace,
        {"vars.PRIVATE_FOLDER": str(private), "secrets.BOARD_TOKEN": ""},
    )
    assert scored.returncode == 0, scored.stderr

    pages = clone(public, "pages", "--depth", "1")
    built = play(pages / ".github/workflows/pages.yml", "build", pages, {}, **hosted)
    assert built.returncode == 0, built.stderr
    assert table(pages, "quiz/which")["test", "", "okapi", "accuracy"]["value"] == 85
    [page] = [p for p in (pages / "site").rglob("index.html") if p.parent.match("quiz/which")]
    rows = re.findall(r"<tr.*?</tr>", page.read_text(), re.DOTALL)
    assert any("okapi" in row and "85.00" in row for row in rows)
