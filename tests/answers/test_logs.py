"""Toolkits' logs give the model's own reply for the right item, or a refusal with the cause."""

import json
import random
import sys
from pathlib import Path

import openpyxl
import pytest

import spatialboard
from spatialboard import UserError, shipped
from spatialboard.forms.answers.toolkits import TOOLKITS
from spatialboard.forms.options import Reading
from spatialboard.forms.request import Request, Source
from spatialboard.packing.reading import read_predictions
from tests.boards import add_task, new_board
from tests.commands import run

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

LOGS = Path(__file__).parent / "logs"


def quiz(root, ids, each=lambda at: {}):
    items = [
        {"id": str(name), "split": "test", "options": list("ABCD")} | each(at)
        for at, name in enumerate(ids)
    ]
    truth = [{"id": item["id"], "answer": "ABCB"[at % 4]} for at, item in enumerate(items)]
    return add_task(new_board(root / "board"), "a/b", items, truth, kind="choice")


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(task, *paths, **options):
    request = Request(task, "default", Reading(**options))
    result = read_predictions(request, [Source(None, path) for path in paths])[1]
    return [samples for _, samples in sorted(result.predictions.replies)]


@pytest.mark.parametrize(
    ("name", "answers", "options"),
    [
        ("gemini-batch.jsonl", "ABCB", {}),
        ("gemini-batch.jsonl", "ABCB", {"answer_column": "response.candidates.content.parts.text"}),
        ("anthropic-batch.jsonl", "ABCB", {}),
        ("anthropic-batch.jsonl", "ABCB", {"answer_column": "result.message.content[].text"}),
        ("inspect-log.json", "ABCB", {}),
        ("by-split.json", "ABCB", {}),
        ("two-filters_samples.jsonl", "ABCB", {}),
        ("raw-beside-extracted.json", "", {}),
    ],
)
def test_logs(tmp_path, name, answers, options):
    quiz(tmp_path, range(4))
    result = spatialboard.evaluate(LOGS / name, "a/b", board=tmp_path / "board", **options)
    assert "".join(result.items["answer"].dropna()) == answers


def test_likelihoods_are_no_replies(tmp_path):
    with pytest.raises(UserError, match="log-likelihoods"):
        read(quiz(tmp_path, range(4)), LOGS / "loglikelihood_samples.jsonl")


def test_every_toolkit_is_listed_and_documented():
    listed, manual = run("presets").out, (shipped.ROOT / "docs/predictions.md").read_text()
    assert all(toolkit.name in listed and toolkit.name in manual for toolkit in TOOLKITS)


def claude(name, *content):
    return {"custom_id": name, "result": {"type": "succeeded", "message": {"content": content}}}


def gemini(name, *replies):
    candidates = [{"content": {"parts": [{"text": text} for text in each]}} for each in replies]
    return {"key": name, "response": {"candidates": candidates}}


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        (
            [
                claude("0", {"type": "thinking", "thinking": "B"}, {"type": "text", "text": "A"}),
                {"custom_id": "1", "result": {"type": "errored", "error": {"message": "Plan B"}}},
            ],
            ["A"],
        ),
        (
            [gemini("0", ["Ans", "wer: A"], ["B"]), {"key": "1", "error": {"message": "Plan B"}}],
            ["Answer: A", "B"],
        ),
        (
            [gemini("0", ["A"]), {"key": "1", "response": {"candidates": [{"finishReason": "B"}]}}],
            ["A"],
        ),
        (
            [
                {"index": 0, "answer": "B", "prediction": "A"},
                {"index": 1, "answer": "B", "prediction": "Failed to obtain answer via API. B"},
            ],
            ["A"],
        ),
        (
            [
                {"pair_id": 0, "raw_text": "A", "attempts": [{"raw_text": t} for t in "ACC"]},
                {"pair_id": 1, "raw_text": "", "pred_letter": "B", "gt_letter": "B"},
            ],
            ["A", "C", "C"],
        ),
        (
            [{"pid": 0, "response": "A"}, {"pid": 1, "answer": "B", "prediction": "B"}],
            ["A"],
        ),
    ],
)
def test_parts_are_joined_samples_are_not_and_a_failure_is_no_answer(tmp_path, rows, first):
    assert read(quiz(tmp_path, range(2)), lines(tmp_path / "a.jsonl", rows)) == [first, [""]]


def test_openais_file_of_errors_is_read_beside_its_output(tmp_path):
    done = {"custom_id": "0", "response": {"body": {"choices": [{"message": {"content": "A"}}]}}}
    failed = {"custom_id": "1", "response": None, "error": {"message": "Plan B"}}
    paths = lines(tmp_path / "out.jsonl", [done]), lines(tmp_path / "errors.jsonl", [failed])
    assert read(quiz(tmp_path, range(2)), *paths) == [["A"], [""]]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspects_archive(tmp_path, compression):
    task, path = quiz(tmp_path, (1, 2)), tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("header.json", "{}")
        for name, epoch, text in [(1, 10, "C"), (1, 2, "stale"), (1, 2, "A"), (2, 1, "B")]:
            content = [{"type": "reasoning", "reasoning": "D"}, {"type": "text", "text": text}]
            sample = {"id": name, "epoch": epoch, "target": "D", "error": None}
            sample["output"] = {"choices": [{"message": {"content": content}}]}
            if name == 2:
                sample["error"] = {"message": "timed out in the second turn"}
            archive.writestr(f"samples/{name}_epoch_{epoch}.json", json.dumps(sample))
    assert read(task, path) == [["A", "C"], [""]]
    whole, draw = path.read_bytes(), random.Random(0)
    for _ in range(100):
        at = draw.randrange(len(whole))
        path.write_bytes(whole[:at] + draw.randbytes(4) + whole[at + 4 :])
        try:
            assert read(task, path)[0] in (["A", "C"], ["A"], ["C"], ["stale", "C"])
        except UserError as error:
            assert "log.eval" in str(error)


