"""Pastes the submit page's commands into a shell whose new environment lacks spatialboard."""

import html
import os
import re
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

from spatialboard.opening import open_board

DESCRIPTION = "submissions/my-method/submission.yml"


def fresh_environment(folder):
    """It sees this environment's libraries, and nothing of its spatialboard."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "spatialboard" not in path.name and path.name != "__pycache__":
            (packages / path.name).symlink_to(path)
    (folder / "bin/pip").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m pip "$@"\n')
    (folder / "bin/pip").chmod(0o755)
    for program in filter(None, map(shutil.which, ("git", "gh"))):
        (folder / "bin" / Path(program).name).symlink_to(program)
    identity = {"NAME": "A researcher", "EMAIL": "researcher@example.org"}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "PYTHON"))}
    return inherited | {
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
        edit = f"sed -i /^name:/d {DESCRIPTION}\ncat >> {DESCRIPTION} <<'END'\n{block}\nEND"
        lines += [edit if is_description else block, *[model] * ("spatialboard items" in block)]
    return "\n".join(lines)


def follow(board, task, folder):
    """With a model that always answers A. Returns the commands of spatialboard that ran."""
    blocks = blocks_of(board, task)
    [path] = re.findall(r"spatialboard pack (\S+)", "\n".join(blocks))
    rows = "".join(f"{item.id},A\n" for item in open_board(board).task(task).items)
    script = as_script(blocks, f"cat > {path} <<'END'\nid,answer\n{rows}END")
    done = subprocess.run(
        ["sh", "-c", script],
        cwd=folder,
        env=fresh_environment(folder / "venv"),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return re.findall(r"^\+ spatialboard (\w+)", done.stderr, re.M)
