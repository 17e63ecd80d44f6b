"""Input past a limit is refused from its header, in a process that cannot afford to read it."""

import io
import json
import os
import pickle
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest

from tests.maps.scenes import TASK, small_scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from spatialboard.cli import main
for words in json.load(sys.stdin):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            main(words)
        except SystemExit as stop:
            print(json.dumps([stop.code, said.getvalue()]))
assert "torch" not in sys.modules
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def capped(commands):
    """Each command's exit code and message, and the process's peak memory in MB."""
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(commands, default=str),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    *results, peak = map(json.loads, done.stdout.splitlines())
    return results, peak / 1000


def header(shape):
    file = io.BytesIO()
    fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, fields)
    return file.getvalue()


def zip_of(head, mebibytes, value=0):
    """A `depth.npy` of this header and then equal values, which deflate a thousandfold."""
    deflater = zlib.compressobj(9, wbits=-15)
    start = deflater.compress(head) + deflater.flush(zlib.Z_FULL_FLUSH)
    block = deflater.compress(struct.pack("<f", value) * 2**18) + deflater.flush(zlib.Z_FULL_FLUSH)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("depth.npy", start + block * mebibytes + deflater.flush())
        member = archive.getinfo("depth.npy")
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, len(head) + mebibytes * 2**20
    return file.getvalue()


def pack(scene, path, method="m", task=TASK, track="given"):
    words = ["--task", task, "--track", track, "--method", method, "--owner", "ada"]
    return ["pack", path, *words, "--quantity", "depth", "--board", scene.board]


def test_bombs(tmp_path):
    scene, pickled = small_scene(tmp_path), io.BytesIO()
    np.save(pickled, np.array([{"depth": 1}]))
    size = struct.pack(">II", 150_000, 100_000)
    tensors = {"depth": {"dtype": "F32", "shape": [10**5] * 2, "data_offsets": [0, 4 * 10**10]}}
    tensors = json.dumps(tensors).encode()
    bombs = [
        ("npy", pickled.getvalue(), "pickled"),
        ("npy", pickle.dumps(scene.depth), "pickled"),
        ("npy", header((125_000, 200_000)), "limit of 64 megapixels"),
        ("npy", header((4_000_000, 64, 96)), "cut short"),
        ("npz", zip_of(header((32768, 32768)), 4096), "limit of 64 megapixels"),
        ("npz", zip_of(header((2**18, 64, 64)), 4096), "262144 maps where one belongs"),
        ("npz", zip_of(header((64, 96)), 4096), "more than its array"),
        ("png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + size + b"\x10\0\0\0\0", "64 megapixels"),
        ("pfm", b"Pf\n150000 100000\n-1\n", "64 megapixels"),
        ("safetensors", struct.pack("<Q", len(tensors)) + tensors, "64 megapixels"),
        ("safetensors", struct.pack("<Q", 10**11) + tensors, "damaged"),
    ]
    commands = []
    for number, (suffix, content, _) in enumerate(bombs):
        (tmp_path / f"{number}").mkdir()
        (tmp_path / f"{number}/a.{suffix}").write_bytes(content)
        commands.append(pack(scene, tmp_path / f"{number}"))
    aliases = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    (scene.board / "submissions/laughs").mkdir(parents=True)
    description = "\n".join(["name: x", "owner: ada", "l0: &l0 [ha]", *aliases])
    (scene.board / "submissions/laughs/submission.yml").write_text(description)
    commands += [pack(scene, scene.out, "laughs"), ["check", "--board", scene.board]]
    results, peak = capped(commands)
    causes = [*(cause for _, _, cause in bombs), "aliases", "aliases"]
    for (code, said), cause in zip(results, causes, strict=True):
        assert code == 1 and cause in said
    assert peak < 200


def test_a_stack_larger_than_memory_allows_is_streamed(tmp_path):
    scene = small_scene(tmp_path, frames=24, size=(4096, 1024))
    (scene.out / "s.npz").write_bytes(zip_of(header((24, 1024, 4096)), 24 * 16, value=2))
    ((code, said),), peak = capped([pack(scene, scene.out)])
    assert code == 0 and "2 m, at the marked pixels" in said, said
    assert peak < 200
