"""Compiled code on disk, seen from processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spatialboard

PROGRAM = """
import sys
import numpy as np
from spatialboard.compiled.fusing import mapped
from spatialboard.compiled.loops import compiled_loop

FACTOR = {factor}

@compiled_loop
def add(values, count):
    def step(value):
        return value + {step}
    for at in range(count):
        values[at] = step(values[at])

values = mapped(lambda x: x * FACTOR, np.ones((1, 9)))
add(values, 9)
print(values.sum(), "numba" in sys.modules)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the cache as Linux does")


@pytest.fixture
def start(tmp_path):
    def started(factor=2, step=1, first="", **environment):
        return subprocess.Popen(
            [sys.executable, "-c", first + PROGRAM.format(factor=factor, step=step)],
            env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")} | environment,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return started


def said(process):
    return process.communicate()[0].strip()


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_processes_share_code_until_it_changes_or_is_damaged(start, tmp_path):
    assert {said(process).split()[0] for process in [start(), start()]} == {"27.0"}
    kept = files_under(tmp_path)
    assert len(kept) == 2
    assert said(start()) == "27.0 False"
    assert said(start(factor=3)) == "36.0 False"
    assert said(start(step=3)) == "45.0 True"
    whole = [path.read_bytes() for path in kept]
    kept[0].write_bytes(whole[1])
    kept[1].write_bytes(whole[1][:-100])
    assert said(start()) == "27.0 True"
    assert said(start()) == "27.0 False"


def test_a_read_only_install_with_no_home_to_write_in(start, tmp_path):
    """Root may write anywhere, so this also checks that nothing was written."""
    package = shutil.copytree(Path(spatialboard.__file__).parent, tmp_path / "spatialboard")
    # No folder can be made under a file.
    (home := tmp_path / "home").touch()
    before, folders = files_under(tmp_path), [package, *package.rglob("*/")]
    for folder in folders:
        folder.chmod(0o555)
    found = said(start(XDG_CACHE_HOME="", HOME=str(home), PYTHONDONTWRITEBYTECODE="1"))
    for folder in folders:
        folder.chmod(0o755)
    assert found == "27.0 True" and files_under(tmp_path) == before


def test_no_code_is_kept_in_the_current_folder(start, tmp_path):
    # Some versions of platformdirs give such a path to a user with no home.
    no_home = "import pathlib, platformdirs; platformdirs.user_cache_path = pathlib.Path"
    assert said(start(first=no_home)) == "27.0 True"
    assert files_under(tmp_path) == []
