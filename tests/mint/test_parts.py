"""The answers of a minted live part tell nothing about those of the final part."""

import json
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

from spatialboard.opening import open_board
from spatialboard_evaluator.authoring.mint.camera_pose import CAMERA_POSE, CameraMove
from spatialboard_evaluator.authoring.mint.open_scenes import assemble_sides
from spatialboard_evaluator.authoring.mint.questions import SpatialQuestion
from spatialboard_evaluator.authoring.mint.record import MintRecord
from spatialboard_evaluator.authoring.mint.scene_assignment import Assignment
from spatialboard_evaluator.authoring.mint.scene_parts import SceneDraw
from spatialboard_evaluator.authoring.mint.secret_seed import SecretSeed
from spatialboard_evaluator.authoring.mint.settings import MintSettings
from spatialboard_evaluator.authoring.mint.spatial_vqa import SPATIAL_VQA, FrameQuestion
from spatialboard_evaluator.parts import read_draw, unit_of
from spatialboard_evaluator.truth import read_truth
from tests.boards import snapshot
from tests.commands import run
from tests.mint.test_open_split import slopes

pytestmark = pytest.mark.xdist_group("mint")

DRAW = ".private/truth/slopes/parts.json"


@dataclass(frozen=True)
class Place:
    """Stands for a scene, and for its frames."""

    digest: str
    source: str = ""
    frames: tuple = ()


def move(scene, random):
    return CameraMove(scene, (scene, scene), "horizontal")


def question(scene, random):
    answer = "yes" if random.random() < 0.6 else "no"
    return FrameQuestion(scene, scene, 3, SpatialQuestion("relation", "", ("yes", "no"), answer, 0))


@pytest.mark.parametrize(("recipe", "ask"), [(CAMERA_POSE, move), (SPATIAL_VQA, question)])
def test_whoever_knows_every_live_answer_is_at_chance_on_the_final_part(recipe, ask):
    """They give the option that is rarer in the live part, to every question."""
    accuracy = defaultdict(list)
    for seed in range(150):
        random, secret = np.random.default_rng(seed), SecretSeed(bytes([seed]))
        scenes = [Place(str(n)) for n in range(30)]
        dealt = Assignment(recipe, {s: [ask(s, random) for _ in range(3)] for s in scenes})
        drawn = SceneDraw([dealt], (), MintSettings(), secret)
        live = drawn.live(drawn.after(None, MintRecord(), 0.5))
        for balanced, apart in (("whole", None), ("by part", drawn.pools(live))):
            [task] = assemble_sides(dealt, (), drawn.settings, secret, apart)
            known = Counter(d.truth["answer"] for d in task.drafts if d.scene in live)
            guess = min(sorted(known), key=known.get)
            final = [d.truth["answer"] == guess for d in task.drafts if d.scene not in live]
            accuracy[balanced].append(np.mean(final))
    assert np.mean(accuracy["whole"]) > 0.53
    assert np.mean(accuracy["by part"]) == pytest.approx(0.5, abs=0.003)


def parts(root):
    return read_draw(open_board(root), "slopes").units


def test_score_uses_the_parts_that_mint_balanced(board, tmp_path):
    folder = slopes(tmp_path / "slopes", 26, "relative-depth")
    assert "held out whole" not in run("mint", folder, board=board).out
    minted = parts(board)
    run("score", board=board)
    assert parts(board) == minted
    opened = open_board(board)
    truth = read_truth(opened, opened.task("slopes/relative-depth").hidden_side)
    counts = defaultdict(Counter)
    for item, line in zip(truth.task.items, truth.lines, strict=True):
        farther, nearer = item.points if line.answer == "1" else item.points[::-1]
        counts[item.split, minted[unit_of(item)]].update([line.answer, farther[0] < nearer[0]])
    assert len(counts) == 4 and all(len(set(each.values())) == 1 for each in counts.values())
    assert "Nothing changed" in run("mint", folder, board=board).out
    shutil.rmtree((board / DRAW).parent)
    assert "restored" in run("mint", folder, board=board).out
    assert parts(board) == minted


