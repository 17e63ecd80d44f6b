"""Every source of answers, and every way of saving one, gives the same replies."""

import json

import openpyxl
import pytest

from spatialboard import limits
from spatialboard.bundles.envelope import read_envelope
from spatialboard.bundles.keys import private_key
from spatialboard.kinds.sealing import open_bundle
from spatialboard.opening import open_board
from tests.boards import add_task, new_board, snapshot
from tests.commands import cells, run
from tests.made_releases import write_inconsistency

IDS = ["007", "8", "None"]
REPLIES = ["Answer: B", "None", 'It is "C", surely']
ROWS = list(zip(IDS, REPLIES, strict=True))
CLEAN = 'id,answer\n007,Answer: B\n8,None\nNone,"It is ""C"", surely"\n'


@pytest.fixture
def board(tmp_path):
    root = new_board(tmp_path / "board")
    items = [
        {"id": name, "split": "test", "options": list("ABC"), "images": [f"rgb/{image}.jpg"]}
        for name, image in zip(IDS, ("cat", "dog", "eel"), strict=True)
    ]
    add_task(root, "quiz/abc", items, [{"id": i, "answer": "B"} for i in IDS], kind="choice")
    return root


def pack(board, files, *options, expect=0):
    """Packs the only file, or else the folder."""
    folder = board.parent / "out"
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        if isinstance(content, list):
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(folder / name)
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    path = folder / next(iter(files)) if len(files) == 1 else folder
    words = ["--task", "quiz/abc", "--method", "m", "--owner", "ada", *options]
    return run("pack", path, *words, board=board, expect=expect).err


