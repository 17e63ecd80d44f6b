"""The draw of live and final scenes."""

import json
import random
import shutil
from collections import Counter

import numpy as np
import pytest

from spatialboard.board.items import Item, json_lines
from spatialboard.forms.maps.predictions import Maps
from spatialboard.opening import open_board
from spatialboard_evaluator.parts import Draw, divide, unit_of
from tests.boards import add_task, new_board, snapshot, submit
from tests.challenges.contest import (
    CUP,
    IDS,
    column,
    contest,
    define,
    drawn,
    enter,
    final_column,
    finalize,
    set_questions,
)
from tests.commands import run, table
from tests.run.lab import edit, flat_frame, ledger, states, stored, truth_file


def test_half_is_live_by_default_and_only_that_half_is_scored(board):
    run("score", board=board)
    live, final = drawn(board, "live"), drawn(board, "final")
    assert (len(live), sorted(live + final)) == (20, IDS)
    enter(board, "m", live[:5] + final)
    run("score", board=board)
    assert column(board) == {"m": 25}
    assert "test, live part" in run("table", CUP, board=board).out


@pytest.mark.parametrize(
    ("fields", "n"),
    [
        ({"labels_published": True}, 40),
        ({"holdout": 0}, 40),
        ({"holdout": 0.3}, 28),
        ({"holdout": 0.05}, 30),
    ],
)
def test_the_share_that_is_held_out(board, fields, n):
    define(board, **fields)
    run("score", board=board)
    assert {cell[8] for cell in stored(board, CUP)["cells"]} == {n}


def test_a_split_of_nineteen_is_held_out_whole_until_it_has_twenty(board):
    set_questions(board, IDS[:19])
    enter(board, "m", IDS[:19])
    assert "It has 19, and needs 1 more" in run("score", board=board).out
    assert stored(board, CUP)["cells"] == []
    assert "Held out whole" in run("table", CUP, board=board).out
    grown = shutil.copytree(board, board.parent / "grown")
    set_questions(grown, IDS[:20])
    run("score", board=grown)
    assert len(drawn(grown, "live")) == len(drawn(grown, "final")) == 10

    finalize(board)
    assert final_column(board) == {"m": 100}
    # Those nineteen have now had a public score as the final part.
    set_questions(board, IDS[:30])
    run("score", board=board)
    assert set(drawn(board, "final")) >= set(IDS[:19])
    assert len(drawn(board, "live")) >= 10


def test_an_author_may_choose_and_the_rest_is_drawn(board):
    for name, part in (("q00", "live"), ("q01", "Final"), ("q02", "final")):
        edit(truth_file(board, CUP), f'"{name}"', f'"{name}", "part": "{part}"')
    run("score", board=board)
    assert "q00" in drawn(board, "live")
    assert {"q01", "q02"} <= set(drawn(board, "final"))
    edit(truth_file(board, CUP), '"live"', '"final"')
    assert "A scene never moves" in run("score", board=board, expect=1).err
    edit(truth_file(board, CUP), '"final"', '"private"')
    assert "other than live or final" in run("score", board=board, expect=1).err


def test_a_chosen_final_part_is_not_scored_because_holdout_is_zero(board):
    set_questions(board, IDS, part="final")
    define(board, holdout=0)
    assert "Take one of the two out" in run("score", board=board, expect=1).err
    assert not (board / "results").exists()


@pytest.mark.parametrize("twin", ["flipped/0007", "0007_flipped", "Flipped-0007", "0007.flipped"])
def test_a_flipped_twin_is_drawn_with_its_item(twin):
    for plain in ("0007", "regular/0007"):
        assert unit_of(Item(id=twin, split="flipped")) == unit_of(Item(id=plain, split="regular"))
    assert unit_of(Item(id=twin, split="flipped")) != unit_of(Item(id="0008", split="regular"))


@pytest.mark.parametrize("seed", range(25))
def test_any_benchmark_is_divided_soundly_as_it_grows(tmp_path, seed):
    """Three tasks of two splits share scenes at random, and gain more three times."""
    chance, root = random.Random(seed), new_board(tmp_path)
    splits = {(task, split): set() for task in "abc" for split in ("x", "y")}
    draw, was_live = Draw(secret=str(seed)), {}
    for _ in range(3):
        for scenes in splits.values():
            start = chance.randrange(150)
            scenes |= set(range(start, start + chance.choice([1, 5, 12, 20, 21, 45])))
        for task in "abc":
            items = [
                {"id": f"{split}{n}", "split": split, "scene": f"s{n}", "options": ["A", "B"]}
                for split in ("x", "y")
                for n in sorted(splits[task, split])
            ]
            add_task(root, f"b/{task}", items, [], kind="choice", holdout=None)
        benchmark = open_board(root).benchmarks["b"]
        parts = divide(benchmark, draw, {})
        assert list(parts.draw.units.items())[: len(draw.units)] == list(draw.units.items())
        assert divide(benchmark, parts.draw, {}).draw == parts.draw
        for (task, split), scenes in splits.items():
            counts = Counter(parts.draw.units.get(f"scene s{n}") for n in scenes)
            if (f"b/{task}", split) in parts.held:
                assert not was_live.get((task, split))
                fresh = [f"scene s{n}" for n in scenes if f"scene s{n}" not in draw.units]
                assert "live" not in map(parts.draw.units.get, fresh)
            else:
                assert min(counts["live"], counts["final"]) >= 10 and not counts[None]
                was_live[task, split] = True
        draw = parts.draw


