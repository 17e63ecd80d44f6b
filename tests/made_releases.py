"""Tiny releases in the layouts that the papers' authors use. Every value in them is made up."""

import csv
import json
from string import ascii_uppercase

# Each pair has its markers' rows, their depths, and what the workers ada, bob and eve click.
# A click is on marker 1 or 2, "beside" marker 1 or on "both". The first two workers are mostly
# right, and eve is mostly wrong. The last two regular pairs have no agreed answer.
REGULAR_PAIRS = [
    ((100, 300), (30, 6), (1, 1, 2)),
    ((310, 150), (5, 12.5), (2, 2, 1)),
    ((120, 200), (8, 9.5), (1, 1, 2)),
    ((250, 250), (4, 8), (2, 2, 1)),
    ((180, 180), (45, 15), (1, 1, None)),
    ((140, 280), (20, 10), (1, 2, 2)),
    ((170, 270), (20, 10), ("beside", "both", 1)),
]
FLIPPED_PAIRS = [
    ((275, 75), (30, 6), (1, 1, 2)),
    ((65, 225), (5, 12.5), (2, 2, 1)),
    ((125, 125), (4, 8), (2, 2, 1)),
    ((175, 255), (9.5, 8), (2, 2, 2)),
]
MARKER_COLUMNS = (304, 936)
_BATCH_COLUMNS = [
    "WorkerId",
    "Input.image_url",
    "Answer.annotatedResult.inputImageProperties.height",
    "Answer.annotatedResult.inputImageProperties.width",
    "Answer.annotatedResult.keypoints",
    # Mechanical Turk leaves these two out of every row.
    "Approve",
    "Reject",
]


def write_uniqa3d(root):
    """Each set holds its pairs five times over, as fewer than ten items get no published score.

    The pairs are numbered from 000250.
    """
    (study := root / "Human_Study/relative_depth").mkdir(parents=True)
    for name, batch, pairs in (
        ("kitti_1000", "Batch_500.csv", REGULAR_PAIRS),
        ("kitti_500_flipud", "Batch_250_flipud.csv", FLIPPED_PAIRS),
    ):
        (folder := root / f"benchmark_data/relative_depth/{name}_meta").mkdir(parents=True)
        lines = [_BATCH_COLUMNS]
        for number, (rows, depths, clicks) in enumerate(pairs * 5, start=250):
            (folder / f"{number:06}_meta.json").write_text(json.dumps(_meta(rows, depths)))
            lines += [
                [worker, f"{number:06}_rgb.png", 376, 1241, json.dumps(_keypoints(rows, click))]
                for worker, click in zip(("ada", "bob", "eve"), clicks, strict=True)
            ]
        with (study / batch).open("w", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(lines)
    return root


def _meta(rows, depths):
    return {
        "depths": [f"{depth:.3f}" for depth in depths],
        "classes": ["road", "vegetation"],
        "classes_raw": ["0", "8"],
        "sample_mode": "symmetric" if rows[0] == rows[1] else "random",
        "sample_coord": [[str(y), str(x)] for y, x in zip(rows, MARKER_COLUMNS, strict=True)],
    }


def _keypoints(rows, click):
    # A hand misses the marker's centre by a little.
    first, second = ({"x": x + 2, "y": y - 3} for y, x in zip(rows, MARKER_COLUMNS, strict=True))
    beside = first | {"x": MARKER_COLUMNS[0] + 5}
    return {1: [first], 2: [second], "both": [first, second], "beside": [beside], None: []}[click]


def write_inconsistency(root):
    """27 pairs, each of its own scene. A third have 5 letters, a third 10 and a third 20."""
    records = [
        {
            "pair_id": f"pair_{number:02}",
            "scene_id": f"room_{number}",
            "mode": "fit_bbox",
            "A": {"cam": "00", "frame": "0002"},
            "B": {"cam": "00", "frame": "0001"},
            "moved_object_id": number,
            "moved_object_letter": ascii_uppercase[number % letters],
            "num_labels": letters,
            "depth_bucket": ("low", "medium", "high")[number // 9],
            "lighting_bucket": "medium",
            "plausibility_bucket": "pi",
            "scene_class": "Kitchen",
            "object_class": "chair",
            "a_path": f"pair_{number:02}/A.jpg",
            "b_path": f"pair_{number:02}/B.jpg",
        }
        for number, letters in enumerate([5, 10, 20] * 9)
    ]
    root.mkdir(parents=True)
    release = {"version": 2, "description": "Made up.", "records": records, "groupings": {}}
    (root / "public_eval_annotations.json").write_text(json.dumps(release))
    return root