def packed(root):
    board = open_board(root)
    envelope = read_envelope(root / "submissions/m/quiz.abc.default.sealed")
    answers = open_bundle(envelope, board.task("quiz/abc"), private_key(board, envelope.header.key))
    return [list(samples) for _, samples in sorted(answers.replies)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def batch_line(name, reply):
    body = {"choices": [{"message": {"role": "assistant", "content": reply}}]}
    return {"id": "batch_req_1", "custom_id": name, "response": {"body": body}, "error": None}


SOURCES = {
    "csv": {"a.csv": CLEAN},
    "BOM and CRLF": {"a.csv": "\ufeff" + CLEAN.replace("\n", "\r\n")},
    "semicolons": {"a.CSV": 'id;answer\n007;Answer: B\n8;None\nNone;"It is ""C"", surely"\n'},
    "tabs": {"a.tsv": "id\tanswer\n" + "".join(f"{i}\t{r}\n" for i, r in ROWS)},
    "header case and spaces": {"a.csv": CLEAN.replace("id,answer", " ID , Answer ")},
    "title and blank rows": {"a.csv": "My answers, run 3\n\n" + CLEAN.replace("\n8", "\n,\n\n8")},
    "7.0 for 007": {"a.csv": CLEAN.replace("007", "7.0").replace("\n8", "\n8.0")},
    "image names": {"a.csv": CLEAN.replace("007", "cat.jpg").replace("\n8", "\n/data/rgb/dog.jpg")},
    "xlsx": {"a.xlsx": [["Results"], [], ["Id", "Answer"], [7, REPLIES[0]], *map(list, ROWS[1:])]},
    "JSON mapping": {"a.json": json.dumps(dict(ROWS))},
    "JSON list": {"a.json": json.dumps([{"id": i, "answer": r} for i, r in ROWS], indent=2)},
    "JSON of objects": {"a.json": json.dumps({i: {"Answer": r} for i, r in ROWS})},
    "JSONL": {"a.jsonl": "\n" + lines({"id": i, "answer": r} for i, r in ROWS)},
    "JSONL as .json": {"a.json": lines({"id": i, "answer": r} for i, r in ROWS)},
    "VLMEvalKit": {
        "a.xlsx": [["index", "question", "answer", "prediction"]]
        + [[i, "Which?", "THE TRUTH", r] for i, r in ROWS]
    },
    "lmms-eval": {
        "2026_results.json": "{}",
        "2026_samples_abc.jsonl": lines(
            {"doc_id": i, "target": "THE TRUTH", "resps": [[r]], "filtered_resps": ["x"]}
            for i, r in ROWS
        ),
    },
    "OpenAI batch": {"a.jsonl": lines(batch_line(*row) for row in reversed(ROWS))},
    "spatial-incon": {
        "a.json": json.dumps(
            {
                "model": "some",
                "predictions": [
                    {"pair_id": i, "raw_text": r, "pred_letter": "A", "correct": True}
                    for i, r in ROWS
                ],
            }
        )
    },
    "UniQA-3D": {
        "000007_gpt.json": json.dumps({"full_answer": REPLIES[0], "short_answer": "A"}),
        "8_gpt.json": json.dumps({"Correct Answer": "THE TRUTH", "GPT Answer": REPLIES[1]}),
        "eel_gpt.json": json.dumps({"gpt_answer": REPLIES[2], "gt_answer": "THE TRUTH"}),
    },
}


@pytest.mark.parametrize("source", SOURCES)
def test_sources(board, source):
    said = pack(board, SOURCES[source])
    assert packed(board) == [[reply] for reply in REPLIES]
    assert "3 of 3" in said and "1, scored as wrong" in said and "8: 'None'" in said


def test_columns_can_be_named(board):
    rows = ({"doc_id": 0, "doc": {"Key": i}, "out": [{"text": r}]} for i, r in ROWS)
    options = ["--id-column", "doc.key", "--answer-column", "out[0].text"]
    pack(board, {"a.jsonl": lines(rows)}, *options)
    assert packed(board) == [[reply] for reply in REPLIES]


def test_a_row_without_its_prediction_is_not_read_by_its_truth(board):
    rows = [{"id": "007", "answer": "B"}, *({"id": i, "answer": "B", "pred": "A"} for i in IDS[1:])]
    pack(board, {"a.jsonl": lines(rows)})
    assert packed(board) == [[""], ["A"], ["A"]]


def test_a_split_column_tells_repeated_numbers_apart(tmp_path):
    items = [{"id": i, "split": i[0], "options": ["A", "B"]} for i in ("x/01", "y/01", "y/02")]
    add_task(board := new_board(tmp_path / "board"), "quiz/abc", items, [], kind="choice")
    pack(board, {"a.csv": "split,id,answer\nx,1,A\nx,9,A\ny,1,B\n"}, "--missing=wrong")
    assert packed(board) == [["A"], ["B"], []]


def test_samples_failures_strangers_and_missing_items(board):
    failed = {"id": "b", "custom_id": "8", "response": None, "error": {"code": "rate_limit"}}
    voted = batch_line("007", "A")
    voted["response"]["body"]["choices"] += [{"message": {"content": "B"}}] * 2
    said = pack(board, {"a.jsonl": lines([failed, voted, batch_line("x", "A")])}, "--missing=wrong")
    assert packed(board) == [["A", "B", "B"], [""], []]
    assert "B ×1" in said and "1 that the task does not have: 'x'" in said


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", CLEAN + "7,A\n", "line 5: item '007' is repeated"),
        ("a.json", '{"007": "A", "8": "A", "None": "A", "8": "B"}', "item '8' is repeated"),
        ("a.csv", "id,answer\n007,A\n", "2 of 3 items are missing: 8, None"),
        ("a.csv", CLEAN + ",A\n", "line 5: has no text in 'id'"),
        ("a.csv", "id,answer,qwen_output\n007,A,B\n", "'answer' may be the truth"),
        ("a.csv", "id,letter\n007,A\n", "--answer-column"),
        ("a.csv", "key,answer\n007,A\n", "--id-column"),
        ("a.csv", "007,A\n8,B\n", "no header row"),
        ("a.csv", "id,answer\n007,A, or B\n", "more cells than the header"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '{"id": "8", "answer": "A"}\n{"id": "007", "ans', "line 2: is not valid JSON"),
        ("a.json", '["A", "B", "C"]', "should be an object"),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.json", '[{"id": "8", "answer": {"text": "A"}}]', "--answer-column"),
        ("a.json", json.dumps({"8": ["A"] * 65}), "over the limit of 64"),
        ("a.json", json.dumps({"8": "é" * (limits.REPLY_BYTES // 2 + 1)}), "limit of 1 MiB"),
        ("a.json", "[]", "has no prediction for any item"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_refusals(board, name, content, said):
    message = pack(board, {name: content}, expect=1)
    assert said in message and name in message
    assert not snapshot(board / "submissions")


def test_the_inconsistency_authors_format_is_scored_from_its_raw_text(tmp_path):
    board = new_board(tmp_path / "board", papers=True)
    source = write_inconsistency(tmp_path / "release")
    run("import", "inconsistency", source, board=board)
    records = json.loads((source / "public_eval_annotations.json").read_text())["records"]
    rows = [
        {"pair_id": record["pair_id"], "pred_letter": "A", "correct": True}
        | {"raw_text": ["A chair?", f"Final Answer: **{record['moved_object_letter']}**"]}
        for record in records
    ]
    for row in rows[9:]:
        row["raw_text"] = "I cannot tell."
    (tmp_path / "a.jsonl").write_text(lines(rows))
    words = ["--task", "inconsistency/moved-object", "--format", "csv"]
    found = cells(run("evaluate", tmp_path / "a.jsonl", *words, board=board).out)
    assert found["test", "", "yours", "accuracy"]["value"] == pytest.approx(100 * 9 / 27)


def test_llavas_text_is_the_reply(board):
    rows = [{"question_id": name, "answer": "B", "text": reply} for name, reply in ROWS]
    pack(board, {"a.jsonl": lines(rows)})
    assert packed(board) == [[reply] for reply in REPLIES]


@pytest.mark.parametrize("column", ["result", "content", "text", "gpt4o"])
@pytest.mark.parametrize("nested", [False, True])
def test_answer_may_be_the_truth_beside_any_column_of_replies(board, column, nested):
    rows = [{"id": i, "answer": "B", column: {"said": [r]} if nested else r} for i, r in ROWS]
    assert f"'answer' and {column!r}" in pack(board, {"a.jsonl": lines(rows)}, expect=1)
    pack(board, {"a.jsonl": lines(rows)}, "--answer-column", "answer")


def test_harmless_columns_raise_no_doubt(board):
    extra = {"notes": "B is odd", "question": "Is it C?", "confidence": 1, "gpu": "one", "gt": "A"}
    pack(board, {"a.jsonl": lines({"id": i, "answer": reply, **extra} for i, reply in ROWS)})
    assert packed(board) == [[reply] for reply in REPLIES]


def test_a_batch_from_the_responses_endpoint(board):
    def line(name, reply):
        thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "A"}]}
        message = {"type": "message", "content": [{"type": "output_text", "text": reply}]}
        return {"custom_id": name, "response": {"body": {"output": [thought, message]}}}

    pack(board, {"a.jsonl": lines(line(*row) for row in ROWS)})
    assert packed(board) == [[reply] for reply in REPLIES]


@pytest.mark.parametrize("cell", ["['A', 'B']", "['A' 'B']"])
def test_a_data_frames_lists_are_samples(board, cell):
    pack(board, {"a.csv": "id,prediction\n" + "".join(f'{name},"{cell}"\n' for name in IDS)})
    assert packed(board) == [["A", "B"]] * 3


def test_a_misread_table_is_refused_and_a_useless_method_is_not(board):
    nested = {"a.jsonl": lines({"id": name, "result": {"message": "No idea"}} for name in IDS)}
    said = pack(board, nested, "--answer-column", "result.mesage", expect=1)
    assert "no row has a reply in 'result.mesage'" in said
    assert "every reply is empty" in pack(board, {"a.csv": "id,answer\n007,\n8,\nNone,"}, expect=1)
    columns = {"id": dict(enumerate(IDS)), "answer": dict(enumerate(REPLIES))}
    assert 'orient="records"' in pack(board, {"a.json": json.dumps(columns)}, expect=1)
    pack(board, nested, "--answer-column", "result.message")
    assert packed(board) == [["No idea"]] * 3
