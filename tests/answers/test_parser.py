"""The two files of replies beside this one, and the cases below, are model-labelled."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from spatialboard import limits
from spatialboard.forms.answers import clauses, vocabulary
from spatialboard.forms.answers.parser import (
    ANSWER_FORMAT,
    AnswerSettings,
    QuestionItem,
    explain,
    parser_for,
)
from spatialboard.kinds.depth_order import DepthOrderItem, DepthOrderSettings

CASES = [
    json.loads(line)
    for name in ("replies.jsonl", "replies-misread.jsonl")
    for line in (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
]
LETTERS = list("ABCDEFGHIJ")
POSE = {"A": "move left, and rotate to your right", "B": "move right, and rotate to your left"}
CLEVR = ["yes", "no", *"01234", "cube", "sphere", "gray", "red", "metal", "left", "right"]
FARTHER = "Which marker is farther from the camera?"


def parse(options, *samples, question=None, **spec):
    item = QuestionItem(id="x", split="test", options=options, question=question)
    return parser_for(item, AnswerSettings(kind="choice", splits=["test"], **spec))(samples)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["reply"][:40])
def test_the_published_traps(case):
    given = parse(case["options"], case["reply"], question=case.get("question"))
    assert given == case["answer"] or (given is None and case.get("or_none"))


def test_the_rates_on_blink(shared):
    """The references are the release's own, and are partly model-labelled."""
    total, lost, other, unreferenced = Counter(), Counter(), 0, 0
    for line in (shared / "data/blink/replies.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        given = parse(row["options"], row["reply"], question=row["question"])
        if row["reference"] is None:
            unreferenced += given is not None
            continue
        total[row["model"]] += 1
        lost[row["model"]] += given is None
        other += given not in (None, row["reference"])
    assert total.total() == 5429
    assert lost.total() <= 0.005 * total.total()
    assert all(lost[model] <= 0.02 * total[model] for model in total)
    assert other <= 0.001 * total.total()
    # Two replies without a reference do give an answer. The others decline.
    assert unreferenced <= 2


LETTER_REPLIES = {
    "**Answer:** B": "B",
    "**Final Answer**: (c)": "C",
    "### Final Answer\n\nD": "D",
    "Final answer:\n\n**Object E**": "E",
    "ANSWER = f": "F",
    "Answer - G": "G",
    "Answer:A": "A",
    "Answer: I": "I",
    "answer: a": "A",
    "The answer is a.": "A",
    "The answer is A because B is fixed.": "A",
    "Answer: A because B is fixed.": "A",
    "The answer is: I.": "I",
    "The answer is I think B": "B",
    "The correct option is (H), not A.": "H",
    "The answer is B, and C is where it should be.": "B",
    "The answer is B. This answer is based on the shadow of C.": "B",
    "The answer is B. The answer is not A.": "B",
    "Answer: A\nOn reflection the answer is not A.": None,
    "Answer: A\nFinal answer: Z": None,
    "Answer: A\nFinal answer: I cannot tell.": None,
    "If the answer is A, then B must be fixed.": None,
    "Final answer: the object that moved is C.\nD and E are fixed.": "C",
    "Answer: A chair has moved.": None,
    "The answer is a chair.": None,
    "Answer: B or C": None,
    "Answer: B, C": None,
    "Answer: B/C": None,
    "Answer: B and C": None,
    "The answer is either B or C.": None,
    "The answer is B or maybe C": None,
    "The answer is not B.": None,
    "Answer: None of the above, though B is odd.": None,
    "A and C are fixed, so B is the correct answer.": "B",
    "A looks fine. I would choose D.": "D",
    "The final answer is $\\boxed{\\text{C}}$.": "C",
    "\\boxed{\\textbf{(D)}}": "D",
    "\\boxed{A} no: \\boxed{E}": "E",
    "\\boxed{B": None,
    '```json\n{"reason": "A is fixed", "answer": "c"}\n```': "C",
    "{'final_answer': 'D'}": "D",
    '{"answer": ["B", "C"]}': None,
    '{"answer": null, "note": "maybe B"}': None,
    "<answer>\n A \n</answer> B is fixed": "A",
    "<answer>The answer is B</answer>": "B",
    "<|begin_of_box|>C<|end_of_box|>": "C",
    "Perhaps the answer is A.</think>B": "B",
    "<think>A</think><think>Answer: C</think>D": "D",
    "B <think>or is it": None,
    "答案是B": "B",
    "Answer：Ｃ": "C",
    "B. The lamp A is fixed.": "B",
    "A. The lamp B is fixed.": "A",
    "B) the lamp, unlike C": "B",
    "[B]": "B",
    "\x1b[32mAnswer:\xa0B\x1b[0m": "B",
    "Option b": "B",
    "I": "I",
    "B\r\nA is fixed": "B",
    "A: fixed\nB: moved\nC: fixed": None,
    "A. chair\nB. table": None,
    "A lamp has moved.": None,
    "A lamp, labelled C, has moved.": "C",
    "A is the one that moved.": "A",
    "Object A moved.": "A",
    "Object I is inconsistent.": "I",
    "The object I would suspect is D.": "D",
    "I'm fairly sure about E.": "E",
    "Object C's shadow is missing.": "C",
    "In view B the object F floats.": "F",
    "The C-shaped sofa, e.g. in 3D.": None,
    "Object C is not consistent with the camera's motion.": "C",
    "It is not B.": None,
    "I don't think it is B.": None,
    "B is incorrect.": None,
    "N/A": None,
    "I'm sorry, I can't help with that.": None,
    "I cannot tell whether B moved.": None,
    "It is hard to say, but probably B.": "B",
    "BC": None,
    "Well, A chair moved.": None,
    "Objects A-J are visible.": None,
    "it is c": "C",
    '{"answer": "C", "reasoning": "one might think the answer is A"}': "C",
    "The answer is most likely to be C, since A is fixed.": "C",
    "The answer is the lamp, labeled C. A is fixed.": "C",
}


@pytest.mark.parametrize(("reply", "answer"), LETTER_REPLIES.items())
def test_letters(reply, answer):
    assert parse(LETTERS, reply) == answer


@pytest.mark.parametrize(
    ("options", "reply", "answer"),
    [
        (["1", "2"], "Marker 1 is closer.", None),
        (["1", "2"], "Answer: Marker 1 is closer", None),
        (["1", "2"], "Marker 1 is closer. Answer: 2", "2"),
        (["1", "2"], "2, because marker 1 is closer.", "2"),
        (["1", "2"], "2. Marker 1 is closer.", "2"),
        (["1", "2"], "Marker 2 (green) is farther.", "2"),
        (["1", "2"], "Marker two", "2"),
        (["1", "2"], "The green one is farther.", None),
        (["1", "2"], "It is farther than marker 1.", None),
        (["1", "2"], "1. Find the markers.\n2. Compare them.", None),
        (["1", "2"], "Marker 1: on the road\nMarker 2: on a wall", None),
        (["1", "2"], "It is about 2.5 m away.", None),
        (["1", "2"], "-1", None),
        (["1", "2"], "1,000", None),
        (["1", "2"], "The second marker is farther.", "2"),
        (["1", "2"], "Answer: 12", None),
        (["1", "2"], '{"answer": 2}', "2"),
        (POSE, "A: move right, and rotate to your left", None),
        (POSE, "Answer: B. Move right, and rotate to your left.", "B"),
        (POSE, "Move right and rotate to your left", "B"),
        (POSE, "From image 1 to image 2 you move left.", None),
        (CLEVR, "Yes, there is a red cube.", "yes"),
        (CLEVR, "No, the sphere is not metal.", "no"),
        (CLEVR, "FALSE", "no"),
        (CLEVR, "one", "1"),
        (CLEVR, "There are two of them.", "2"),
        (CLEVR, "There is no way to know.", None),
        (CLEVR, "There is no cube.", None),
        (CLEVR, "The answer is a cube.", "cube"),
        (CLEVR, "A sphere.", "sphere"),
        (CLEVR, "Answer: 1 cube", "1"),
        (CLEVR, "The answer is no.", "no"),
        (CLEVR, "Yes or no", None),
        (CLEVR, "Nothing is known; I noted it.", None),
        (["None", "Some"], "none", "None"),
        (["None", "Some"], "Answer: None", "None"),
        (["<", ">"], " < ", "<"),
        ({"1": "2", "2": "3"}, "2", "2"),
    ],
)
def test_other_options(options, reply, answer):
    assert parse(options, reply, question=FARTHER) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (
            "Marker 1 (red) is on the car, marker 2 (blue) on a wall. Marker 2 is farther.",
            "2",
        ),
        ("Point 1 (on the road) is closer than point 2.", None),
        ("Marker 2 (blue). Marker 1 is on the car.", "2"),
        ("1. Marker 2 lies on the building, far away.", None),
        ("1. Marker 2 is closer.", "1"),
        ("Answer: Marker 1 appears closer.", None),
        ("Answer: Point 1 (red) is clearly a lot closer", None),
        ("Answer: 2 (marker 1 is closer)", "2"),
        ("Answer: Marker 2 because the other is closer", "2"),
        ("Answer: Marker 1 is on the road, and marker 2 is farther.", "2"),
        ("Both are about 2 meters away.", None),
        ("Error code: 429 - rate limit, retry in 2 seconds", None),
        ("The two markers are equally far.", None),
        ("Marker 1 is on the car and marker 2 on the wall.\n\n### Answer\nMarker 2", "2"),
        ("Marker 2 is farther from the camera than marker 1.", "2"),
        ("Point 1 is closer, so point 2 appears to be farther away.", "2"),
        ("To see whether marker 1 or marker 2 is farther, I look. Marker 1 is farther.", "1"),
        ("Marker 1 is farther left than marker 2.", None),
        ("Marker 1 is farther from the wall than marker 2.", None),
        ("Marker 1 is not farther than marker 2.", None),
        ("I don't think marker 1 is farther than marker 2.", None),
        ("If the road is flat, marker 1 is farther than marker 2.", None),
        ("The tree beside marker 1 is farther than marker 2.", None),
        ("Marker 1 seems farther, but it is marker 2.", None),
        ("Marker 1 is farther. Marker 2 is farther.", None),
        ("Marker 1 is farther. Now I see marker 2 is farther.", None),
        ("Marker 1 is farther than marker 2? Perhaps.", None),
        ("Marker 1 is farther than marker 2. Answer: 2", "2"),
    ],
)
def test_prose_about_two_markers(reply, answer):
    assert parse(["1", "2"], reply, question=FARTHER) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Answer: B\n\nWhy not the others? The second best option is C.", "B"),
        ("Answer: B. Another possible answer is C, but it is less likely.", "B"),
        ("A is fixed. The only possible answer is C.", "C"),
        ("Answer: A. They hide each other so the answer is C.", "C"),
        ("The chair didn't move.", None),
        ("The chair does not appear to have moved.", None),
        ("The chair doesn't fit the second view.", "A"),
        ("A (chair) stays in place, while C (lamp) has shifted.", None),
        ("Object A: same position in both views. The one that moved is C.", None),
        ("A: The lamp moved.", None),
        ("B is farther than A.", None),
    ],
)
def test_prose_about_several_objects(reply, answer):
    options = {"A": "chair", "B": "table", "C": "lamp"}
    assert parse(options, reply, question="Which object moved farthest?") == answer


