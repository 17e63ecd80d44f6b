import json
import shutil
import signal

from spatialboard import shipped
from tests.boards import add_task
from tests.commands import run
from tests.run.lab import answer, edit, measure, python, truth_file


def test_after_a_kill_or_a_full_disk_the_next_run_gives_the_same_bytes(board):
    item = {"id": "x", "split": "test", "options": ["A", "B"]}
    add_task(board, "old/task", [item], [{"id": "x", "answer": "A"}], hidden=False, kind="choice")
    answer(board, "stays", 15)
    answer(board, "goes", 12)
    run("score", board=board)
    # The disturbed run has all to do: re-score, admit, withdraw and retire.
    edit(truth_file(board), '"A"', '"B"')
    measure(board, "comes", 2.5)
    shutil.rmtree(board / "submissions" / "goes")
    shutil.rmtree(board / "benchmarks" / "old")
    report = json.loads(python("import tests.run.crashes", board, cwd=shipped.ROOT).stdout)
    # Three ledgers are written, two results replaced and one removed.
    assert report == {
        "killed": 50,
        "killed at a step": [-signal.SIGKILL] * 6,
        "no space at a step": [1] * 6,
        "cut writes": [1] * 3,
    }
