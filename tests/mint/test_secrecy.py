"""Nothing on the public side says what is private."""

import json
import re
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from spatialboard.opening import open_board
from spatialboard_evaluator.authoring.mint.secret_seed import (
    SecretSeed,
    balanced_draw,
    in_equal_numbers,
)
from spatialboard_evaluator.truth import read_truth
from tests.boards import new_board, snapshot
from tests.commands import run

pytestmark = pytest.mark.xdist_group("mint")

PUBLIC_FIELDS = {
    *("id", "split", "scene", "group", "frame", "images", "width", "height", "sizes", "points"),
    *("question", "options", "letters", "intrinsics", "prior", "prior_scale", "sparse_priors"),
}


def test_the_public_side_has_no_seed_source_or_truth(minted):
    root, report = minted
    record = root / ".private" / "mint" / "rooms.json"
    seed = json.loads(record.read_text())["seed"]
    assert record.stat().st_mode & 0o077 == 0 and seed not in report
    for name, content in snapshot(root / "benchmarks").items():
        assert re.fullmatch(
            r"rooms/(benchmark\.yml|[a-z-]+/(items\.jsonl|contact-sheet\.jpg"
            r"|(images|priors)/[a-z]{12}(-\d+)?\.(jpg|png)))",
            name,
        )
        assert seed.encode() not in content
        if name.endswith(".jsonl"):
            assert not re.search(rb"(depth|pose|object|distance|vqa|matching)-\d", content)
            assert all(json.loads(line).keys() <= PUBLIC_FIELDS for line in content.splitlines())


def test_items_and_file_times_follow_the_secret_names(minted):
    for task in open_board(minted[0]).tasks.values():
        keys = [(item.scene, item.group or "", item.frame or 0, item.id) for item in task.items]
        assert keys == sorted(keys)
        files = dict.fromkeys(name for item in task.items for name in item.images)
        times = [(task.folder / name).stat().st_mtime_ns for name in files]
        assert times == sorted(times)


def test_a_videos_files_sort_in_frame_order_and_tell_no_more_than_its_groups(minted):
    task, groups = open_board(minted[0]).task("rooms/distance-video"), {}
    for item in task.items:
        groups.setdefault(item.group, []).append(item)
    images = {item.images[0] for item in task.items}
    assert len(images) < len(task.items)
    for group in groups.values():
        for names in ([item.images[0] for item in group], [item.prior for item in group]):
            assert names == sorted(set(names))
    # Anybody can work the names' order out from the items, so it gives nothing away.
    public = TopologicalSorter()
    for group in groups.values():
        public.add(group[0].images[0])
        for earlier, later in pairwise(group):
            public.add(later.images[0], earlier.images[0])
    assert list(public.static_order()) == sorted(images)


def test_a_photographs_metadata_stays_behind(board, captures):
    folder = captures("dense-depth-0")
    path, exif = folder / "dense-depth-0" / "rgb" / "0.jpg", Image.Exif()
    exif[0x010E] = "focal length 26 mm, the kitchen"
    Image.open(path).copy().save(path, exif=exif, comment="the kitchen")
    assert b"the kitchen" in path.read_bytes()
    run("mint", folder, board=board)
    assert not any(b"kitchen" in content for content in snapshot(board / "benchmarks").values())


def test_two_boards_share_no_id(captures, tmp_path):
    folder, ids = captures("relative-depth-0", "relative-depth-1", "dense-depth-0"), []
    for root in (new_board(tmp_path / "first"), new_board(tmp_path / "second")):
        run("mint", folder, board=root)
        ids.append({item.id for task in open_board(root).tasks.values() for item in task.items})
    assert ids[0] and not ids[0] & ids[1]


def test_no_view_is_shown_twice_and_no_pasted_from_view_at_all(minted):
    board = open_board(minted[0])
    for name in ("camera-pose", "keypoint-matching", "moved-object"):
        views = [
            t.attribute("source") for t in read_truth(board, board.task(f"rooms/{name}")).lines
        ]
        shown = [view for item in views for view in item[:2]]
        assert len(shown) == len(set(shown))
        assert not set(shown) & {view for item in views for view in item[2:]}


def test_no_marked_point_has_a_twin_in_the_other_split(minted):
    task, seen = open_board(minted[0]).task("rooms/relative-depth"), []
    for item in task.items:
        upright = (
            np.subtract(item.size, 1) - item.points if item.split == "flipped" else item.points
        )
        seen += [(item.scene, *point) for point in np.array(upright).tolist()]
    assert len(seen) == len(set(seen))


@pytest.mark.parametrize("seed", range(20))
def test_decks_and_trimming_balance(seed):
    random = SecretSeed(bytes([seed])).random("test")
    dealt = balanced_draw("ABC", count := int(random.integers(1, 50)), random)
    counts = [dealt.count(choice) for choice in "ABC"]
    assert sum(counts) == count and max(counts) - min(counts) <= 1
    things = random.integers(0, 3, count).tolist()
    kept = in_equal_numbers(things, lambda thing: thing, 3, random)
    assert [kept.count(kind) for kind in range(3)] == [min(map(things.count, range(3)))] * 3


def test_the_odd_card_of_a_deck_is_any_card():
    firsts = [balanced_draw("AB", 1, SecretSeed(bytes([seed])).random())[0] for seed in range(200)]
    assert 70 < firsts.count("A") < 130
