"""The submit page's commands, pasted into a shell whose new environment lacks spatialboard."""

import html
import os
import re
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from spatialboard.opening import open_board
from tests.commands import run

pytestmark = pytest.mark.xdist_group("demo")
TASK = "practice/camera-pose"


def fresh_environment(folder):
    """It sees this environment's libraries, and nothing of its spatialboard."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "spatialboard" not in path.name and path.name != "__pycache__":
            (packages / path.name).symlink_to(path)
    (folder / "bin/pip").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m pip "$@"\n')
    (folder / "bin/pip").chmod(0o755)
    (folder / "bin/git").symlink_to(shutil.which("git"))
    identity = {"NAME": "A researcher", "EMAIL": "researcher@example.org"}
    return {
        "PATH": f"{folder}/bin:{os.defpath}",
        "HOME": str(folder),
        "PIP_NO_INDEX": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",
        **{f"GIT_{r}_{f}": v for r in ("AUTHOR", "COMMITTER") for f, v in identity.items()},
    }


def blocks_of(board, task):
    """What a reader sees who has chosen this task, and has unfolded nothing."""
    page = (board / "site/submit/index.html").read_text()
    page = re.sub(rf'<section[^>]* data-task="(?!{task}/).*?</section>', "", page, flags=re.S)
    page = re.sub("<details.*?</details>", "", page, flags=re.S)
    return [html.unescape(b) for b in re.findall("<pre><code[^>]*>(.*?)</code>", page, re.S)]


def as_script(blocks, model):
    """Adds the two things that a researcher does by hand: run a model, and edit a file."""
    lines = ["set -ex", "if command -v spatialboard; then exit 9; fi"]
    for block in blocks:
        is_description = block.startswith("name:")
        edit = f"cat > submissions/my-method/submission.yml <<'END'\n{block}\nEND"
        lines += [edit if is_description else block, *[model] * ("spatialboard items" in block)]
    return "\n".join(lines)


def test_on_the_demo_they_lead_from_a_clone_to_a_row_on_the_site(demo_board, tmp_path):
    board = shutil.copytree(demo_board, tmp_path / demo_board.name)
    blocks = blocks_of(board, TASK)
    [path] = re.findall(r"spatialboard pack (\S+)", "\n".join(blocks))
    rows = "".join(f"{item.id},A\n" for item in open_board(board).task(TASK).items)
    script = as_script(blocks, f"cat > {path} <<'END'\nid,answer\n{rows}END")
    environment = fresh_environment(tmp_path / "venv")
    done = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    ran = re.findall(r"^\+ spatialboard (\w+)", done.stderr, re.M)
    assert ran == ["download", "items", "evaluate", "pack", "check", "score", "build"]
    assert "My method" in run("table", TASK, board=board).out
    assert "Camera pose" in (board / "site/method/my-method/index.html").read_text()
