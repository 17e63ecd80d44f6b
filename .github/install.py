"""Installs the spatialboard that requirements.txt pins, with the libraries that it was tested with.

Only scoring needs torch, whose usual build brings gigabytes of CUDA, so it takes --with-torch.
"""

import re
import subprocess
import sys
from importlib import invalidate_caches, metadata
from pathlib import Path

PIN = Path(__file__).resolve().with_name("requirements.txt")


def pip_install(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    subprocess.run(command, cwd=PIN.parents[1], check=True)


if not re.search(r"^\s*[^#\s]", PIN.read_text(encoding="utf-8"), re.MULTILINE):
    sys.exit(f"{PIN}: names no spatialboard to install. Add the line that its comment shows.")
# Two commits can have one version number, which pip would take for "already installed".
pip_install("--no-deps", "--force-reinstall", "--requirement", PIN)
invalidate_caches()
installed = metadata.distribution("spatialboard")
wanted = [
    requirement
    for requirement in installed.requires or ()
    if "extra ==" not in requirement
    and ("--with-torch" in sys.argv or not re.match(r"torch\b", requirement))
]
constraints = installed.locate_file("spatialboard/_shipped/constraints.txt")
pip_install("--no-warn-conflicts", "--constraint", str(constraints), *wanted)
