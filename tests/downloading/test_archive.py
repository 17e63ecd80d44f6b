"""`archive`, and the way from an author's folder to a researcher's clone."""

import hashlib
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from spatialboard.opening import open_board
from spatialboard_evaluator.authoring.archive import run as archiving
from tests.boards import add_task, new_board, snapshot
from tests.commands import run
from tests.run.lab import edit, git, under_git

PUBLIC, PRIVATE = "benchmarks/rooms/depth", ".private/truth/rooms/depth"
INPUTS = [f"{kind}/{name}.png" for kind in ("images", "priors") for name in ("h1", "h2", "v1")]
SPLITS = {"h1": "test", "h2": "test", "v1": "val"}


def save_millimetres(path, metres):
    Image.fromarray(np.rint(metres * 1000).astype(np.uint16)).save(path)


@pytest.fixture
def board(tmp_path):
    root, rng = new_board(tmp_path / "board", repository="lab/board"), np.random.default_rng(0)
    frame = {"width": 16, "height": 12}
    items = [
        {"id": n, "scene": n, "split": s, "images": [f"images/{n}.png"], "prior": f"priors/{n}.png"}
        | frame
        for n, s in SPLITS.items()
    ]
    truth = [{"id": name, "depth": f"depth/{name}.npy"} for name in SPLITS]
    settings = {"open_splits": ["val"], "tracks": {"completion": {"prior": True}}}
    add_task(root, "rooms/depth", items, truth, kind="dense", **settings)
    for folder in (f"{PUBLIC}/images", f"{PUBLIC}/priors", f"{PUBLIC}/depth", f"{PRIVATE}/depth"):
        (root / folder).mkdir()
    for name, split in SPLITS.items():
        depth = rng.uniform(1, 5, (12, 16)).astype(np.float32)
        np.save(root / (PUBLIC if split == "val" else PRIVATE) / f"depth/{name}.npy", depth)
        colour = rng.integers(256, size=(12, 16, 3), dtype=np.uint8)
        Image.fromarray(colour).save(root / PUBLIC / f"images/{name}.png")
        sparse = depth * (rng.random(depth.shape) < 0.1)
        save_millimetres(root / PUBLIC / f"priors/{name}.png", sparse)
    (root / PRIVATE / "answer-sheet.jpg").write_bytes(b"the answers")
    (root / PUBLIC / "contact-sheet.jpg").write_bytes(b"the questions")
    return root


def archive(board, *options):
    said = run("archive", "rooms/depth", *options, board=board)
    return [Path(line) for line in said.out.splitlines()]


def names_in(path):
    with zipfile.ZipFile(path) as opened:
        return opened.namelist()


def entries(board):
    return open_board(board).task("rooms/depth").downloads


def test_it_holds_what_the_items_name_and_the_open_truth_and_no_more(board):
    (board / PUBLIC / "images/notes.txt").write_text("unnamed")
    [path] = archive(board, "--licence", "CC BY 4.0")
    assert names_in(path) == ["depth/v1.npy", *INPUTS, "truth.jsonl"]
    [entry] = entries(board)
    assert entry.url == f"https://github.com/lab/board/releases/download/inputs/{path.name}"
    assert entry.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (entry.size, entry.licence) == (path.stat().st_size, "CC BY 4.0")


def test_a_prior_that_no_track_gives_stays_out(board):
    edit(board / "benchmarks/rooms/benchmark.yml", "prior: true", "prior: false")
    assert not [name for name in names_in(*archive(board)) if "prior" in name]


def test_dates_modes_and_places_change_no_byte(board, tmp_path):
    archive(board)
    before = snapshot(board)
    moved = shutil.copytree(board / PUBLIC, tmp_path / "moved")
    for name in INPUTS:
        os.utime(moved / name, (1e9, 1e9))
        (moved / name).chmod(0o700)
    archive(board, "--inputs", moved)
    assert snapshot(board) == before


@pytest.mark.parametrize("part_bytes", [archiving.PART_BYTES, 2500])
def test_a_researcher_gets_the_authors_files(board, server, tmp_path, monkeypatch, part_bytes):
    monkeypatch.setattr(archiving, "PART_BYTES", part_bytes)
    paths = archive(board, "--url", f"{server.url}/files/")
    assert (len(paths) > 1) == (part_bytes == 2500)
    assert all(path.stat().st_size <= part_bytes for path in paths)
    server.files = {f"/files/{path.name}": path.read_bytes() for path in paths}
    git(under_git(board), "clone", "-q", ".", str(clone := tmp_path / "clone"))
    assert not (clone / PUBLIC / "images").exists() and (clone / PUBLIC / "depth/v1.npy").exists()
    run("download", "rooms/depth", board=board)
    assert server.requests == []
    run("download", "rooms/depth", board=clone)
    assert snapshot(clone / PUBLIC) == snapshot(board / PUBLIC)
    assert git(clone, "status", "--porcelain") == ""


