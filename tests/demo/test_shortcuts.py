"""Guesses that ignore the scene do no better than chance on the practice tasks."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import binomtest

from spatialboard.opening import open_board
from spatialboard_evaluator.truth import read_truth

pytestmark = pytest.mark.xdist_group("demo")

CHOICES = ("relative-depth", "camera-pose", "spatial-vqa", "moved-object")


def answered(demo_board, name):
    board = open_board(demo_board)
    truth = read_truth(board, board.task(f"practice/{name}").hidden_side)
    return truth.task, list(zip(truth.task.items, truth.lines, strict=True))


def about_chance(guesses):
    """Takes (item, truth, guess)."""
    right = sum(guess == line.answer for _, line, guess in guesses)
    chance = np.mean([1 / len(item.choices) for item, _, _ in guesses])
    return binomtest(right, len(guesses), chance).pvalue > 0.001


@pytest.mark.parametrize("name", CHOICES)
def test_every_option_is_right_equally_often(demo_board, name):
    places = defaultdict(list)
    for item, line in answered(demo_board, name)[1]:
        stratum = (
            item.split,
            len(item.choices),
            *map(line.attribute, ("sampling", "axis", "form")),
        )
        places[stratum].append(list(item.choices).index(line.answer))
    for (_, options, *_), found in places.items():
        assert np.ptp(np.bincount(found, minlength=options)) <= 1


@pytest.mark.parametrize("name", CHOICES)
def test_order_names_and_sizes_tell_nothing(demo_board, name):
    task, pairs = answered(demo_board, name)

    def size(item, view):
        return (task.folder / item.images[view]).stat().st_size

    for key in (
        lambda item: task.items.index(item),
        lambda item: item.id,
        lambda item: size(item, 0),
        lambda item: size(item, 0) / size(item, -1),
    ):
        ordered = sorted(pairs, key=lambda pair: key(pair[0]))
        guesses = [
            (item, line, list(item.choices)[at * len(item.choices) // len(pairs)])
            for at, (item, line) in enumerate(ordered)
        ]
        assert about_chance(guesses)


def test_half_of_the_pairs_mirror_each_other_and_their_side_tells_nothing(demo_board):
    counts = Counter()
    for item, line in answered(demo_board, "relative-depth")[1]:
        (x, y), (other_x, other_y) = item.points if line.answer == "1" else item.points[::-1]
        counts[item.split, y == other_y and x + other_x == item.width - 1, x < other_x] += 1
    for split in ("regular", "flipped"):
        assert len({count for key, count in counts.items() if key[0] == split}) == 1
    assert len(counts) == 8


@pytest.mark.parametrize("score", [lambda x, y: x, lambda x, y: y, lambda x, y: -abs(x - 160)])
def test_where_a_letter_stands_tells_nothing(demo_board, score):
    guesses = []
    for item, line in answered(demo_board, "moved-object")[1]:
        places = item.attribute("letters")
        guesses.append((item, line, max((score(*at), letter) for letter, at in places.items())[1]))
    assert about_chance(guesses)
