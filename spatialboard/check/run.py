"""Runs every check, and decides which faults stand in a pull request's way."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from spatialboard.board.config import CONFIG_FILE
from spatialboard.board.items import TRUTH_FILE
from spatialboard.board.pinned import PIN_FILE, pin_faults
from spatialboard.board.submissions import read_methods
from spatialboard.board.tasks import Task
from spatialboard.bundles import keys
from spatialboard.check.contents import check_definitions, check_submissions
from spatialboard.check.faults import BoardFault, BoardFaults
from spatialboard.check.pull_request import check_pull_request, open_pull_request
from spatialboard.check.rulings import check_rulings
from spatialboard.check.tree import check_tree
from spatialboard.machine import rarely_collecting
from spatialboard.opening import open_board


@rarely_collecting()
def check_board(root: Path, base: str | None = None, author: str | None = None) -> list[BoardFault]:
    """Every fault of the board, and of the pull request if `base` and `author` name one."""
    # What everything else is checked against, and the rules. These faults always block.
    firm = BoardFaults(root)
    # In a pull request, these block only in the files that it changes.
    local = BoardFaults(root)
    with firm.reading(CONFIG_FILE):
        board = open_board(root)
    if firm:
        return firm
    request = open_pull_request(root, base, author) if base and author else None

    methods = read_methods(board)
    tasks: dict[str, Task] = {}
    key_ids = open_truth = None
    with firm.reading(keys.PUBLIC_FILE):
        key_ids = list(keys.public_keys(board))
    with firm.reading("benchmarks"):
        open_truth = {
            local.name(
                t.benchmark.folder if t.benchmark.spec.truth == "open" else t.folder / TRUTH_FILE
            )
            for t in board.tasks.values()
            if t.hidden_splits != t.spec.splits
        }
        tasks = check_definitions(board, firm)
        check_rulings(board, methods, firm)
        check_submissions(board, methods, tasks, key_ids, local, merged=request is None)
        for task in board.tasks.values():
            for problem in task.reserved_names():
                local.add(task.benchmark.folder / "benchmark.yml", problem)
    check_tree(board, open_truth, local)
    for problem in pin_faults(root):
        local.add(PIN_FILE, problem)
    if request is None:
        return list(dict.fromkeys(firm + local))

    with firm.reading(CONFIG_FILE):
        check_pull_request(board, request, methods, tasks, firm)
    touched = {str(p) for name in request.changed for p in PurePosixPath(name, "_").parents}
    # A new folder without its description has a fault in a file that is not there to change.
    touched |= {f"{name}/submission.yml" for name in touched}
    judged = (fault if fault.path in touched else _already_there(fault) for fault in local)
    return list(dict.fromkeys([*firm, *judged]))


def _already_there(fault: BoardFault) -> BoardFault:
    """Such as another owner's bundle, gone stale since a maintainer changed the items."""
    return replace(fault, message=f"{fault.message} (Not from this pull request.)", blocks=False)
