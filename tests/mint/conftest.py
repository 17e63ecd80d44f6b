import random
import shutil
from types import SimpleNamespace

import pytest

from spatialboard_evaluator.authoring.demo.captures import SCENES, write_captures
from tests.boards import new_board
from tests.commands import run


def seed_the_seeds(patch):
    """Mints still differ from each other, but are the same in every run of the tests."""
    stream = random.Random(0)
    drawn = SimpleNamespace(token_hex=lambda length: stream.randbytes(length).hex())
    patch.setattr("spatialboard_evaluator.authoring.mint.record.secrets", drawn)


@pytest.fixture
def board(tmp_path, monkeypatch):
    seed_the_seeds(monkeypatch)
    return new_board(tmp_path / "board")


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Two scenes for each recipe, from another seed than the demo's. Read-only."""
    folder = tmp_path_factory.mktemp("rendered") / "rooms"
    write_captures(folder, dict.fromkeys(SCENES, 2), seed=5)
    return folder


@pytest.fixture
def captures(rendered, tmp_path):
    """Copies the named scenes, and the settings, to a folder that a test may change."""

    def copy(*scenes):
        folder = tmp_path / "rooms"
        for scene in scenes:
            shutil.copytree(rendered / scene, folder / scene)
        shutil.copy(rendered / "mint.yml", folder)
        return folder

    return copy


@pytest.fixture(scope="session")
def minted(rendered, tmp_path_factory):
    """A board with all of those scenes minted as `rooms`, and mint's report. Read-only."""
    root = new_board(tmp_path_factory.mktemp("minted"))
    with pytest.MonkeyPatch.context() as patch:
        seed_the_seeds(patch)
        return root, run("mint", rendered, board=root).out
