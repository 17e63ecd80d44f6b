"""A new board on the stand-in for GitHub, from the author's `archive` to a researcher's badge."""

from pathlib import Path

from spatialboard import github
from tests.boards import add_task
from tests.commands import run
from tests.github.stand_in import HOME
from tests.run.lab import commit, git
from tests.submit_page import follow

TASK = "shelves/side"


def test_the_submit_pages_commands_work_in_a_fresh_environment(hub, people, tmp_path):
    board, names = people.scorer, [f"{n}.jpg" for n in range(10)]
    items = [{"id": n[0], "split": "test", "images": [n], "options": ["A", "B"]} for n in names]
    truth = [{"id": item["id"], "answer": "AB"[at < 3]} for at, item in enumerate(items)]
    task = add_task(board, TASK, items, truth, kind="choice")
    for name in names:
        (task.folder / name).write_text(f"picture {name}")
    zipped = Path(run("archive", TASK, board=board).out.strip())
    release = github.post(f"repos/{HOME}/releases", tag_name="inputs", name="", body="")
    github.upload(release["upload_url"].partition("{")[0], zipped, name=zipped.name)
    commit(board)
    git(board, "push", "--quiet")
    assert ".jpg" not in git(board, "ls-files")
    run("build", board=board)

    people.log_in("ada")
    assert follow(board, TASK, tmp_path) == ["download", "items", "pack", "send"]
    assert (tmp_path / "board/benchmarks" / TASK / "7.jpg").read_text() == "picture 7.jpg"
    hub.review(1, "boss")
    people.score()
    assert "70.00" in hub.comments(1)[-1]
    run("build", board=board)
    assert (
        "1 of 1" in (board / "site/badges/ada/my-method/shelves.side.default.test.svg").read_text()
    )
