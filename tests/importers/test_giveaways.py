"""Nothing that a sheet makes public may tell its answers."""

import random
from pathlib import Path

import pytest

from spatialboard.board.items import json_lines
from tests.commands import run
from tests.importers.test_table import SHEETS, imported

CASES = Path(__file__).with_name("sheets")
TEXTS = {"A": "left", "B": "right"}
ANSWERS = "ABBABAABBBAA"


def sheet(cells, answers=ANSWERS):
    rows = [
        {"id": f"q{n}", "option_a": "left", "option_b": "right", "answer": a} | cells(n, a)
        for n, a in enumerate(answers)
    ]
    return "\n".join(",".join(line) for line in [rows[0], *(row.values() for row in rows)])


@pytest.mark.parametrize("column", ["Option correct", "option_gt", "Option A is right"])
def test_only_a_letter_or_number_makes_a_column_an_option(board, column):
    text = (CASES / "option-correct.csv").read_text().replace("Option correct", column)
    items, truth = imported(board, "b/t", text)
    assert all(item == {"id": item["id"], "split": "test", "options": TEXTS} for item in items)
    assert truth[1] == {"id": "q1", "answer": "B", column.lower().replace(" ", "_"): "B"}
    run("check", board=board)


@pytest.mark.parametrize("column", ["Option (C)", "OptionC", "option C:", "Option.C"])
def test_signs_around_its_letter_do_not_lose_an_option(board, column):
    items, truth = imported(board, "b/t", sheet(lambda n, a: {column: "up"}))
    assert items[0]["options"] == TEXTS | {"C": "up"} and truth[0].keys() == {"id", "answer"}
    twice = sheet(lambda n, a: {column: "up", "option_c": "down"})
    assert "two columns for option C" in imported(board, "b/t", twice, "--replace", expect=1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (lambda n, a: {"option_x": a}, "'option_x' points to another option"),
        (lambda n, a: {"option_c": TEXTS[a]}, "'option_c' points to another option"),
        (lambda n, a: {f"option_{a.lower()}": f"{TEXTS[a]}*"}, "the one with '*'"),
        (lambda n, a: {f"option_{a.lower()}": f"{TEXTS[a]} ok"}, "the one with 'ok'"),
        (lambda n, a: {"image": f"{TEXTS[a]}/{n}.jpg"}, "that `images` names"),
        (lambda n, a: {"id": f"q{n}_{a}"}, "that `id` names"),
        (lambda n, a: {"question": f"Left or right? Answer: {a}"}, "last one that `question`"),
        (
            lambda n, a: {"option_a": f"{n} m", "option_b": f"{n + 1} m", "answer": "A"},
            "listed in place 1",
        ),
    ],
)
def test_a_cell_that_tells_the_answer_is_refused(board, cells, message):
    assert message in imported(board, "b/t", sheet(cells), expect=1)
    assert not (board / "benchmarks/b/t").exists()


@pytest.mark.parametrize("seed", range(5))
def test_cells_that_name_options_at_random_are_no_leak(board, seed):
    rng = random.Random(seed)

    def cells(n, a):
        one, other = rng.sample(["left", "right", "A", "B"], 2)
        return {"option_a": one, "option_b": other, "question": f"Is a mug {one} or {other}?"}

    imported(board, "b/t", sheet(cells, rng.choices("AB", k=30)))


def test_a_name_that_holds_the_distance_is_refused(board):
    text = SHEETS["pumpire/image"].replace(",glass,", ",glass_30cm,")
    assert "line 4: `scene` is public" in imported(board, "pumpire/image", text, expect=1)


def test_a_version_that_equals_one_distance_is_no_leak(board):
    imported(board, "pumpire/image", SHEETS["pumpire/image"].replace("/rgb/", "/v0.5/"))


@pytest.mark.parametrize(
    ("options", "spoiled"),
    [
        (lambda a: TEXTS | {"CORRECT": a}, "CORRECT"),
        (lambda a: TEXTS | {"KEY": "a"}, "KEY"),
        (lambda a: TEXTS | {"WHY": f"it is on the {TEXTS[a]}"}, "WHY"),
        (lambda a: TEXTS | {f"{a}_OK": "x"}, "A_OK"),
        (lambda a: {"LEFT": "west", "RIGHT": "east", "TRUE": TEXTS[a]}, "TRUE"),
        (lambda a: TEXTS | {"NONE": "neither"}, None),
        (lambda a: TEXTS | {"C": "-", "D": "-"}, None),
        (lambda a: TEXTS | {"C": "-" if a == "A" else "up", "D": "-", "E": "-"}, None),
        (lambda a: {label: f"{a} {label}" for label in ("I", "II", "III", "IV", "V")}, None),
        (lambda a: {"1": "2" if a == "A" else "3", "2": "4", "3": "5"}, None),
    ],
)
def test_check_notices_items_that_were_imported_with_their_answers(board, options, spoiled):
    (board / "benchmarks/b/t").mkdir()
    items = ({"id": n, "split": "test", "options": options(a)} for n, a in enumerate(ANSWERS))
    (board / "benchmarks/b/t/items.jsonl").write_text(json_lines(items))
    said = run("check", board=board, expect=1 if spoiled else 0).err
    assert (f"its option {spoiled!r}" in said) == bool(spoiled)
