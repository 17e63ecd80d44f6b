"""One sweep over the truth: for several methods, on any number of cores, in bounded memory."""

import tracemalloc

import numpy as np
import pytest

from spatialboard import DepthMetrics, UserError
from spatialboard.bundles.refusals import Refusal
from spatialboard.forms.maps.predictions import Maps, WholeMap
from spatialboard.opening import open_board
from spatialboard_evaluator.scorers import true_maps
from spatialboard_evaluator.scorers.pixels import median
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board
from tests.scorers.made_maps import points_of
from tests.scorers.test_dense import ALIGNMENTS, CAMERA, dense_task, noisy, random_depth
from tests.scoring import maps, unit_items, unit_patches, unit_truth, whole_grid

RANDOM = np.random.default_rng(0)
TRUE = [random_depth(RANDOM, (48, 80) if at % 3 else (31, 17)) for at in range(12)]
GUESSES = [noisy(RANDOM, depth, blank=0.02 * (at % 2)) for at, depth in enumerate(TRUE)]


def scorer_of(root, task, device="cpu"):
    return scorer_for(read_truth(open_board(root), task), "default", device)


def as_bytes(terms):
    return {name: found.tobytes() for name, found in terms.items()}


def failing(errors):
    def load(position):
        if position in errors:
            raise errors[position]
        return maps(GUESSES).load(position)

    return Maps("depth", load)


def with_cores(monkeypatch, cores):
    monkeypatch.setattr("spatialboard.machine.usable_cores", lambda: cores)


def test_each_true_map_is_read_once_for_all_methods(tmp_path, monkeypatch, device):
    scorer = scorer_of(tmp_path, dense_task(tmp_path, TRUE, "scale"), device)
    methods = [
        maps(GUESSES),
        maps([None, *GUESSES[1:]], CAMERA),
        maps([1 / each[::2, ::2] for each in GUESSES], quantity="relative-inverse-depth"),
        maps([points_of(each, CAMERA).astype("f4") for each in GUESSES]),
    ]
    alone, opened, read = [as_bytes(scorer.score(m)) for m in methods], [], true_maps.read_depth
    monkeypatch.setattr(
        true_maps, "read_depth", lambda path, *a, **k: opened.append(path) or read(path, *a, **k)
    )
    assert [as_bytes(terms) for terms in scorer.score_each(methods)] == alone
    assert len(opened) == len(set(opened)) == len(TRUE)


@pytest.mark.parametrize("cores", [1, 3])
def test_a_method_fails_alone_and_at_its_first_fault(tmp_path, monkeypatch, device, cores):
    with_cores(monkeypatch, cores)
    scorer = scorer_of(tmp_path, dense_task(tmp_path, TRUE), device)
    misshapen = WholeMap(GUESSES[0][:5], whole_grid(GUESSES[0][::2]))
    refused, good, crashed, files, lied = scorer.score_each(
        [
            failing({4: Refusal("bad-content"), 5: Refusal("does-not-open")}),
            maps(GUESSES),
            failing({11: KeyError()}),
            failing({7: UserError("b.npy"), 2: UserError("a.npy")}),
            Maps("depth", lambda _: misshapen),
        ]
    )
    assert as_bytes(good) == as_bytes(scorer.score(maps(GUESSES)))
    assert (refused.reason, files.problems) == ("bad-content", ("a.npy", "b.npy"))
    assert (type(crashed), type(lied)) == (KeyError, ValueError)


def test_the_first_fault_of_the_truth_stops_all_methods(tmp_path, monkeypatch, device):
    with_cores(monkeypatch, 3)
    true = [depth * (1000 if at in (4, 5) else 1) for at, depth in enumerate(TRUE)]
    scorer = scorer_of(tmp_path, dense_task(tmp_path, true), device)
    with pytest.raises(UserError, match=r"4\.npy: .* millimetres"):
        scorer.score_each([failing({0: Refusal("bad-content")}), maps(GUESSES)])


def test_other_kinds_take_methods_one_by_one(tmp_path):
    items = unit_items(scenes=1, frames=2)
    task = add_task(new_board(tmp_path), "b/t", items, unit_truth(items, [1, 1]), kind="distance")
    crashed, terms = scorer_of(tmp_path, task).score_each([None, unit_patches([1.5, 2])])
    assert isinstance(crashed, AttributeError) and terms["re"].tolist() == [[0.5, 1]]


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_no_bit_of_a_score_depends_on_the_number_of_cores(tmp_path, monkeypatch, alignment):
    task, found = dense_task(tmp_path, TRUE, alignment), []
    batch = [np.stack([each[at] for at in range(12) if at % 3]) for each in (GUESSES, TRUE)]
    for cores in (1, 2, 5):
        with_cores(monkeypatch, cores)
        (metrics := DepthMetrics(align=alignment)).update(*batch)
        terms = scorer_of(tmp_path, task).score(maps(GUESSES, CAMERA))
        found.append((as_bytes(terms), metrics.compute()))
    assert found[0] == found[1] == found[2]


def test_memory_grows_with_neither_frames_nor_methods(tmp_path, monkeypatch):
    with_cores(monkeypatch, 1)
    true = random_depth(np.random.default_rng(1), (480, 640))
    guess, peaks = noisy(np.random.default_rng(2), true), []
    method = Maps("depth", lambda _: WholeMap(guess.copy(), whole_grid(guess)))
    for frames, methods in (3, 1), (30, 10):
        root = tmp_path / str(frames)
        scorer = scorer_of(root, dense_task(root, [true] * frames, "scale", line={"scale": 2}))
        scorer.score(method)
        tracemalloc.start()
        scorer.score_each([method] * methods + [failing({0: KeyError()})])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert true.nbytes < peaks[0] and peaks[1] < peaks[0] + true.nbytes / 2


@pytest.mark.parametrize("seed", range(24))
def test_a_median_is_exact_even_where_its_sample_misleads(seed):
    random = np.random.default_rng(seed)
    shape = (1, *random.choice([1, 5, 300, 600], 2))
    values = random.normal(size=shape).astype("f4")
    if seed % 3 == 1:
        values = values.round()
    if seed % 3 == 2:
        values[:, ::3, ::3] = values[:, ::5, ::5] = values[:, ::7, ::7] = 99
    mask = random.random(shape) < random.choice([0, 0.001, 0.5, 1])
    expected = np.median(values[mask]) if mask.any() else np.inf
    assert median(np.where(mask, values, np.float32(np.nan)), mask) == [expected]