def link(board, name, target):
    (board / PUBLIC / name).unlink()
    (board / PUBLIC / name).symlink_to(target)


def rename(board, name):
    edit(board / PUBLIC / "items.jsonl", "images/h1.png", name)


def copy(board, source, name):
    shutil.copy(source, board / PUBLIC / name)


def as_millimetres(board, name):
    save_millimetres(board / PUBLIC / name, np.load(board / PRIVATE / "depth/h1.npy"))


def leak_a_line(board):
    with (board / PUBLIC / "truth.jsonl").open("a") as file:
        file.write('{"id": "h1", "depth": "depth/v1.npy"}\n')


LEAKS = {
    "private folder": lambda b: link(b, "images/h1.png", b / PRIVATE / "depth/h1.npy"),
    "leads out": lambda b: link(b, "images/h1.png", b / "board.yml"),
    "not a plain path": lambda b: rename(b, f"../../../{PRIVATE}/depth/h1.npy"),
    "plain path inside": lambda b: rename(b, str(b / PUBLIC / "images/h2.png")),
    "holds answers": lambda b: rename(b, "truth.jsonl"),
    "answer-sheet.jpg, which": lambda b: copy(b, b / PRIVATE / "answer-sheet.jpg", INPUTS[0]),
    "h2.npy, which is hidden": lambda b: copy(b, b / PRIVATE / "depth/h2.npy", "priors/v1.png"),
    "h1.npy, which is hidden": lambda b: copy(b, b / PRIVATE / "depth/h1.npy", "depth/v1.npy"),
    "keys": lambda b: copy(b, next((b / ".private/keys").iterdir()), INPUTS[0]),
    "priors/h1.png: holds most of the hidden depth": lambda b: as_millimetres(b, "priors/h1.png"),
    "images/h1.png: holds most of the hidden depth": lambda b: as_millimetres(b, "images/h1.png"),
    "no open split has": leak_a_line,
    "the truth of rooms/depth is not here": lambda b: shutil.rmtree(b / PRIVATE),
    "Pass --inputs DIR": lambda b: rename(b, "images/gone.png"),
}


@pytest.mark.parametrize("message", LEAKS)
def test_nothing_hidden_is_archived(board, message):
    LEAKS[message](board)
    before = snapshot(board)
    assert message in run("archive", "rooms/depth", board=board, expect=1).err
    assert snapshot(board) == before


def test_a_noisy_sensor_is_a_fair_prior(board):
    depth = np.load(board / PRIVATE / "depth/h1.npy")
    noise = np.random.default_rng(1).normal(1, 0.01, depth.shape)
    save_millimetres(board / PUBLIC / "priors/h1.png", depth * noise)
    assert "priors/h1.png" in names_in(*archive(board))


PAGE = "https://example.org/page#top"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "listed",
    [
        "# one\n",
        "inputs:  # one\n",
        "Inputs: []  # one\n",
        f"inputs: [  # one\n  {{url: '{PAGE}'}}]\n",
        f"inputs:\n- url: {PAGE}  # one\n",
        f"inputs:\n    # one\n    - url: {PAGE}\n      description: >-\n        Its page.\n\n",
    ],
)
def test_comments_and_other_entries_stay(board, listed, line_end):
    path = board / "benchmarks/rooms/benchmark.yml"
    text = f"# Räume\n{listed}# two\n{path.read_text()}# three"
    path.write_bytes(text.replace("\n", line_end).encode())
    archive(board, "--url", "https://example.org/a", "--licence", "CC0: #1")
    path.write_bytes(path.read_bytes().replace(b"archived: true", b"archived: true  # four"))
    (board / PUBLIC / INPUTS[0]).write_bytes(b"another image")
    [newer] = archive(board)
    urls = [PAGE] * (PAGE in listed) + [f"https://example.org/a/{newer.name}"]
    assert [entry.url for entry in entries(board)] == urls
    assert entries(board)[-1].licence == "CC0: #1"
    edited = path.read_bytes().decode()
    assert all(edited.count(f"# {word}") == 1 for word in ("Räume", "one", "two", "three", "four"))
    assert edited.count("\n") == edited.count(line_end)


def test_a_board_away_from_github_must_name_an_address(board):
    edit(board / "board.yml", "repository: lab/board", "")
    assert "Pass --url" in run("archive", "rooms/depth", board=board, expect=1).err
    archive(board, "--url", address := "https://example.org/files/rooms.zip?download=1")
    assert [entry.url for entry in entries(board)] == [address]


def test_the_benchmarks_page_links_to_it(board):
    archive(board)
    run("build", board=board)
    page = (board / "site/benchmarks/rooms/index.html").read_text()
    assert f'href="{entries(board)[0].url}"' in page and "download rooms/depth" in page
