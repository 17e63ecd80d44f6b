import json
import subprocess

import numpy as np
import pytest
from pytest import approx

from tests.boards import new_board, snapshot
from tests.commands import run, table
from tests.manual import blocks

SHEETS = blocks("benchmarks.md")


@pytest.fixture
def board(tmp_path):
    return new_board(tmp_path / "board", papers=True)


def imported(board, task, text, *options, expect=0):
    sheet = board.parent / "sheet.csv"
    sheet.write_text(text)
    result = run("import", "table", sheet, "--task", task, *options, board=board, expect=expect)
    if expect:
        return result.err
    paths = (
        board / "benchmarks" / task / "items.jsonl",
        board / ".private/truth" / task / "truth.jsonl",
    )
    return [[json.loads(line) for line in path.read_text().splitlines()] for path in paths]


def test_the_worked_sheet_for_spatial_vqa(board):
    items, truth = imported(board, "uniqa3d/spatial-vqa", SHEETS["uniqa3d/spatial-vqa"])
    assert items[1].keys() == {"id", "split", "question", "images", "options"}
    assert truth[1] == {"id": "000001", "answer": "yes", "human": "no", "objects": 9, "words": 8}


def test_the_worked_sheet_for_camera_pose(board):
    items, truth = imported(board, "uniqa3d/camera-pose", SHEETS["uniqa3d/camera-pose"])
    assert items[1]["options"]["B"] == "move up, and rotate to look down"
    assert items[1]["images"] == ["f000000_1.png", "f000000_2.png"]
    assert truth[1] == {"id": "flipped/000000", "answer": "B", "axis": "y"}


def test_the_worked_sheets_for_pumpire(board):
    items, truth = imported(board, "pumpire/image", SHEETS["pumpire/image"])
    assert [item["split"] for item in items] == ["normal", "normal", "challenge", "challenge"]
    assert items[0]["points"] == [[410, 380], [865, 380]]
    assert not {"distance", "sensor", "surface"} & items[0].keys()
    assert truth[3]["sensor"] == [1, 3.4] and truth[3]["surface"] == "transparent"
    items, _ = imported(board, "pumpire/video", SHEETS["pumpire/video"])
    assert [(item["group"], item["frame"]) for item in items][1:] == [
        ("desk/g00", 1),
        ("desk/g01", 0),
    ]


def test_a_european_spreadsheet_gives_the_same_items(board):
    clean = SHEETS["pumpire/image"]
    saved = (
        clean.replace(",", ";")
        .replace(".", ",")
        .replace(",png", ".png")
        .replace("\n", "\r\n;;\r\n")
    )
    header, _, rows = saved.partition("\r\n")
    saved = f"\ufeffMeasured in March\r\n\r\n{header.upper().replace('_', ' ')}\r\n{rows}"
    assert imported(board, "pumpire/image", saved) == imported(board, "pumpire/image", clean)


def test_depth_order_from_depths(board):
    sheet = "id,split,width,height,x0,y0,x1,y1,z0,z1,human\na,Regular,64,48,1,2,60,40,3.5,9,1.0\n"
    _, truth = imported(board, "uniqa3d/relative-depth", sheet)
    assert truth == [{"id": "a", "answer": "2", "human": "1", "depth_gap": 5.5}]


@pytest.mark.parametrize(
    ("task", "old", "new", "message"),
    [
        ("pumpire/image", "desk/01,desk", "desk/00,desk", "line 3: the id 'desk/00' is repeated"),
        ("pumpire/image", "410,380,865,380", "380,410,380,865", "outside its 1280×720 image"),
        ("pumpire/image", "300,0.5,", "300,0.6,", "share one measured distance"),
        ("pumpire/image", ",0.5,", ",500,", "Give it in metres"),
        ("pumpire/image", ",0.5,", ",50 cm,", "line 2: distance is '50 cm'"),
        ("pumpire/image", "910,910,640,360", "0.7,1.2,0.5,0.5", "in that image's pixels"),
        ("pumpire/image", "desk/01,desk", "desk/01,Desk", "'desk' is also spelled 'Desk'"),
        ("pumpire/image", "sensor_z", "z", "has no column 'split'"),
        ("pumpire/image", ",fx,", ",focal,", "has no column 'fx'"),
        ("pumpire/image", "desk/00,", "../00,", "no empty, '.' or '..' part"),
        ("uniqa3d/camera-pose", ",B,,y", ",C,,y", "answer 'C' is not one of the options"),
        ("uniqa3d/camera-pose", ",B,,y", ",A or B,,y", "is not one of the options"),
        ("uniqa3d/camera-pose", "0,flipped,", "0,fliped,", "Did you mean 'flipped'"),
        ("uniqa3d/spatial-vqa", "True", "not red", "is not one of the options"),
    ],
)
def test_a_faulty_sheet_is_named_and_changes_nothing(board, task, old, new, message):
    before = snapshot(board)
    assert message in imported(board, task, SHEETS[task].replace(old, new), expect=1)
    assert snapshot(board) == before


