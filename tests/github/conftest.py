import shutil

import pytest

from spatialboard import github
from spatialboard.sending import send
from spatialboard_evaluator.run.admission import conversations
from tests.github import description, proxy
from tests.github.people import People
from tests.github.stand_in import StandIn
from tests.run.lab import configure


@pytest.fixture
def hub(tmp_path, monkeypatch):
    if not (shutil.which("gh") and description.FILE):
        pytest.skip("needs gh and GitHub's API description, which `make test` installs")
    monkeypatch.setattr(github, "PAUSES", (0.0, 0.0))
    monkeypatch.setattr(github, "SECONDARY_PAUSE", 0.0)
    monkeypatch.setattr(send, "FORK_PAUSES", (0.0, 0.0))
    monkeypatch.setattr(conversations, "PAUSE", 0.0)
    stand_in = StandIn(tmp_path / "github")
    server = proxy.start(stand_in, monkeypatch)
    yield stand_in
    server.shutdown()
    server.server_close()
    assert not stand_in.faults, stand_in.faults[0]


@pytest.fixture
def people(hub, tmp_path, monkeypatch):
    return People(hub, tmp_path, monkeypatch)


@pytest.fixture
def open_door(people):
    people.maintain(lambda root: configure(root, admission="all"))