def test_the_opposite_word_follows_the_question():
    assert parse(["1", "2"], "Marker 1 is closer.", prompt="Which is closer?") == "1"
    assert parse(["1", "2"], "Marker 1 is farther.", prompt="Which is closer?") is None
    assert parse(["1", "2"], "In image 2.", prompt="Which image is flipped?") == "2"


def test_a_task_adds_synonyms():
    assert parse(CLEVR, "A ball.", synonyms={"sphere": ["ball"]}) == "sphere"
    assert parse(CLEVR, "A ball.") is None


def test_the_majority_wins_and_a_tie_goes_to_the_earliest():
    assert parse(LETTERS, "A", "Answer: B", "b") == "B"
    assert parse(LETTERS, "C", "B", "B", "C") == "C"
    assert parse(LETTERS, "no idea", "no idea", "D") == "D"
    assert parse(LETTERS, "no idea", "") is None
    assert parse(LETTERS) is None


def test_a_final_statement_wins_over_any_reasoning():
    draw = random.Random(0)
    for _ in range(300):
        thoughts = [
            reply for reply in draw.sample(list(LETTER_REPLIES), 4) if "think>" not in reply
        ]
        label = draw.choice(LETTERS)
        ending = draw.choice(["Final answer: {}", "So the answer is **{}**.", "\\boxed{{{}}}"])
        assert parse(LETTERS, "\n".join([*thoughts, ending.format(label)])) == label


