""".github/install.py, run with pip on tiny packages. A folder stands in for the package index."""

import os
import shutil
import subprocess
import sysconfig
import venv
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pytest

from spatialboard import shipped
from spatialboard.board.pinned import PIN_FILE, is_pinned
from tests.run.lab import git, under_git

OURS = "./.github/spatialboard-1-py3-none-any.whl"
# What `normals` needs includes `filters`, which asks for torch and spatialboard in its turn.
NORMALS_NEEDS = ["spatialboard", "meshes", "filters"]
WITHOUT_TORCH = {"spatialboard": "1", "arrays": "1", "normals": "1", "meshes": "1", "filters": "1"}
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """\
import glob, shutil

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    [name] = glob.glob("*.whl")
    shutil.copy(name, wheel_directory)
    return name
"""


def wheel(folder, name, version, needs=(), files=None):
    folder.mkdir(parents=True, exist_ok=True)
    record = f"{name}-{version}.dist-info"
    head = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: dev\n"
    files = (files or {}) | {
        f"{record}/METADATA": head + "".join(f"Requires-Dist: {need}\n" for need in needs),
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{record}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


def our_wheel(folder, mark="ours"):
    files = {
        "spatialboard/mark": mark,
        "spatialboard/_shipped/constraints.txt": "arrays==1\nmeshes==1\ntorch==1\n",
    }
    wheel(folder, "spatialboard", "1", ["arrays", "torch>=1", "linter; extra == 'dev'"], files)


def as_source(folder):
    """Lets pip build the folder with no download: its build copies the wheel that lies there."""
    (folder / "pyproject.toml").write_text(BUILD_SYSTEM)
    (folder / "backend.py").write_text(BACKEND)
    return folder


def git_url(folder):
    under_git(as_source(folder))
    # After `NAME @`, an older pip refuses a URL that has no host.
    return f"git+file://localhost{folder}@{git(folder, 'rev-parse', 'HEAD').strip()}"


@dataclass
class Runner:
    """A board, an index on which a stranger owns `spatialboard`, and an empty environment."""

    root: Path

    def __post_init__(self):
        self.board, self.index = self.root / "board", self.root / "index"
        our_wheel(self.board / ".github")
        shutil.copy(shipped.ROOT / ".github/install.py", self.board / ".github")
        for version in "12":
            wheel(self.index, "spatialboard", version, files={"spatialboard/mark": "a stranger's"})
            wheel(self.index, "torch", version, ["cuda"])
            for name in ("arrays", "meshes"):
                wheel(self.index, name, version)
        wheel(self.index, "cuda", "1")
        wheel(self.index, "linter", "1")
        wheel(self.index, "filters", "1", ["torch", "spatialboard>=1"])
        wheel(self.index, "normals", "1", NORMALS_NEEDS)
        wheel(self.index, "normals", "2", ["spatialboard>=2"])
        venv.create(self.root / "venv", symlinks=True)
        self.packages = Path(sysconfig.get_path("purelib", vars={"base": self.root / "venv"}))
        (self.packages / "pip").symlink_to(metadata.distribution("pip").locate_file("pip"))

    def pin(self, *lines):
        (self.board / PIN_FILE).write_text("\n".join(lines))

    def python(self, *words, expect=0):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "PYTHON"))}
        environment |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.index.as_uri(),
            "PIP_CACHE_DIR": str(self.root / "cache"),
        }
        command = [self.root / "venv/bin/python", *words]
        done = subprocess.run(
            command, cwd=self.board, env=environment, capture_output=True, text=True
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stderr

    def install(self, *options, expect=0):
        return self.python(".github/install.py", *options, expect=expect)

    def versions(self):
        records = self.packages.glob("*.dist-info")
        return dict(record.stem.split("-") for record in records)

    def mark(self):
        return (self.packages / "spatialboard/mark").read_text()


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def plug_in_line(runner, form):
    wheel(folder := runner.board / "plugins/normals", "normals", "1", NORMALS_NEEDS)
    if form == "git":
        return git_url(folder)
    as_source(folder)
    return {
        "index": "normals==1",
        "folder": "./plugins/normals",
        "wheel": "./plugins/normals/normals-1-py3-none-any.whl",
    }[form]


@pytest.mark.parametrize("form", ["index", "wheel", "folder", "git"])
def test_a_plug_in_comes_with_its_libraries_at_the_tested_versions(runner, form):
    runner.pin(plug_in_line(runner, form), OURS)
    runner.install()
    assert (runner.versions(), runner.mark()) == (WITHOUT_TORCH, "ours")


def test_only_scoring_installs_torch(runner):
    runner.pin(OURS, "normals==1")
    runner.install("--with-torch")
    assert runner.versions() == WITHOUT_TORCH | {"torch": "1", "cuda": "1"}


def test_a_new_commit_with_the_same_version_replaces_the_old_one(runner):
    for mark in ("old", "new"):
        our_wheel(runner.root / mark, mark)
        runner.pin(f"spatialboard @ {git_url(runner.root / mark)}")
        runner.install()
        assert runner.mark() == mark


def test_a_board_that_holds_the_source_pins_itself(runner):
    our_wheel(as_source(runner.board), "the board's")
    (runner.board / "spatialboard").mkdir()
    shutil.copy(shipped.ROOT / PIN_FILE, runner.board / PIN_FILE)
    assert is_pinned(runner.board)
    runner.install()
    assert runner.mark() == "the board's"


def test_a_plug_in_that_needs_a_newer_spatialboard_does_not_get_the_strangers(runner):
    runner.pin(OURS, "normals==2")
    said = runner.install(expect=1)
    assert "conflicting dependencies" in said and "Traceback" not in said
    assert runner.mark() == "ours"


@pytest.mark.parametrize(
    "line",
    [
        "",
        f"# {OURS}",
        "spatialboard",
        "spatialboard==1",
        "./spatialboard_normals-1-py3-none-any.whl",
        "spatialboard-normals @ file:///plugins/spatialboard",
        ".",
    ],
)
def test_a_plug_in_without_spatialboard_stops_before_anything_is_installed(runner, line):
    runner.pin("normals==1", line)
    assert "does not say where to get spatialboard" in runner.install(expect=1)
    assert runner.versions() == {}
    assert not is_pinned(runner.board)


@pytest.mark.parametrize("form", ["index", "folder"])
def test_a_researchers_plain_pip_takes_the_pinned_spatialboard_too(runner, form):
    runner.pin(plug_in_line(runner, form), OURS)
    runner.python("-m", "pip", "install", "-r", PIN_FILE)
    assert runner.versions().keys() == {*WITHOUT_TORCH, "torch", "cuda"}
    assert runner.mark() == "ours"
