import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from spatialboard.kinds.registry import find_kind
from spatialboard_evaluator.statistics import bootstrap
from spatialboard_evaluator.statistics.estimates import estimate
from spatialboard_evaluator.statistics.places import Contender, rank_field, rank_ranges
from spatialboard_evaluator.statistics.subsets import Subset
from tests.boards import bare_task

DISTANCE = find_kind("distance")
ACCURACY = find_kind("choice").by_name["accuracy"]
FRAMES = 16


def scenes_of(scenes, frames=FRAMES):
    return Subset("s", "", np.arange(scenes * frames), np.repeat(np.arange(scenes), frames))


def correlated_errors(rng, rows, scenes):
    """Lognormal (σ = 1) scene errors, each shared by the scene's frames. The mean is e^½."""
    of_scene = np.repeat(rng.lognormal(0, 1, (rows, scenes)), FRAMES, axis=1)
    return of_scene * rng.uniform(0.7, 1.3, of_scene.shape)


@pytest.mark.parametrize("scenes", [3, 777, 4801])
def test_draws_are_those_of_one_generator_per_block(scenes):
    values, step = np.random.default_rng(0).random(scenes), 2**22 // scenes
    expected = [
        values[np.random.default_rng([5, block]).integers(scenes, size=(rows, scenes))].sum(1)
        for block, rows in enumerate(np.diff([*range(0, 2000, step), 2000]))
    ]
    assert bootstrap.resample(values[None, None], 5)[0, 0] == approx(np.hstack(expected), rel=1e-12)


def test_many_scenes_take_little_more_memory_than_a_byte_per_count():
    values = np.random.default_rng(0).random((1, 9, 4800))
    tracemalloc.start()
    bootstrap.resample(values, seed=4800)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 4800 * bootstrap.DRAWS


@pytest.mark.parametrize("scenes", [76, 24])
def test_interval_covers_the_true_mean(scenes):
    errors = correlated_errors(np.random.default_rng(scenes), 1500, scenes)
    found = estimate(DISTANCE.by_name["ae"], errors[:, None], scenes_of(scenes))
    assert 0.90 <= np.mean((found.low <= np.exp(0.5)) & (np.exp(0.5) <= found.high)) <= 0.98


@pytest.mark.parametrize("scenes", [76, 24])
def test_equally_good_methods_share_a_rank_range(scenes):
    rng, trials, group = np.random.default_rng(scenes), 600, scenes_of(scenes)
    d = 1 + 0.1 * correlated_errors(rng, 2 * trials, scenes)
    terms = {"ae": [d - 1], "re": [d - 1], "le": [np.log(d)], "rsd": [d, np.ones_like(d)]}
    terms |= {f"delta_1_{t:02}": [d < 1 + t / 100] for t in (5, 10, 25)}
    found = {
        name: estimate(DISTANCE.by_name[name], np.stack(parts, axis=1), group, "draws")
        for name, parts in terms.items()
    }
    task, shared = bare_task("distance"), 0
    for first in range(0, 2 * trials, 2):
        rows = [
            Contender(
                "scored",
                str(at),
                {name: e.value[at] for name, e in found.items()},
                {name: e.draws[at] for name, e in found.items()},
            )
            for at in (first, first + 1)
        ]
        ranks = [c.estimates for c in rank_field(task, group, rows)[0] if c.metric.name == "rank"]
        shared += all(
            (low, high) == (1, 2) for e in ranks for low, high in zip(e.low, e.high, strict=True)
        )
    assert 0.92 <= shared / trials <= 0.98


@pytest.mark.parametrize(("hits", "items"), [(230, 280), (0, 10), (10, 10), (58, 157)])
def test_wilson_matches_scipy(hits, items):
    found = estimate(ACCURACY, (np.arange(items) < hits)[None, None], scenes_of(items, 1))
    expected = stats.binomtest(hits, items).proportion_ci(method="wilson")
    assert (found.low[0], found.high[0]) == approx(
        (100 * expected.low, 100 * expected.high), abs=1e-9
    )


def test_items_that_share_scenes_are_resampled_by_scene():
    right = np.arange(40) < 25
    found = estimate(ACCURACY, np.repeat(right, FRAMES)[None, None], scenes_of(40))
    expected = stats.bootstrap((100.0 * right,), np.mean, method="percentile", random_state=0)
    assert (found.low[0], found.high[0]) == approx(expected.confidence_interval, abs=2.6)


def test_a_perfect_score_on_few_scenes_is_not_certain():
    found = estimate(ACCURACY, np.ones((1, 1, 12 * FRAMES)), scenes_of(12))
    expected = stats.binomtest(12, 12).proportion_ci(method="wilson")
    assert (found.low[0], found.high[0]) == approx((100 * expected.low, 100))


def test_under_ten_scenes_there_is_no_interval():
    errors = correlated_errors(np.random.default_rng(0), 1, 9)
    found = estimate(DISTANCE.by_name["ae"], errors[:, None], scenes_of(9))
    assert np.isfinite(found.value[0]) and np.isnan(found.low[0]) and np.isnan(found.high[0])


@pytest.mark.parametrize(
    "errors", [[0.0] * 12, [0.3] * 12, [0.0] * 11 + [5.0], [*np.linspace(0, 1e-4, 11), 5.0]]
)
def test_an_interval_is_finite_where_scenes_hardly_differ(errors):
    found = estimate(DISTANCE.by_name["ae"], np.array([[errors]]), scenes_of(12, 1))
    assert 0 <= found.low[0] <= found.value[0] + 1e-12 <= found.high[0] + 2e-12 < 10


def test_each_draw_picks_as_many_scenes_as_there_are():
    for scenes in (10, 5000):
        assert (bootstrap.resample(np.ones((1, 1, scenes)), seed=3) == scenes).all()


@pytest.mark.parametrize("seed", range(8))
def test_rank_ranges_follow_their_definition(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 300))
    scores = np.round(rng.normal(0, 3, rows), 1)
    noise = rng.normal(size=(rows, bootstrap.DRAWS)) * rng.choice([0, 0.2, 1], (rows, 1))
    draws = np.round(scores[:, None] + noise + rng.normal(size=bootstrap.DRAWS) * (seed % 2), 1)
    beats = np.array(
        [(s < scores) & ((d < draws).mean(1) >= 0.975) for s, d in zip(scores, draws, strict=True)]
    )
    low, high = rank_ranges(scores, draws)
    assert low.tolist() == (1 + beats.sum(0)).tolist()
    assert high.tolist() == (rows - beats.sum(1)).tolist()


@pytest.mark.parametrize("largest", [1, 7.5, 10**4, 10**8])
def test_draws_are_exact_sums_whatever_the_size_of_the_statistics(largest):
    """Counts take a faster way, and so does a statistic that all methods share."""
    random = np.random.default_rng(3)
    statistics = random.integers(0, 2, (3, 2, 300)) * largest + random.integers(0, 2, (3, 2, 300))
    statistics[:, 0] = statistics[0, 0]
    picked = bootstrap.resample(np.eye(300)[None], 5)[0]
    assert (picked.sum(axis=0) == 300).all()
    assert (bootstrap.resample(statistics.astype(float), 5) == statistics @ picked).all()