def test_any_text_gives_an_option_or_nothing():
    draw = random.Random(1)
    pieces = [word for reply in LETTER_REPLIES for word in reply.split(" ")] + ["\n", "1", "no"]
    for _ in range(3000):
        reply = draw.choice(" \n").join(draw.choices(pieces, k=draw.randrange(7)))
        for options in (LETTERS, POSE, CLEVR):
            assert parse(options, reply) in (None, *options)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is B. No, I mean C.", "C"),
        ("The answer is B. Hmm, no, it's C.", "C"),
        ("Answer: B. However, looking again, C is the one that moved.", "C"),
        ("Answer: B. But that can't be right.", None),
        ("Answer: B. I take that back.", None),
        ("Answer: B. Wait, let me check. Yes, B.", "B"),
        ("The correct answer is **A**.\n\nThe others:\n* **B:** This is incorrect.", "A"),
        ("The answer is C.\nWhy this is the correct choice:\n- Option A: it is fixed.", "C"),
        ("The answer is C.\nNotes on the correct answer:\n- Option A: no\n- Option B: no", "C"),
        ("Answer: B and C moved", None),
        ("The answer is B?", None),
        ("A\nB\nC", None),
        ("I can rule out option A.", None),
        ("Let me look at object A", None),
        ("Object A is consistent with the camera.", None),
        ("Object A moved with the camera. Object B moved on its own.", None),
        ("analysisMaybe the answer is A.assistantfinalC", "C"),
        ("Answer: \ue002", None),
    ],
)
def test_second_thoughts_lists_and_working(reply, answer):
    assert parse(LETTERS, reply, question="Which object moved?") == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("There are 3 cubes.", "3"),
        ("There are 3 cubes wider than 20 cm.", "3"),
        ("I see 2 red cubes and 1 blue cube, so there are 3.", "3"),
        ("There are 2 red cubes. Next I count the", None),
        ("So there are 2 red cubes. Next I count the", None),
        ("1. Find the cubes. There are", None),
        ("1. Find the cubes.\n" + "Look again.\n" * 100 + "2. Count them.", None),
        ("At least 3", None),
        ("Answer: 3 + 4", None),
        ("\\boxed{2 - \\frac{1}{3}}", None),
    ],
)
def test_counts(reply, answer):
    assert parse(list("01234"), reply, question="How many cubes are wider than 20 cm?") == answer


