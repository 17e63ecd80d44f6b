import pytest

from tests.boards import new_board


@pytest.fixture
def board(tmp_path):
    """With the shipped benchmarks, and a closed `choice` task b/t."""
    root = new_board(tmp_path / "board", papers=True)
    (root / "benchmarks/b").mkdir()
    (root / "benchmarks/b/benchmark.yml").write_text(
        "format: 1\ntitle: B\ntasks: {t: {kind: choice, splits: [test]}}"
    )
    return root
