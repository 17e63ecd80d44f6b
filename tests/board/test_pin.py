"""The pinned spatialboard. tests/test_install.py installs the wheel, and compares it."""

import zipfile

import pytest

from spatialboard import shipped
from spatialboard.board.pinned import PIN_FILE
from tests.boards import snapshot
from tests.commands import run
from tests.run.lab import git, under_git

ADDRESS = "git+https://host.example/a/b@abc"


@pytest.fixture
def board(tmp_path):
    run("init", tmp_path / "board", "--no-benchmarks", "--install-from", ADDRESS)
    return tmp_path / "board"


def test_by_default_it_is_a_wheel_of_the_running_code(tmp_path):
    run("init", tmp_path, "--no-benchmarks")
    with zipfile.ZipFile(tmp_path / (tmp_path / PIN_FILE).read_text().split()[-1]) as wheel:
        name = "spatialboard/new_board/pin.py"
        assert wheel.read(name) == (shipped.ROOT / name).read_bytes()
    run("check", board=under_git(tmp_path))
    assert run("pin", board=tmp_path).out == ""


def test_pinning_again_replaces_the_wheel_and_keeps_plug_ins(board, tmp_path):
    with zipfile.ZipFile(older := tmp_path / "spatialboard-0.1.0-py3-none-any.whl", "w"):
        pass
    with (board / PIN_FILE).open("a") as file:
        file.write("normals==1  # Ours.\n")
    run("pin", "--install-from", older, board=board)
    assert (board / ".github" / older.name).read_bytes() == older.read_bytes()
    run("pin", board=board)
    [wheel] = board.glob(".github/*.whl")
    lines = (board / PIN_FILE).read_text().splitlines()
    assert lines[2:] == ["normals==1  # Ours.", f"./.github/{wheel.name}"] and wheel != older


@pytest.mark.parametrize(
    "source",
    ["git+file:///here@abc", "git+ssh://git@host.example/a", "https://me:key@host.example/a"],
)
def test_an_address_that_others_cannot_use_is_refused(board, source):
    before = snapshot(board)
    assert "public https address" in run("pin", "--install-from", source, board=board, expect=1).err
    assert snapshot(board) == before


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (f"\ufeffspatialboard @ {ADDRESS}  # The spring release.\r\nnormals==1\r\n", None),
        ("spatialboard[dask] @ https://host.example/s.whl#sha256=ff", None),
        ("spatialboard-normals @ git+https://host.example/spatialboard@abc", "names no"),
        ("spatialboard==0.1.0", "names no"),
        (".", "names no"),
        ("# What the workflows install.", "names no"),
        (None, "names no"),
        (f"spatialboard @ {ADDRESS}\nspatialboard @ {ADDRESS}d", "more than one"),
        ("spatialboard @ git+file:///home/me/spatialboard@abc", "only this machine"),
        ("./.github/spatialboard-0.1.0-py3-none-any.whl", "is not there"),
        ("../spatialboard-0.1.0-py3-none-any.whl", "outside the board"),
        ("./spatialboard-1-py3-none-any.whl", "is not a wheel"),
    ],
)
def test_check_fails_until_the_pin_could_be_installed(board, lines, fault):
    (board / "spatialboard-1-py3-none-any.whl").write_text("a pointer of Git LFS")
    (board / PIN_FILE).unlink()
    if lines:
        (board / PIN_FILE).write_bytes(lines.encode())
    said = run("check", board=board, expect=1 if fault else 0).err
    assert (fault or "is in order") in said
    if fault and lines not in (".", "spatialboard==0.1.0"):
        run("pin", board=board)
        run("check", board=board)


def test_check_sees_a_wheel_that_git_ignores_and_a_missing_plug_in(board):
    run("pin", board=board)
    (board / ".gitignore").write_text("/.private/\n*.whl\n")
    assert "is ignored by git" in run("check", board=under_git(board), expect=1).err
    git(board, "add", "--force", ".github")
    run("check", board=board)
    with (board / PIN_FILE).open("a") as file:
        file.write("./plugins/normals\n")
    assert "./plugins/normals is not there" in run("check", board=board, expect=1).err