def test_two_machines_with_the_key_draw_alike_and_another_key_does_not(board, tmp_path):
    twin, stranger = shutil.copytree(board, tmp_path / "twin"), contest(tmp_path / "stranger")
    for each in (board, twin, stranger):
        run("score", board=each)
    assert drawn(board, "live") == drawn(twin, "live") != drawn(stranger, "live")


def test_deleting_the_first_key_moves_no_scene_and_does_not_seem_to(board):
    enter(board, "old", IDS)
    run("score", board=board)
    live = drawn(board, "live")
    run("rotate-key", board=board)
    enter(board, "new", live[:5])
    run("score", board=board)
    edit(board / "board.pub", (board / "board.pub").read_text().splitlines()[-1], "")
    assert "a key was taken out" in run("score", board=board).out
    assert ledger(board, CUP)["changes"][-1]["causes"] == ["key", "bundles"]
    assert (drawn(board, "live"), column(board)) == (live, {"new": 25})


def test_a_lost_draw_is_not_silently_made_again(board):
    run("score", board=board)
    set_questions(board, IDS + [f"more{n}" for n in range(60)])
    run("score", board=board)
    before = snapshot(board / "results")
    (board / ".private/truth/cup/parts.json").unlink()
    assert "is not the draw" in run("score", board=board, expect=1).err
    assert snapshot(board / "results") == before


@pytest.mark.parametrize("count", [19, 40])
def test_naming_the_scenes_afterwards_does_not_silently_draw_again(board, count):
    path = set_questions(board, IDS[:count]).items_file
    enter(board, "m", IDS[:30])
    run("score", board=board)
    items = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text(json_lines(item | {"lighting": "day"} for item in items))
    run("score", board=board)
    before = snapshot(board / "results")
    path.write_text(json_lines(item | {"scene": f"room-{item['id']}"} for item in items))
    # A split that is held out whole has had no tries.
    if count == 40:
        assert "changes which items are live" in run("score", board=board, expect=1).err
        assert snapshot(board / "results") == before
        run("score", "--accept-truth", CUP, board=board)
    run("score", board=board)


def test_a_board_that_was_scored_whole_keeps_its_old_figures_and_says_so(board):
    define(board, holdout=0)
    # No half of the items has this score, so it moves whatever the draw.
    enter(board, "m", IDS[:31])
    run("score", board=board)
    define(board, holdout=None)
    assert "the scenes in the live part changed" in run("score", board=board).out
    [change] = ledger(board, CUP)["changes"]
    assert "parts" in change["causes"] and "truth" not in change["causes"]
    finalize(board)
    [track] = json.loads((board / "results/cup/round-1.final.json").read_text())["tracks"]
    assert track["whole_tries"] == 1
    assert column(board)["m"] + final_column(board)["m"] == 2 * 77.5


def test_a_cited_figure_is_not_ranked_against_half_of_its_items(board):
    (board / "benchmarks/cup/reported.csv").write_text(
        "task,split,method,metric,value,n,same_items,source\n"
        "quiz,test,Paper,accuracy,90.0,40,yes,https://example.org/paper\n"
    )
    enter(board, "m", IDS[:8])
    run("score", board=board)
    assert column(board, "rank") == {"m": 1}


def test_an_open_split_is_scored_whole_beside_the_live_part(tmp_path):
    root, ids = new_board(tmp_path), [f"v{n}" for n in range(4)]
    items = [
        {"id": name, "split": "val" if name in ids else "test", "options": ["A", "B"]}
        for name in ids + IDS
    ]
    lines = [{"id": item["id"], "answer": "A"} for item in items]
    task = add_task(root, CUP, items, lines[4:], kind="choice", holdout=None, open_splits=["val"])
    (task.folder / "truth.jsonl").write_text(json_lines(lines[:4]))
    run("score", board=root)
    enter(root, "m", ids[:3] + drawn(root, "live")[:5] + drawn(root, "final")[:2])
    finalize(root)
    found = {
        key[0]: (c["value"], c["n"])
        for key, c in table(root, CUP).items()
        if key[2:] == ("m", "accuracy")
    }
    assert found == {"val": (75, 4), "test": (25, 20)}
    assert {key[0] for key in table(root, CUP, "--final", "round-1")} == {"test"}
    assert final_column(root) == {"m": 10}
    edit(task.folder / "truth.jsonl", '"A"', '"B"')
    assert "val, m: accuracy 75.00 → 50.00" in run("score", board=root).out


def test_damage_to_a_final_frame_is_found_at_once(tmp_path):
    root, names = new_board(tmp_path), [f"{n:02}" for n in range(20)]
    items = [{"id": name, "split": "test", "width": 8, "height": 6} for name in names]
    lines = [{"id": n, "depth": "wall.npy", "part": "live" if n < "10" else "final"} for n in names]
    task = add_task(root, "cup/depth", items, lines, kind="dense", holdout=None)
    np.save(truth_file(root, task.id).with_name("wall.npy"), flat_frame(2).values)
    path = submit(root, task, "m", Maps("depth", lambda _: flat_frame(3)))
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    run("score", board=root)
    assert states(root, task.id) == {"m": "does-not-open"}