@pytest.mark.parametrize(
    "reply",
    [
        "Marker 1 is in the foreground.",
        "Marker 1 is on the car behind the tree.",
        "Marker 1 hides something farther away.",
        "The red circle is marker 1.",
    ],
)
def test_describing_a_marker_does_not_pick_it_even_without_a_question(reply):
    item = DepthOrderItem(id="x", split="test")
    parser = parser_for(item, DepthOrderSettings(kind="depth-order", splits=["test"]))
    assert parser([reply]) is None
    assert parser([f"{reply} Marker 2 is farther."]) == "2"


def test_an_option_that_the_question_offers_is_still_read():
    question = "Which is taller: the chair, the table, or the lamp?"
    assert parse(["chair", "table", "lamp"], "The chair.", question=question) == "chair"


def test_the_cameras_move_is_told_from_the_objects_shift():
    options, synonyms = {"A": "move left", "B": "move right"}, {"move left": ["left"]}
    synonyms["move right"] = ["right"]
    prompt = "The camera that took image 1 then took image 2. Which way did it move?"
    reply = "The objects moved left. The camera moved to the right."
    assert parse(options, reply, prompt=prompt, synonyms=synonyms) == "B"


def test_a_label_outranks_a_text_that_looks_like_another_label():
    assert parse({"A": "(b)", "B": "(a)"}, "The answer is (A).") == "A"


