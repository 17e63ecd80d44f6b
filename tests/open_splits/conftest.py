import pytest

from tests.boards import new_board


@pytest.fixture
def board(tmp_path):
    """With a closed `choice` task b/t, whose split `val` is open."""
    root = new_board(tmp_path / "board")
    (root / "benchmarks/b").mkdir(parents=True)
    (root / "benchmarks/b/benchmark.yml").write_text(
        "format: 1\ntitle: B\ntasks: {t: {kind: choice, splits: [val, test], open_splits: val}}"
    )
    return root
