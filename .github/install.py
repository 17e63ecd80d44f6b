"""Installs what requirements.txt pins: spatialboard, any plug-ins, and the libraries they need.

The libraries get the versions that the pinned spatialboard was tested with. Only scoring needs
torch, whose usual build brings gigabytes of CUDA, so it takes --with-torch.
"""

import os
import re
import subprocess
import sys
from importlib import invalidate_caches, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

PIN = Path(__file__).resolve().with_name("requirements.txt")
ROOT = PIN.parents[1]


def pins_spatialboard() -> bool:
    """Whether a line gives spatialboard's address, its wheel, or this folder if it is the source.

    A plug-in depends on `spatialboard`, and that name on PyPI is not ours. Given such a line, pip
    takes spatialboard from there alone, and stops if a plug-in needs another version.
    """
    here = r"|\./?" if (ROOT / "spatialboard").is_dir() else ""
    line = rf"^ *(spatialboard(\[.*\])? *@ *\S+|(\S*/)?spatialboard-\d\S*\.whl{here})\s*(#.*)?$"
    return bool(re.search(line, PIN.read_text(encoding="utf-8"), re.MULTILINE))


def pip_install(*options: str, **environment: str) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--requirement", str(PIN)]
    if subprocess.run([*command, *options], cwd=ROOT, env=os.environ | environment).returncode:
        sys.exit(f"{PIN}: pip could not install what it pins, for the reason above.")


def stand_in_for_torch(folder: Path, constraints: Path) -> None:
    """pip cannot leave out one dependency, but it skips a package whose record it finds."""
    [version] = re.findall(r"^torch==(\S+)", constraints.read_text(encoding="utf-8"), re.MULTILINE)
    (record := folder / f"torch-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")


if not pins_spatialboard():
    sys.exit(
        f"{PIN}: does not say where to get spatialboard, and the package of that name on PyPI is "
        "not ours. Add a line such as\n"
        "  spatialboard @ git+https://github.com/OWNER/spatialboard@COMMIT"
    )
# The constraints ship inside spatialboard, so the pinned packages come first, on their own.
# Two commits can have one version number, which pip would take for "already installed".
pip_install("--no-deps", "--force-reinstall")
invalidate_caches()
installed = metadata.distribution("spatialboard")
constraints = Path(str(installed.locate_file("spatialboard/_shipped/constraints.txt")))
with TemporaryDirectory() as skipped:
    if "--with-torch" not in sys.argv:
        stand_in_for_torch(Path(skipped), constraints)
    pip_install("--constraint", str(constraints), PYTHONPATH=skipped)
