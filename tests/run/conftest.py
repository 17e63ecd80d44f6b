import pytest

from tests.run.lab import lab


@pytest.fixture
def board(tmp_path):
    return lab(tmp_path / "board")
