import pytest

from tests.challenges.contest import contest


@pytest.fixture
def board(tmp_path):
    return contest(tmp_path / "board")
