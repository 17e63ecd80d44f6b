import json

import pytest

from tests.golden_scores import NAMES, current, record_file


@pytest.mark.parametrize("name", NAMES)
def test_scores_move_only_with_their_version(tmp_path, name):
    """Stored results are worked out again only when a version changes."""
    record = "run `python -m tests.golden_scores`"
    assert record_file(name).exists(), f"This version has no golden scores: {record}."
    recorded = pytest.approx(json.loads(record_file(name).read_text()), rel=1e-5, abs=1e-6)
    assert current(name, tmp_path) == recorded, f"If that is meant, raise the version and {record}."
