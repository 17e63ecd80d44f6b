"""Sheets that were once imported wrongly, without a word."""

import json
import shutil
from collections import Counter
from unicodedata import normalize

import numpy as np
import pytest

from spatialboard.opening import open_board
from tests.boards import add_task, new_board
from tests.commands import cells, run, table
from tests.importers.test_giveaways import CASES, sheet
from tests.importers.test_table import imported
from tests.run.lab import edit

CENTIMETRES = (CASES / "centimetres.csv").read_text()


def test_merged_scenes(board):
    run("import", "table", CASES / "merged-scenes.xlsx", "--task", "b/t", board=board)
    assert list(Counter(i.scene for i in open_board(board).task("b/t").items).values()) == [6, 6]


def test_the_sensor_shows_up_centimetres(board):
    assert "distance is 101 times what" in imported(board, "pumpire/image", CENTIMETRES, expect=1)
    metres = CENTIMETRES.replace(",380,4", ",380,0.4").replace(",380,5", ",380,0.5")
    assert imported(board, "pumpire/image", metres)[1][0]["distance"] == 0.45
    one_slip = metres.replace("0.46", "46")
    assert "in s1, distance is 92 times" in imported(board, "pumpire/image", one_slip, expect=1)
    sensor = metres.replace("1.0,1.0", "99,99")
    assert "another unit" in imported(board, "pumpire/image", sensor, expect=1)


def test_a_misspelt_slice_stops_wherever_it_can_be_known(board):
    definition, meant = board / "benchmarks/b/benchmark.yml", "Did you mean 'lighting'?"
    lit = sheet(lambda n, a: {"lighting": "day"})
    edit(definition, "[test]", "[test], slices: [lihgting, weather]")
    definition.write_text(definition.read_text() + "\nholdout: 0\n")
    assert meant in imported(board, "b/t", lit, expect=1)
    edit(definition, "lihgting", "lighting")
    imported(board, "b/t", lit)
    run("score", board=board)
    assert "warning: " in (said := run("check", board=board).err) and "'weather'" in said
    edit(definition, "lighting", "lihgting")
    assert meant in run("score", board=board, expect=1).err
    assert meant in run("check", board=board, expect=1).err
    shutil.rmtree(board / ".private")
    assert meant in run("check", board=board, expect=1).err
    edit(definition, "lihgting", "lighting, new_and_hidden, n_options")
    run("check", board=board)


@pytest.mark.parametrize(("ours", "theirs"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_id_matches_itself_in_either_form_of_unicode(tmp_path, ours, theirs):
    # Composing "é" moves it behind "f", so a bundle would be misread if ids were rewritten.
    names = [f"{start}{n}" for start in ("é", "f", "a/é") for n in range(4)]
    items = [{"id": normalize(ours, n), "split": "s", "options": ["A", "B"]} for n in names]
    truth = [{"id": normalize(theirs, n), "answer": "AB"[n[0] == "f"]} for n in names]
    root = new_board(tmp_path / "board")
    task = add_task(root, "b/t", items, truth, kind="choice")
    assert [item.id for item in task.items] == [item["id"] for item in items]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, truth)))
    run("pack", tmp_path / "a.jsonl", "--task", "b/t", "--method", "m", "--owner", "o", board=root)
    run("score", board=root)
    assert table(root, "b/t")["s", "", "m", "accuracy"]["value"] == 100


@pytest.mark.parametrize(("file", "shape"), [("é.npy", (2, 6, 8)), ("é{}.npy", (6, 8))])
def test_a_file_named_on_macos_finds_its_items(tmp_path, file, shape):
    frame = {"split": "s", "width": 8, "height": 6, "points": [[1, 1], [5, 1]]}
    items = [frame | {"id": f"é{n}", "scene": "é", "frame": n} for n in range(2)]
    truth = [{"id": i["id"], "distance": 0.8, "intrinsics": [10, 10, 3, 2]} for i in items]
    root = new_board(tmp_path / "board")
    add_task(root, "b/t", items, truth, kind="distance", tracks={"a": {"intrinsics": "given"}})
    (tmp_path / "maps").mkdir()
    for n in range(2):
        np.save(tmp_path / "maps" / normalize("NFD", file.format(n)), np.full(shape, 2.0))
    words = ("--task", "b/t", "--quantity", "depth", "--format", "csv")
    found = cells(run("evaluate", tmp_path / "maps", *words, board=root).out)
    assert found["s", "", "yours", "re"]["value"] == 0


def test_one_id_in_both_forms_is_a_repeat(board):
    twice = sheet(lambda n, a: {"id": normalize(["NFC", "NFD"][n], "é")}, "AB")
    assert "is repeated" in imported(board, "b/t", twice, expect=1)


def test_a_scene_in_both_forms_is_one_scene(board):
    both = sheet(lambda n, a: {"scene": normalize(["NFC", "NFD"][n], "café")}, "AB")
    assert {item["scene"] for item in imported(board, "b/t", both)[0]} == {"café"}


def test_merged_scenes_that_were_saved_as_csv_are_refused(board):
    merged = sheet(lambda n, a: {"scene": "" if n % 6 else f"room{n}"})
    assert "line 3: scene is empty" in imported(board, "b/t", merged, expect=1)