@pytest.mark.parametrize(
    "line", [ANSWER_FORMAT, "End your reply with 'Final answer:' and 1 or 2.", "Answer: 1 or 2."]
)
def test_an_echo_of_the_format_line_is_not_read(line):
    prompt = f"{FARTHER} {line}"
    assert parse(["1", "2"], prompt, prompt=prompt) is None
    for reply in ("2", "Final answer: 2", "Marker 2 is farther."):
        assert parse(["1", "2"], f"{line}\n{reply}", prompt=prompt) == "2"
        assert parse(["1", "2"], f"{reply}\n{line}", prompt=prompt) == "2"


@pytest.mark.parametrize(
    ("reply", "label", "rule"),
    [
        ("B", "B", "label"),
        ("Answer: B", "B", "statement"),
        ("Answer: B or C", None, "statement"),
        ("Both A and C are too dark.\nB", "B", "last line"),
        ("B. A is too dark.", "B", "opening"),
        ("A is on the roof. Therefore, the match is B.", "B", "conclusion"),
        ("B fits better. A is on the roof.", "B", "only verdict"),
        ("A and B are on the roof.", None, "no rule"),
        ("The vase (B) floats. A is on the roof.", "B", "only label"),
        ("B floats.", "B", "only named"),
        ("Answer: A. Wait, it must be B.", "B", "withdrawal"),
        ("Let me see. " * 1000, None, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_reading_names_its_rule(reply, label, rule):
    item = QuestionItem(id="x", split="test", options=LETTERS)
    assert explain(item, AnswerSettings(kind="choice", splits=["test"]), reply) == (label, rule)


def test_relabelling_the_options_relabels_the_answer():
    """The letters A and I stay, as they are words too, and so do E and G, for "e.g."."""
    draw, letters = random.Random(2), "BCDFH"
    for reply, answer in LETTER_REPLIES.items():
        for _ in range(5):
            new = dict(zip(letters, draw.sample("KLMPQRTUVW", 5), strict=True))
            parts = re.split(r"((?<![A-Za-z])[A-Za-z](?![A-Za-z])|[Ｃ])", reply)
            new |= {old.lower(): label.lower() for old, label in new.items()} | {"Ｃ": new["C"]}
            relabelled = "".join(new.get(part, part) for part in parts)
            options = [new.get(label, label) for label in LETTERS]
            assert parse(options, relabelled) == new.get(answer, answer), relabelled


@pytest.mark.parametrize(
    "tags",
    [
        "<think>{}</think>",
        "<Thinking>{}</Thinking>",
        "[THINK]{}[/THINK]",
        "<reasoning>{}</reasoning>",
        "<seed:think>{}</seed:think>",
        "<reflection>{}</reflection>",
        "<|think|>{}<|/think|>",
        "<|START_THINKING|>{}<|END_THINKING|>",
        '<thoughts kind="x">{}</thoughts>',
        "<|channel>thought\n{}<channel|>",
        "<unused94>thought\n{}<unused95>",
        "◁think▷{}◁/think▷",
        "<|begin_of_thought|>{}<|end_of_thought|>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_text_inside_reasoning_tags_never_changes_the_answer(tags):
    draw = random.Random(3)
    plain = [reply for reply in LETTER_REPLIES if "think>" not in reply]
    for reply in plain:
        thought = "\n".join(draw.choices(plain, k=draw.choice([1, 5, 400])))
        assert parse(LETTERS, tags.format(thought) + reply) == LETTER_REPLIES[reply]
        assert parse(LETTERS, tags.partition("{}")[0] + thought) is None


def test_cutting_a_long_reply_never_changes_its_statement(monkeypatch):
    draw, kept = random.Random(4), 0
    item = QuestionItem(id="x", split="test", options=LETTERS)
    for _ in range(1500):
        reply = draw.choice([" ", "\n"]).join(draw.choices(list(LETTER_REPLIES), k=6))
        monkeypatch.setattr(limits, "READ_CHARACTERS", 10_000)
        whole = parse(LETTERS, reply)
        monkeypatch.setattr(limits, "READ_CHARACTERS", draw.randrange(20, 100))
        cut, rule = explain(item, AnswerSettings(kind="choice", splits=["test"]), reply)
        assert rule != "statement" or cut in (whole, None), reply
        kept += cut is not None
    assert kept > 200


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("{0}Final answer: C", "C"),
        ("{0}Therefore, C.", "C"),
        ("{0}\n**C**", "C"),
        ("{0}Wait. {0}So the moved object is C.", "C"),
        ("**C**\n{0}", "C"),
        ("The answer is C. {0}", "C"),
        ("The answer is A. {0}Wait, it must be C.", "C"),
        ("Answer: A\n{0}Answer: C\n{0}", None),
        ("Answer: A\n{0}That is wrong. {0}", None),
        ("A\n{0}Wait, it must be C. {0}", None),
        ("{0}C has a shadow.", None),
    ],
)
def test_a_long_reply_is_read_at_both_ends(reply, answer):
    assert parse(LETTERS, reply.format("The lamp keeps its shadow. " * 200)) == answer


ODD = "One of the lettered objects is inconsistent with the camera's motion. Which?"
CHAIRS, NUMBERS = "How many chairs are in the image?", list("0123456")
MATERIAL = "What is the material of the purple sphere?"
MOVE = "In what direction do you need to move your camera?"


@pytest.mark.parametrize(
    ("question", "options", "reply", "answer"),
    [
        (ODD, LETTERS, "Object A looks fine. Object C appears inconsistent.", "C"),
        (ODD, LETTERS, "A: consistent.\nB: inconsistent.\nC: consistent.", "B"),
        (ODD, LETTERS, "Object A looks fine.", None),
        (ODD, LETTERS, "The object to the left of B is inconsistent.", None),
        (ODD, LETTERS, "A shifts. B shifts.\n**Verdict:** H", "H"),
        (ODD, LETTERS, "The answer is A. Actually, scratch that.", None),
        (ODD, LETTERS, "Answer: A\nEdit: it should be D.", "D"),
        (ODD, LETTERS, "Answer: A\nI changed my mind: D.", "D"),
        (ODD, LETTERS, "Answer: A. On closer inspection, D is inconsistent.", "D"),
        (ODD, LETTERS, "Answer: A. On closer inspection, D keeps its shadow.", "A"),
        (ODD, LETTERS, "At first I thought the answer is A.", None),
        (ODD, LETTERS, "Answer: C\nThis is the right answer:\nA) is fixed.\nD) is fixed.", "C"),
        (ODD, LETTERS, "Answer: C\nHow I reached the answer:\nB stays, so I dropped it.", "C"),
        (ODD, LETTERS, "[Analysis] A is fixed. [Answer] The answer is C.", "C"),
        (FARTHER, ["1", "2"], "Marker 1 (closer)", None),
        (FARTHER, ["1", "2"], "The marker in front is:\n1", None),
        (FARTHER, ["1", "2"], "Marker 2 is more distant than marker 1.", "2"),
        (FARTHER, ["1", "2"], "Point 2 is the one farther from the viewer.", "2"),
        (CHAIRS, NUMBERS, "There are 4 chairs: 1 is red and 3 are blue.", "4"),
        (CHAIRS, NUMBERS, "There are no chairs. The image shows two tables.", "0"),
        (CHAIRS, NUMBERS, "The image shows two tables and a single chair.", None),
        (CHAIRS, NUMBERS, "There are 3 chairs on the left and 2 on the right.", None),
        (CHAIRS, NUMBERS, "There are 3 chairs. There are 2 more by the wall.", None),
        (CHAIRS, NUMBERS, "There are 3 chairs. With 2 stools, the total is higher.", None),
        (CHAIRS, NUMBERS, "1. Left chair\n2. Right chair\nTotal: 2", "2"),
        (CHAIRS, NUMBERS, "red = 2\ntotal_seats = 6\nprint(total_seats - red)", None),
        (CHAIRS, NUMBERS, "Chairs on the left:\n3\nChairs on the", None),
        ("How many chairs are red?", NUMBERS, "There are 5 chairs. 2 have that colour.", None),
        (
            MATERIAL,
            ["sphere", "purple", "rubber"],
            "The purple sphere is made of rubber.",
            "rubber",
        ),
        (MATERIAL, ["sphere", "purple", "rubber"], "The purple sphere is shiny.", None),
        (MATERIAL, ["sphere", "purple", "rubber"], "That purple ball is shiny.", None),
        (MOVE, {"A": "move left", "B": "move right"}, "The objects move left.", None),
        ("How far?", {"A": "0.5m", "B": "5m"}, "About .5m", "A"),
        ("How far?", {"A": "0.5m", "B": "5m"}, "Over 5m.", None),
        ("Its colour?", ["red", "blue"], "Steps:\nThe top is red.\nSo the gap is blue.", "blue"),
    ],
)
def test_rewordings(question, options, reply, answer):
    assert parse(options, reply, question=question) == answer


@pytest.mark.parametrize("piece", ["answer is ", "Answer: not ", "A; ", "B)\n", '"answer":', "<"])
@pytest.mark.parametrize("length", [100, 2000, limits.REPLY_BYTES])
def test_the_work_on_a_reply_is_bounded(piece, length, monkeypatch):
    spaced, judge, read, judged = vocabulary._spaced, clauses._judge, [], []
    parse(LETTERS, "This reply has the options' names looked up before the counting starts.")
    monkeypatch.setattr(vocabulary, "_spaced", lambda text: read.append(text) or spaced(text))
    monkeypatch.setattr(clauses, "_judge", lambda *given: judged.append(1) or judge(*given))
    parse(LETTERS, f"A: {piece * (length // len(piece))}")
    assert len(read) == 1 and len(read[0]) <= limits.READ_CHARACTERS
    assert len(judged) <= 160


@pytest.mark.parametrize("benchmark", ["inconsistency", "uniqa3d"])
def test_each_prompt_that_ships_states_a_format_whose_echo_is_harmless(benchmark):
    path = Path(__file__).parents[2] / "benchmarks" / benchmark / "benchmark.yml"
    tasks = yaml.safe_load(path.read_text(encoding="utf-8"))["tasks"].values()
    prompts = [task["prompt"] for task in tasks if "prompt" in task]
    assert prompts
    for prompt in prompts:
        assert "Answer with" in prompt
        # The example client adds this line.
        echo = f"{prompt}\nEnd with 'Final answer:' and one option."
        for options in (["1", "2"], ["A", "B"]):
            assert parse(options, echo, prompt=prompt) is None
            assert parse(options, f"{echo}\n{options[1]}", prompt=prompt) == options[1]
