"""`items`, `pack` and `evaluate`, as a researcher runs them."""

import csv
import hashlib
import io
import json

import numpy as np
import pytest
import yaml
from PIL import Image

from spatialboard import limits
from spatialboard.board.submissions import read_submission
from spatialboard.opening import open_board
from tests.boards import add_task, new_board, snapshot
from tests.commands import cells, run, table
from tests.made_releases import write_uniqa3d
from tests.maps.scenes import TASK, small_scene, unproject, write

ORDER = "uniqa3d/relative-depth"
# For each split: its items, how many "higher is farther" gets right in words and as a map (where
# markers on one row tie), and the words' kappa with the human answers.
HIGHER_IS_FARTHER = {
    "made": [("regular", 25, 15, 10, 0.615), ("flipped", 20, 10, 5, -0.5)],
    "real": [("regular", 280, 176, 109, 0.240), ("flipped", 157, 58, 12, -0.284)],
}


@pytest.fixture
def uniqa3d(tmp_path, request):
    if getattr(request, "param", "made") == "real":
        release = request.getfixturevalue("shared") / "data/uniqa3d"
    else:
        release = write_uniqa3d(tmp_path / "release")
    board = new_board(tmp_path / "board", papers=True)
    run("import", "uniqa3d", release, board=board)
    return board


def higher_is_farther(board, path):
    items = open_board(board).task(ORDER).items
    rows = (f"{i.id},{1 if i.points[0][1] < i.points[1][1] else 2}\n" for i in items)
    path.write_text("id,answer\n" + "".join(rows))
    return path


@pytest.mark.parametrize(
    ("uniqa3d", "counts"), HIGHER_IS_FARTHER.items(), indirect=["uniqa3d"], ids=HIGHER_IS_FARTHER
)
def test_higher_is_farther_as_answers_and_as_maps(uniqa3d, counts, tmp_path):
    mine = ["--task", ORDER, "--owner", "ada", "--method"]
    run("pack", higher_is_farther(uniqa3d, tmp_path / "a.csv"), *mine, "words", board=uniqa3d)
    # One file for each size of image, under the release's own names: a folder a split.
    for item in open_board(uniqa3d).task(ORDER).items:
        if not (ramp := tmp_path / f"{item.width}x{item.height}.npy").exists():
            write(ramp, np.tile(np.linspace(50, 2, item.height, dtype="f4")[:, None], item.width))
        (tmp_path / item.split).mkdir(exist_ok=True)
        (tmp_path / f"{item.id}_rgb.npy").symlink_to(ramp)
    paths = [f"{split}={tmp_path / split}" for split in ("regular", "flipped")]
    run("pack", *paths, *mine, "maps", "--quantity", "depth", board=uniqa3d)
    run("score", board=uniqa3d)
    found = table(uniqa3d, ORDER)
    for split, n, words, maps, kappa in counts:
        assert found[split, "", "words", "accuracy"]["value"] == round(100 * words / n, 2)
        assert found[split, "", "words", "kappa"]["value"] == kappa
        assert found[split, "", "maps", "accuracy"]["value"] == round(100 * maps / n, 2)


def test_evaluate_alone_and_among_the_board(uniqa3d, tmp_path):
    answers = higher_is_farther(uniqa3d, tmp_path / "a.csv")
    run("pack", answers, "--task", ORDER, "--owner", "ada", "--method", "yours", board=uniqa3d)
    run("score", board=uniqa3d)
    before, words = snapshot(uniqa3d), ["evaluate", answers, "--task", ORDER, "--format", "csv"]
    alone = cells(run(*words, board=uniqa3d).out)
    assert {key[2] for key in alone} == {"yours", "human", "chance"}
    assert "rank" not in {key[3] for key in alone}
    assert alone["regular", "", "yours", "accuracy"]["value"] == pytest.approx(100 * 15 / 25)
    among = cells(run(*words, "--with-board", board=uniqa3d).out)
    assert among["regular", "", "yours", "accuracy"]["value"] == 60
    assert among["regular", "", "yours (local)", "rank"] == among["regular", "", "yours", "rank"]
    assert any(key[2].startswith("reported:") for key in among)
    sliced = cells(run(*words, "--by", "sampling", board=uniqa3d).out)
    assert {key[1] for key in sliced} == {"sampling=symmetric", "sampling=random"}
    assert snapshot(uniqa3d) == before


@pytest.mark.parametrize("quantity", ["depth", "points"])
def test_a_bundle_of_6400_frames_is_under_a_megabyte(tmp_path, quantity):
    draw, board = np.random.default_rng(0), new_board(tmp_path / "board")
    items = [
        {"id": f"{scene}/{n}", "split": "test", "scene": f"{scene}", "width": 16, "height": 9}
        | {"points": draw.integers(1, 8, (2, 2)).tolist()}
        for scene in range(100)
        for n in range(64)
    ]
    add_task(board, "big/pairs", items, [], kind="distance")
    for scene in range(100):
        # Noise, which does not compress.
        depth, focal = draw.uniform(0.5, 9, (64, 9, 16)), draw.uniform(10, 20, 64)
        cloud = unproject(np.ones((9, 16)), (15, 15, 7.5, 4)) * depth[..., None]
        arrays = {"depth": depth, "focal": focal} if quantity == "depth" else {"points": cloud}
        np.savez(tmp_path / f"{scene}.npz", **arrays)
    words = ["--task", "big/pairs", "--method", "m", "--owner", "ada", "--quantity", quantity]
    assert "6,400 of 6,400" in run("pack", tmp_path, *words, board=board).err
    assert 400_000 < (board / "submissions/m/big.pairs.default.sealed").stat().st_size <= 10**6


