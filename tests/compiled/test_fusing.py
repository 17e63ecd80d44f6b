"""A compiled pass gives what NumPy gives for the same formula."""

import math

import numpy as np
import pytest
from pytest import approx

from spatialboard.arrays import namespace
from spatialboard.compiled.fusing import as_float32, mapped, summed
from spatialboard.compiled.loops import compiled_loop
from spatialboard.compiled.tracing import Untraceable

UNUSUAL = [0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, 1e-42, 3e38]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def everything(a, b):
    xp = namespace(a)
    return (
        *(a + b, 2 - a, a * b, 3 / a, a / b, -a, abs(a), a**2, a**-1, xp.sqrt(a), xp.square(a)),
        *(a < b, a <= b, a == b, a != b, a > 1, a >= 1, (a > 0) & (b > 0), (a > 0) | ~(b > 0)),
        *(xp.minimum(a, b), xp.maximum(a, b), xp.maximum(1, a), a.clip(0, 1), xp.clip(a, None, 2)),
        *(xp.where(a > b, a, 7), (a > 0) * b, (a > 0) ^ (b > 0), xp.logical_not(a)),
        *(xp.isnan(a), xp.isinf(a), xp.isfinite(a), xp.astype(a, xp.float64) + b, xp.ones_like(a)),
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_operations_are_exact_on_every_pair_of_unusual_values(dtype):
    a, b = np.array(np.meshgrid(UNUSUAL, UNUSUAL), dtype)
    for found, expected in zip(mapped(everything, a, b), everything(a, b), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ["log", "log2", "log10", "exp"])
def test_logarithms_and_powers_are_right_to_the_last_digits(name, dtype):
    random, info = np.random.default_rng(0), np.finfo(dtype)
    exponents = random.uniform(info.minexp - info.nmant, info.maxexp, 20_000)
    near_one = 1 + random.normal(size=20_000) * 10 ** random.uniform(-7, 0, 20_000)
    x = np.concatenate([2**exponents, exponents * 0.7, near_one, UNUSUAL]).astype(dtype)[None]
    found = mapped(lambda x: getattr(namespace(x), name)(x), x)
    expected = getattr(np, name)(x.astype(np.longdouble)).astype(dtype)
    np.testing.assert_allclose(found, expected, 3 * info.eps, info.smallest_subnormal)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", ">i8"])
def test_integers_meet_fractions_as_in_numpy(dtype):
    def formula(x):
        return x >= 0.5, x * 0.5, x == 2.5, ~x, x + 1, namespace(x).isfinite(x)

    whole = np.arange(22).astype(dtype).reshape(2, 11)
    for found, expected in zip(mapped(formula, whole), formula(whole), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_every_half_precision_number_is_widened_as_numpy_does():
    halves = np.arange(65536, dtype="u2").view("f2").reshape(128, -1, 2)
    for each in halves, halves[:, ::3], halves.astype(">f2"):
        np.testing.assert_array_equal(as_float32(each), each.astype("f4"), strict=True)


def products(a, b, mask):
    yield from (mask, a * b, a > b, namespace(a).astype(a, np.float64))


@pytest.mark.parametrize("seed", range(40))
def test_any_size_and_layout_is_summed_under_its_mask(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 6), random.choice([1, 2, 7, 8, 9, 255, 256, 257, 1000])
    whole = random.random((height + 2, width + 3, 3), "f4")
    a = whole[1:-1, 2:-1, 0]
    b = [
        whole[2:, 3:, 1].copy(),
        np.asfortranarray(whole[2:, 3:, 1]),
        whole[2:, 3:, 1].copy()[::-1, ::-1],
        whole[2:, 3:, 1].astype(">f4"),
        whole[2:, :1, 1].copy(),
        whole[:1, 3:, 1].copy(),
    ][seed % 6]
    mask = random.random(a.shape) < 0.7
    a[~mask] = random.choice([np.nan, np.inf], (~mask).sum())
    expected = [math.fsum(term[mask].tolist()) for term in products(a, b, mask)]
    assert summed(products, a, b, mask)[:, 0] == approx(expected, rel=1e-6)


def test_a_long_row_of_equal_values_loses_no_digits():
    tenths = np.full((1, 20_000_003), 0.1, "f4")
    count, total = summed(lambda x: (x > 0, x), tenths)[:, 0]
    assert (count, total / count) == (tenths.size, approx(0.1, rel=1e-6))


@pytest.mark.parametrize("shapes", [[(4, 8), (4, 7)], [(2, 4, 8), (4, 8)], [(8,), (4, 8)]])
def test_maps_that_do_not_fit_together_are_never_read(shapes):
    with pytest.raises(ValueError, match=r"broadcast|one frame"):
        mapped(lambda a, b: a + b, *map(np.ones, shapes))


def in_place(x):
    y = x
    y *= 2
    return x


@pytest.mark.parametrize(
    "formula", [lambda x: x if x > 0 else -x, lambda x: (x > 0) + (x > 1), np.sum, in_place]
)
def test_what_an_array_would_do_differently_is_not_traced(formula):
    with pytest.raises((Untraceable, TypeError)):
        mapped(formula, np.ones((2, 2)))


def test_a_loop_may_use_nothing_that_its_cache_would_not_see():
    with pytest.raises(TypeError, match="UNUSUAL"):
        compiled_loop(lambda values: UNUSUAL[0])
    step = 2
    with pytest.raises(TypeError, match="step"):
        compiled_loop(lambda values: step)