def test_a_reply_that_the_workbook_cut_off_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["index", "prediction"], [0, "A"], [1, "Answer: B? " * 4000]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match=r"line 3.*PRED_FORMAT=tsv"):
        read(quiz(tmp_path, range(2)), tmp_path / "a.xlsx")


@pytest.mark.parametrize("other", ["response", "output", "raw_generation"])
@pytest.mark.parametrize("ids", ["id", "index"])
def test_a_prediction_beside_other_replies_is_in_doubt(tmp_path, ids, other):
    task = quiz(tmp_path, range(1))
    path = lines(tmp_path / "a.jsonl", [{ids: 0, "prediction": "A", other: "No idea"}])
    with pytest.raises(UserError, match=f"'prediction' and '{other}'"):
        read(task, path)
    assert read(task, path, answer_column=other) == [["No idea"]]


@pytest.mark.parametrize("rows", [[{"index": 0, "answer": "A"}], {0: {"pid": 0, "answer": "A"}}])
def test_a_toolkits_dataset_is_not_taken_for_its_log(tmp_path, rows):
    (tmp_path / "a.json").write_text(json.dumps(rows))
    with pytest.raises(UserError, match="'answer' may be the truth"):
        read(quiz(tmp_path, range(1)), tmp_path / "a.json")


def lmms(path, order, each=lambda at: {}):
    """The reply says which item the row really is."""
    rows = ({"doc_id": n, "filtered_resps": str(at)} | each(at) for n, at in enumerate(order))
    return lines(path / "1_samples_b.jsonl", rows)


@pytest.mark.parametrize("missing", ["error", "wrong"])
def test_a_row_number_is_not_taken_for_an_id(tmp_path, missing):
    task, right = quiz(tmp_path, range(1, 41)), [[str(at)] for at in range(40)]
    with pytest.raises(UserError, match="doc_id is a row number") as refusal:
        read(task, lmms(tmp_path, range(40)), missing=missing)
    assert "--missing" not in str(refusal.value) and "--numbered" in str(refusal.value)
    assert read(task, lmms(tmp_path, range(40)), numbered=True) == right
    with pytest.raises(UserError, match="one for each of the 40"):
        read(task, lmms(tmp_path, range(39)), numbered=True, missing=missing)
    assert read(task, lmms(tmp_path, range(40), lambda at: {"doc": {"id": at + 1}})) == right


@pytest.mark.parametrize("seed", range(6))
def test_rows_in_any_order_are_told_by_their_images_and_questions(tmp_path, seed):
    def item(at):
        return {"images": [f"{at // 2}/A.jpg", "same.jpg"], "question": f"What is {at % 2}?"}

    def media(at):
        return {"input_media": [f"/data/{at // 2}/A.jpg", "data:image/png;base64,AA/A", "same.jpg"]}

    task, order = quiz(tmp_path, range(seed, 12 + seed), item), list(range(12))
    random.Random(seed).shuffle(order)
    path = lmms(tmp_path, order, lambda at: media(at) | {"input": f"Look. What is {at % 2}?"})
    assert read(task, path) == [[str(at)] for at in range(12)]
    with pytest.raises(UserError, match="not in the order"):
        read(task, lmms(tmp_path, order, media), numbered=True)


@pytest.mark.parametrize("missing", ["error", "wrong"])
@pytest.mark.parametrize(
    ("ids", "given"),
    [
        (range(1, 41), range(40)),
        (range(40), range(1, 41)),
        (range(1, 41), range(10)),
        (range(10, 101, 10), range(100)),
        (range(0, 100, 10), range(1, 101)),
        (range(0, 120, 3), range(40)),
        ([f"q{n:03}" for n in range(5, 45)], [f"q{n:03}" for n in range(40)]),
    ],
)
def test_shifted_ids_are_never_scored(tmp_path, ids, given, missing):
    path = lines(tmp_path / "a.jsonl", ({"id": name, "answer": "A"} for name in given))
    with pytest.raises(UserError, match="look shifted") as refusal:
        read(quiz(tmp_path, ids), path, missing=missing)
    assert "--missing" not in str(refusal.value)


@pytest.mark.parametrize("given", [[1, 2, 999], [1, 2, "total"], [0, 1, 2, 4, 5, 6]])
def test_foreign_ids_bring_no_advice_to_go_on_but_may_be_left_out(tmp_path, given):
    task = quiz(tmp_path, (1, 2, 3))
    path = lines(tmp_path / "a.jsonl", ({"id": name, "answer": "A"} for name in given))
    with pytest.raises(UserError, match="does not have") as refusal:
        read(task, path)
    assert "--missing" not in str(refusal.value)
    assert read(task, path, missing="wrong") == [["A"], ["A"]]