@pytest.fixture
def scene(tmp_path):
    scene = small_scene(tmp_path, frames=2)
    return scene.write({f"{i}.npz": {"depth": scene.depth, "K": scene.K} for i in scene.ids})


def test_pack_says_what_it_understood_and_what_to_do(scene):
    said = scene.pack("--quantity depth")
    median = (scene.depth[16, 22] + scene.depth[46, 70]) / 2
    for words in ("2 of 2", "96×64, the image's size", f"{median:.4g} m", "61.9° across", "0.0 %"):
        assert words in said
    assert "git add submissions/m" in said and "pull request" in said
    run("check", board=scene.board)


@pytest.mark.parametrize("name", ["no", "1.10", "a: b # c", "*star", "Ünï 模型"])
def test_any_name_makes_a_valid_description(scene, name):
    words = ["--task", TASK, "--track", "own", "--method", "m", "--owner", "@Ada", "--name", name]
    run("pack", scene.out, *words, "--quantity", "depth", board=scene.board)
    submission = read_submission(scene.board / "submissions/m")
    assert (submission.name, submission.owner) == (name, "ada")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffname: Mine\r\nowner: ada\r\n",
        "# My method\n---\n\nName:   Mine  \n\nOwner: '@Ada'\ndescription:\n",
    ],
)
def test_a_description_as_people_save_it_is_kept(scene, text):
    (scene.board / "submissions/m").mkdir(parents=True)
    (scene.board / "submissions/m/submission.yml").write_bytes(text.encode())
    scene.pack("--quantity depth")
    assert (scene.board / "submissions/m/submission.yml").read_bytes() == text.encode()
    assert read_submission(scene.board / "submissions/m").name == "Mine"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--owner bob", "belongs to ada"),
        ("--method M", "only in case"),
        ("--method ../m", "method id"),
        ("--owner a.b", "GitHub handle"),
        ("--name Other", "Change the name there"),
        ("--task room/pears", "Did you mean 'room/pairs'?"),
        ("--track mine", "has no track"),
        ("--scale -1", "positive number"),
        ("--focal 80 --fov 60", "Keep one"),
        ("--intrinsics nowhere.txt", "nowhere.txt: cannot be read"),
        ("--preview a.jpg", ".png"),
        ("nowhere", "no such file"),
        ("train=.", "has no split 'train'"),
    ],
)
def test_mistakes_leave_the_earlier_bundle(scene, options, said):
    scene.pack("--quantity depth")
    assert said in scene.refusal(f"--quantity depth {options}")


def test_a_large_bundle_stays_out_of_git(scene, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_IN_GIT_BYTES", 500)
    said = scene.pack("--quantity depth", task=scene.add_dense())
    assert list(snapshot(scene.board / "submissions")) == ["m/submission.yml"]
    (bundle,) = scene.board.rglob("*.sealed")
    assert (bundle.parent / ".gitignore").read_text() == "*\n"
    (entry,) = yaml.safe_load(said[said.index("     bundles:") : said.index("\n3. ")])["bundles"]
    assert entry["sha256"] == hashlib.sha256(bundle.read_bytes()).hexdigest()
    assert (entry["task"], entry["track"]) == ("room/dense", "own")


def test_the_preview_shows_a_flip(scene, tmp_path):
    def light_above_less_below():
        scene.pack(f"--quantity depth --preview {tmp_path / 'p.png'}")
        grey = np.asarray(Image.open(tmp_path / "p.png").convert("L"), float)
        return grey[50, 250] - grey[340, 250]

    # The plane is nearer, so lighter, at the bottom.
    assert light_above_less_below() < -50
    scene.write({f"{i}.npz": {"depth": scene.depth[::-1], "K": scene.K} for i in scene.ids})
    assert light_above_less_below() > 50


def test_items_gives_only_what_the_track_gives(scene):
    def listed(*options):
        return run("items", TASK, *options, board=scene.board).out

    own, given = (json.loads(listed("--track", t, "--format", "json"))[0] for t in ("own", "given"))
    assert own["images"] == [str(scene.task.folder / "rgb/s/a_left.jpg")]
    assert given.keys() - own.keys() == {"intrinsics", "prior", "prior_scale", "sparse_priors"}
    assert given["intrinsics"] == list(scene.camera)
    text = listed("--track", "own", "--inputs", "/data")
    assert "/data/rgb/s/b_left.jpg" in text and "(22, 16) (70, 46)" in text and "80.0" not in text


def test_items_lists_questions_as_text(tmp_path):
    item = {"id": "q", "split": "a", "question": "=1+1?\x1b[2J", "options": {"A": "2", "B": "3"}}
    add_task(new_board(tmp_path), "quiz/sums", [item], [{"id": "q", "answer": "A"}], kind="choice")
    text = run("items", "quiz/sums", board=tmp_path).out
    assert "A: 2 | B: 3" in text and "\x1b" not in text
    out = run("items", "quiz/sums", "--format", "csv", board=tmp_path).out
    (row,) = csv.DictReader(io.StringIO(out))
    assert row["prompt"].startswith("'=1+1") and json.loads(row["options"]) == item["options"]
    assert row["prompt"].endswith("End your reply with 'Final answer:' and one option.")
