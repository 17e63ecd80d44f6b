import shutil
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spatialboard import shipped
from spatialboard.board.config import Config
from spatialboard.board.records import parse_yaml
from spatialboard.bundles import keys
from spatialboard.new_board import starter_files
from spatialboard.opening import open_board
from tests.boards import snapshot
from tests.commands import run
from tests.manual import blocks
from tests.run.lab import answer, edit, git, lab, states, under_git


def test_a_new_board_passes_every_command(tmp_path):
    run("init", tmp_path, "--title", "Depth: *hard*", "--maintainer", "@Ada", "--repository", "a/b")
    board = open_board(tmp_path)
    assert (board.config.title, board.config.maintainers) == ("Depth: *hard*", ("ada",))
    assert board.config.repository == "https://github.com/a/b"
    assert board.config.url == "https://a.github.io/b/"
    for host in ("github.com", "release-assets.githubusercontent.com"):
        assert board.config.may_download(f"https://{host}/a")
    assert list(board.benchmarks) == ["inconsistency", "pumpire", "uniqa3d"]
    assert (tmp_path / ".github" / "CODEOWNERS").read_text().endswith("\n* @ada\n")
    assert (tmp_path / "README.md").read_text().startswith("# Depth: \\*hard\\*\n")
    for name in starter_files.GITHUB_FILES:
        assert (tmp_path / name).read_bytes() == (shipped.ROOT / name).read_bytes()
    for command in ("check", "score"):
        run(command, board=tmp_path)
    assert "MoGe" in run("table", "pumpire/image", board=tmp_path).out


def test_the_private_key_is_its_owners_alone_and_stays_out_of_git(tmp_path):
    (tmp_path / ".gitignore").write_text("*.log\n")
    run("init", tmp_path)
    [key] = (tmp_path / ".private" / "keys").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (key, key.parents[1])] == [0o600, 0o700]
    assert ".private" not in git(under_git(tmp_path), "ls-files")


def test_it_writes_only_what_is_missing(tmp_path):
    run("init", tmp_path)
    (tmp_path / "README.md").write_text("Mine")
    shutil.rmtree(tmp_path / "benchmarks" / "pumpire")
    before = snapshot(tmp_path)
    (tmp_path / "mkdocs.yml").unlink()
    assert run("init", board=tmp_path).out == "mkdocs.yml\n"
    assert "never overwrites" in run("init", tmp_path, "--title", "Other", expect=1).err
    assert snapshot(tmp_path) == before


def test_a_board_can_start_empty(tmp_path):
    run("init", tmp_path, "--no-benchmarks")
    run("init", tmp_path)
    assert open_board(tmp_path).benchmarks == {}
    run("check", board=tmp_path)


@pytest.mark.parametrize(
    "options",
    [["--maintainer", "a b!"], ["--url", "javascript:x"], ["--install-from", "x"], ["--adopt"]],
)
def test_a_bad_option_writes_nothing(tmp_path, options):
    run("init", tmp_path, *options, expect=1)
    assert snapshot(tmp_path) == {}


def test_a_researchers_clone_keeps_the_boards_key(tmp_path):
    run("init", tmp_path)
    shutil.rmtree(tmp_path / ".private")
    before = snapshot(tmp_path)
    assert "--adopt" in run("init", tmp_path).err
    assert snapshot(tmp_path) == before


def test_adopting_a_fork_replaces_key_owners_and_addresses_and_no_more(tmp_path):
    fork = lab(tmp_path / "fork", maintainers=["old", "older"], repository="old/board", quota=7)
    run("init", fork)
    edit(fork / "board.yml", "quota:", "# Agreed at the workshop.\nquota:")
    answer(fork, "inherited", 15)
    former = keys.public_keys(open_board(fork)).keys()
    shutil.rmtree(fork / ".private" / "keys")
    git(under_git(fork), "remote", "add", "origin", "https://token@github.com/New/board.git")

    changed = run("init", fork, "--adopt", "--maintainer", "new").out.split()
    assert changed == [".github/CODEOWNERS", "board.pub", "board.yml"]
    board = open_board(fork)
    assert board.config.model_dump(include={"maintainers", "repository", "url"}) == {
        "maintainers": ("new",),
        "repository": "https://github.com/New/board",
        "url": "https://new.github.io/board/",
    }
    assert "# Agreed at the workshop.\nquota: 7" in (fork / "board.yml").read_text()
    assert not former & keys.public_keys(board).keys()
    answer(fork, "fresh", 10)
    run("score", board=fork)
    assert states(fork) == {"inherited": "unknown-key", "fresh": "scored"}
    assert run("init", fork, "--adopt", "--maintainer", "new").out == ""


def test_naming_maintainers_later_keeps_the_key_and_the_addresses(tmp_path):
    run("init", tmp_path, "--repository", "a/b", "--url", "https://board.example/")
    changed = run("init", tmp_path, "--adopt", "--maintainer", "ada,bob").out.split()
    assert changed == [".github/CODEOWNERS", "board.yml"]
    config = open_board(tmp_path).config
    assert (config.maintainers, config.url) == (("ada", "bob"), "https://board.example/")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(min_size=1).filter(str.isprintable))
def test_any_title_comes_back_from_the_file(title):
    text = starter_files.with_settings(starter_files.template("board.yml"), {"title": title})
    assert parse_yaml(text, "board.yml", Config).title == title


def test_the_guides_board_yml_is_valid():
    config = parse_yaml(blocks("maintaining.md")["board.yml"], "the guide", Config)
    assert config.may_download("https://release-assets.githubusercontent.com/a")
