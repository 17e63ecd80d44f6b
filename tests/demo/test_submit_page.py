import shutil

import pytest

from tests.commands import run
from tests.submit_page import follow

pytestmark = pytest.mark.xdist_group("demo")
TASK = "practice/camera-pose"


def test_its_commands_lead_from_a_clone_to_a_row_on_the_site(demo_board, tmp_path):
    board = shutil.copytree(demo_board, tmp_path / demo_board.name)
    ran = follow(board, TASK, tmp_path)
    assert ran == ["download", "items", "evaluate", "pack", "check", "score", "build"]
    assert "My method" in run("table", TASK, board=board).out
    assert "Camera pose" in (board / "site/method/my-method/index.html").read_text()