def test_other_truth_is_replaced_only_on_request(board):
    task = "uniqa3d/camera-pose"
    imported(board, task, SHEETS[task])
    corrected = SHEETS[task].replace(",B,,y", ",A,,y")
    assert "--replace" in imported(board, task, corrected, expect=1)
    assert imported(board, task, corrected, "--replace")[1][1]["answer"] == "A"


def test_a_sheet_of_pumpires_size_on_all_four_settings(board, tmp_path):
    """100 scenes of 64 frames. Each frame faces a wall, on which the marks are 455 px apart."""
    rng = np.random.default_rng(0)
    apart = rng.uniform(0.3, 1.2, 100).round(3)
    hard = rng.permutation(100) < 24
    sensor = 2 * apart[:, None] * rng.lognormal(0, np.where(hard, 0.5, 0.02)[:, None], (100, 64))
    header = (
        "id,scene,group,frame,width,height,x0,y0,x1,y1,distance,fx,fy,cx,cy,sensor_z0,sensor_z1\n"
    )
    sheet = header + "".join(
        f"{s}/{f},{s},{s}/{f // 8},{f % 8},1280,720,400,300,855,300,"
        f"{apart[s]},910,910,640,360,{z},{z}\n"
        for (s, f), z in np.ndenumerate(sensor)
    )
    # The method sees every wall 8 % too far, and has the true camera on its 32×18 maps.
    camera = np.array([[910 / 40, 0, 640.5 / 40 - 0.5], [0, 910 / 40, 360.5 / 40 - 0.5], [0, 0, 1]])
    for s in range(100):
        folder = tmp_path / "maps" / str(s)
        folder.mkdir(parents=True)
        np.savez(
            folder / "0.npz", depth=np.full((18, 32), 2.16 * apart[s], "f4"), intrinsics=camera
        )
        for f in range(1, 64):
            (folder / f"{f}.npz").hardlink_to(folder / "0.npz")
    settings = [
        (f"pumpire/{t}", track)
        for t in ("image", "video")
        for track in ("estimation", "completion")
    ]
    for task, track in settings:
        if track == "estimation":
            imported(board, task, sheet)
        words = (
            "--task",
            task,
            "--track",
            track,
            "--method",
            "far",
            "--owner",
            "a",
            "--quantity",
            "depth",
        )
        run("pack", tmp_path / "maps", *words, board=board)
    run("score", board=board)
    for task, track in settings:
        cells = table(board, task, "--track", track)
        for split, scenes in (("normal", ~hard), ("challenge", hard)):
            far = {metric: cells[split, "", "far", metric] for metric in ("re", "ae", "rank")}
            assert (far["re"]["value"], far["re"]["n"], far["rank"]["value"]) == (
                0.08,
                scenes.sum() * 64,
                1,
            )
            assert far["ae"]["value"] == approx(0.08 * apart[scenes].mean(), abs=5e-4)
            rsd = (sensor.std(1, ddof=1) / sensor.mean(1))[scenes].mean()
            assert cells[split, "", "sensor", "rsd"]["value"] == approx(rsd, abs=5e-4)
        assert not any(key[3] == "rank" for key in cells if key[2].startswith("reported:"))


def test_a_sheet_inside_the_board_is_kept_out_of_git(board):
    sheet = board / "my [answers] *.csv"
    sheet.write_text(SHEETS["uniqa3d/camera-pose"])
    for _ in range(2):
        run("import", "table", sheet, "--task", "uniqa3d/camera-pose", board=board)
    subprocess.run(["git", "init", "-q"], cwd=board, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=board)
    assert b"items.jsonl" in listed and b"answers" not in listed
    assert (board / ".gitignore").read_text().count("answers") == 1
