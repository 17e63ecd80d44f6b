"""The demo board, made once for all tests. Tests that use it carry `xdist_group("demo")`."""

import pytest

from tests.commands import run


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo") / "board"


@pytest.fixture(scope="session")
def demo_run(demo_folder):
    return run("demo", demo_folder)


@pytest.fixture(scope="session")
def demo_board(demo_folder, demo_run):
    """The board's folder, with its site in site/. Copy it before changing anything."""
    return demo_folder
