"""Until `finalize`, no public byte depends on the final part's truth, but a keyed fingerprint."""

import json
import re
import shutil

import numpy as np
import pytest

from spatialboard.kinds.registry import BUILT_IN
from tests.boards import add_task, new_board, snapshot
from tests.challenges.contest import CUP, IDS, drawn, enter, finalize
from tests.commands import run
from tests.golden_scores import CASES, stored_field
from tests.run.lab import edit, truth_file

TASK, COUNT = "b/t", 48


def drawn_case(kind, seed):
    """The kind's first golden case, drawn often enough for so many items."""
    random, items, truth, outputs = np.random.RandomState(seed), [], [], []
    while len(items) < COUNT:
        _, spec, *lists, options = next(CASES[kind](random))
        for item, line, output in zip(*lists, strict=False):
            items.append(item | {"id": str(len(items)), "scene": f"s{len(items)}"})
            truth.append(line | {"level": "ab"[len(items) % 2]})
            outputs.append(output)
    return spec, items[:COUNT], truth[:COUNT], outputs[:COUNT], options


def write_truth(board, lines, maps):
    folder = truth_file(board, TASK).parent
    (folder / maps).mkdir(parents=True)
    return [
        {"id": str(n)} | {k: stored_field(v, folder / maps, f"{maps}/") for k, v in line.items()}
        for n, line in enumerate(lines)
    ]


def spoiled(line, random):
    """Another truth, at times one that a scorer would refuse or find empty."""
    line = line | {"level": str(random.choice(["a", "b", "secret", "c"]))}
    for name, value in line.items():
        if name in ("depth", "depths"):
            scaled = [each * random.choice([-1, 0.3, 1, 1000]) for each in np.array(value, ndmin=3)]
            line[name] = scaled if name == "depths" else scaled[0]
    dropped = {"human", "sensor", "human_matches"} if random.random() < 0.5 else set()
    return {name: value for name, value in line.items() if name not in dropped}


def public(board, build):
    commands = [("score",), ("score", "--dry-run"), ("check",), ("table", TASK, "--by", "level")]
    said = [run(*words, board=board, expect=None) for words in commands + [("build",)] * build]
    files = {k: v for k, v in snapshot(board).items() if not k.startswith(".private")}
    assert all(done.code == 0 for done in said), said
    return [str(done).replace(str(board), "") for done in said], files


@pytest.mark.parametrize("kind", BUILT_IN)
def test_no_public_byte_follows_the_final_parts_truth(tmp_path, kind):
    board = new_board(tmp_path / "honest")
    spec, items, truth, _, _ = drawn_case(kind, 0)
    lines = write_truth(board, truth, "maps")
    add_task(board, TASK, items, lines, kind=kind, holdout=None, slices=["level"], **spec)
    for method in ("scored", "new"):
        *_, outputs, options = drawn_case(kind, 0 if method == "scored" else 1)
        (out := tmp_path / method).mkdir()
        for n, arrays in enumerate(outputs):
            if isinstance(arrays, str):
                (out / "answers.json").write_text(json.dumps(dict(enumerate(outputs))))
            else:
                np.savez(out / f"{n}.npz", **arrays)
        if method == "new":
            run("score", board=board)
            # Matches must start at the items' query points.
            out = tmp_path / "scored" if kind == "matching" else out
        run(
            "pack",
            out,
            "--task",
            TASK,
            "--method",
            method,
            "--owner",
            method,
            *options,
            board=board,
        )
    final = {int(scene[1:]) for scene in drawn(board, "final", "b")}
    assert len(final) == COUNT // 2

    def changed(name, positions, seed, cold):
        copy, random = (
            shutil.copytree(board, tmp_path / name / "board"),
            np.random.default_rng(seed),
        )
        others = write_truth(copy, [spoiled(t, random) for t in drawn_case(kind, seed)[2]], name)
        mixed = (others[n] if n in positions else lines[n] for n in range(COUNT))
        truth_file(copy, TASK).write_text("".join(json.dumps(line) + "\n" for line in mixed))
        if cold:
            shutil.rmtree(copy / ".private/cache")
            shutil.rmtree(copy / "results")
        return copy

    for seed, cold in ((2, False), (3, True)):
        said, files = public(changed(f"same{seed}", (), seed, cold), build=cold)
        other_said, other_files = public(changed(f"other{seed}", final, seed, cold), build=cold)
        assert other_said == said
        assert other_files.keys() == files.keys()
        [name] = [name for name in files if files[name] != other_files[name]]
        blanked = [re.sub(rb'"truth":"\w{32}"', b"", each[name]) for each in (files, other_files)]
        assert name == f"results/{TASK}/default.json" and blanked[0] == blanked[1]
        assert b'"new","scored"' in files[name]

    # The comparison can fail: the same change to the live part shows.
    control = changed("control", set(range(COUNT)) - final, 2, cold=False)
    assert run("score", board=control, expect=None) != run("score", board=board)


def test_an_older_final_truth_stops_finalize_and_not_score(board):
    enter(board, "m", IDS)
    run("score", board=board)
    older, name = truth_file(board, CUP).read_text(), drawn(board, "final")[0]
    edit(truth_file(board, CUP), f'"{name}", "answer": "A"', f'"{name}", "answer": "B"')
    quiet = run("score", board=board)
    truth_file(board, CUP).write_text(older)
    assert run("score", board=board) == quiet
    assert "older backup" in finalize(board, expect=1).err