def test_the_share_can_change_until_the_first_score_and_then_no_scene_moves(board, tmp_path):
    folder = slopes(tmp_path / "slopes", 40, holdout=0.25, val_scenes=0)
    run("mint", folder, board=board)
    assert Counter(parts(board).values()) == {"live": 30, "final": 10}
    definition = board / "benchmarks/slopes/benchmark.yml"
    definition.write_text(definition.read_text().replace("holdout: 0.25", "holdout: 0.75"))
    assert "with --replace" in run("score", board=board, expect=1).err
    run("mint", folder, "--replace", board=board)
    run("score", board=board)
    assert Counter((scored := parts(board)).values()) == {"live": 10, "final": 30}
    definition.write_text(definition.read_text().replace("holdout: 0.75", "holdout: 0.25"))
    # Each scene gains a first frame, and so another name.
    for number, scene in enumerate(sorted(folder.glob("secret-*"))):
        for kind, ending in (("rgb", "jpg"), ("depth", "npy")):
            (scene / kind).mkdir()
            content = (scene / f"{kind}.{ending}").rename(scene / kind / f"1.{ending}").read_bytes()
            extra = bytes([number]) * (kind == "rgb")
            (scene / kind / f"0.{ending}").write_bytes(content + extra)
    before = part_by_folder(board)
    run("mint", folder, "--replace", board=board)
    assert len(parts(board)) == 2 * len(scored) and part_by_folder(board) == before


def part_by_folder(root):
    board = open_board(root)
    truth, units = read_truth(board, board.task("slopes/dense-depth")), parts(root)
    return {
        line.attribute("source")[0].split("/")[0]: units[unit_of(item)]
        for item, line in zip(truth.task.items, truth.lines, strict=True)
    }


def test_a_benchmark_that_was_balanced_whole_is_minted_again_as_it_was(board, tmp_path):
    folder = slopes(tmp_path / "slopes", 22, "relative-depth", val_scenes=0, holdout=0)
    run("mint", folder, board=board)
    assert not (board / DRAW).exists()
    record = board / ".private/mint/slopes.json"
    stored = json.loads(record.read_text())
    record.write_text(json.dumps({key: stored[key] for key in ("format", "seed", "frames")}))
    definition = board / "benchmarks/slopes/benchmark.yml"
    definition.write_text(definition.read_text().replace("holdout: 0.0\n", ""))
    run("score", board=board)
    before = snapshot(board / "benchmarks"), parts(board)
    for options in ((), ("--replace",)):
        run("mint", slopes(folder, 22, "relative-depth"), *options, board=board)
        assert (snapshot(board / "benchmarks"), parts(board)) == before


def test_splits_that_share_their_scenes_need_only_as_many_more_as_make_twenty(board, tmp_path):
    folder = slopes(tmp_path / "slopes", 16, "relative-depth", val_scenes=0)
    assert run("mint", folder, board=board).out.count("It has 16, and needs 4 more") == 2
    slopes(folder, 20, "relative-depth", val_scenes=0)
    assert "held out whole" not in run("mint", folder, "--replace", board=board).out


def test_scenes_that_are_added_later_leave_the_earlier_questions_as_they_were(board, tmp_path):
    """Balancing drops only questions with the commoner answer, so two editions would tell those."""

    def questions():
        task = open_board(board).task("slopes/relative-depth")
        return {(item.scene, item.id) for item in task.items}

    folder = slopes(tmp_path / "slopes", 24, "relative-depth", val_scenes=0)
    run("mint", folder, board=board)
    run("score", board=board)
    for count in (44, 47):
        before = questions()
        run("mint", slopes(folder, count, "relative-depth", val_scenes=0), "--replace", board=board)
        earlier = {scene for scene, _ in before}
        assert {each for each in questions() if each[0] in earlier} == before < questions()
    assert "Nothing changed" in run("mint", folder, board=board).out
