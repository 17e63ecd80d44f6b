"""Truth and predictions reach nothing public, and a bundle opens only as it was sealed."""

import json
import shutil
import struct

import pytest

from spatialboard.bundles.envelope import read_envelope
from spatialboard.forms.maps.predictions import Maps
from spatialboard_evaluator.run import track_results, truth_digest
from spatialboard_evaluator.scorers.distance import DistanceScorer
from tests.boards import snapshot, submit
from tests.commands import run
from tests.run.lab import (
    CAMERA,
    SCENES,
    TAPE,
    answer,
    edit,
    flat_frame,
    measure,
    room,
    scores,
    states,
    truth_file,
)

DISTANCE, DEPTH = 0.7391846, 3.1872654
NOTE, REPLY = "walrus-in-the-truth", "ocelot-in-a-reply"
MARKS = [
    *(text.encode() for text in (NOTE, REPLY, "0.73918", "3.18726")),
    *(struct.pack(form, value) for form in ("<f", "<d") for value in (DISTANCE, DEPTH)),
]


@pytest.fixture
def marked(board):
    edit(truth_file(board, TAPE), '"distance": 0.4', f'"distance": {DISTANCE}, "note": "{NOTE}"')
    answer(board, "talker", 15, wrong=REPLY)
    measure(board, "ruler", [DEPTH] + [2.5] * (SCENES - 1))
    return board


def leaks(board, *runs):
    public = {"output": "".join(done.out + done.err for done in runs).encode()}
    for folder in ("submissions", "results", "benchmarks", "site"):
        public |= {f"{folder}/{name}": data for name, data in snapshot(board / folder).items()}
    # A library of megabytes has any four bytes somewhere, and is the same on every board.
    public = {name: data for name, data in public.items() if not name.endswith((".js", ".map"))}
    return [(name, mark) for name, data in public.items() for mark in MARKS if mark in data]


def test_marked_values_appear_nowhere_public(marked):
    runs = [run(*command, board=marked) for command in (["score", "--dry-run"], ["score"])]
    edit(truth_file(marked, TAPE), '"distance": 0.4', '"distance": 0.5')
    runs += [run(command, board=marked) for command in ("score", "check", "build")]
    assert scores(marked) == {"talker": 75}
    assert any(b"ruler" in page for page in snapshot(marked / "site").values())
    assert leaks(marked, *runs) == []
    # The search does find them where they are.
    shutil.copy(truth_file(marked, TAPE), marked / "results")
    assert len(leaks(marked)) == 2


@pytest.mark.parametrize(
    ("owner", "name", "code"),
    [
        (DistanceScorer, "score", 0),
        (DistanceScorer, "__init__", 1),
        (DistanceScorer, "references", 1),
        (track_results, "assess", 1),
        (track_results, "publish", 1),
        (truth_digest, "read_truth", 1),
    ],
)
def test_an_exception_that_quotes_them_is_not_shown(marked, monkeypatch, owner, name, code):
    def indiscreet(*_):
        raise ValueError(f"{DISTANCE} {DEPTH} {NOTE} {REPLY}")

    monkeypatch.setattr(owner, name, indiscreet)
    done = run("score", board=marked, expect=code)
    assert "ValueError in tests.run.test_secrecy, line" in done.err
    assert leaks(marked, done) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{DISTANCE}", f"-{DISTANCE}"),
        (f"{DISTANCE}", f'"{DISTANCE} {NOTE}"'),
        (f"{DISTANCE}", f"{DISTANCE} {NOTE}"),
        (json.dumps(CAMERA), f"[{DISTANCE}]"),
    ],
)
def test_faulty_truth_is_named_but_not_quoted(marked, old, new):
    edit(truth_file(marked, TAPE), old, new)
    done = run("score", board=marked, expect=1)
    assert "truth.jsonl, line 1" in done.err
    assert leaks(marked, done) == []


def test_a_copied_bundle_is_refused_even_with_its_header_rewritten(board):
    original = answer(board, "best", 20, owner="ada")
    data = original.read_bytes()
    copies = {
        "copy": ("ada", data),
        "fake": ("ada", data.replace(b'"best"', b'"fake"')),
        "loot": ("eve", data.replace(b'"best"', b'"loot"').replace(b'"ada"', b'"eve"')),
    }
    for method, (owner, content) in copies.items():
        answer(board, method, 0, owner=owner).write_bytes(content)
    run("score", board=board)
    refused = {"copy": "wrong-place", "fake": "does-not-open", "loot": "does-not-open"}
    assert states(board) == {"best": "scored"} | refused

    edit(original.with_name("submission.yml"), "ada", "eve")
    run("score", board=board)
    assert states(board)["best"] == "wrong-place"
    original.write_bytes(data.replace(b'"ada"', b'"eve"'))
    run("score", board=board)
    assert states(board)["best"] == "does-not-open"
    assert scores(board) == {}


def test_a_cut_or_reordered_bundle_is_refused(board):
    task, _ = room(board)
    maps = Maps("depth", lambda n: flat_frame(1 + n))
    harms = {
        "whole": lambda head, a, b, c: head + a + b + c,
        "swapped": lambda head, a, b, c: head + b + a + c,
        "repeated": lambda head, a, b, c: head + a + a + c,
        "cut": lambda head, a, b, c: head + a + b + c[:-1],
        "short": lambda head, a, b, c: head + a + b,
        "recounted": lambda head, a, b, c: head.replace(b'"chunks":3', b'"chunks":2') + a + b,
    }
    for method, harm in harms.items():
        path = submit(board, task, method, maps)
        data, spans = path.read_bytes(), read_envelope(path).spans
        chunks = [data[start - 4 : start + length] for start, length in spans]
        path.write_bytes(harm(data[: spans[0][0] - 4], *chunks))
    run("score", board=board)
    assert states(board, task.id) == {
        "whole": "scored",
        **dict.fromkeys(["swapped", "repeated"], "does-not-open"),
        **dict.fromkeys(["cut", "short", "recounted"], "unreadable"),
    }
