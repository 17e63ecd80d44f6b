"""The compact encoding of whole maps: what comes back, and what a stranger's bytes can do."""

import struct
import tracemalloc

import numpy as np
import pytest

from spatialboard.board.items import Item
from spatialboard.bundles.refusals import Refusal
from spatialboard.forms.maps.chunks import decode_frame, encode_frame
from spatialboard.forms.maps.compact import zstd
from spatialboard.forms.maps.predictions import WholeMap
from spatialboard.forms.maps.rounding import Tolerance
from tests.scoring import whole_grid

METRES = Tolerance("none", False, 1000)
ODD = np.array([np.nan, -np.nan, np.inf, -np.inf, 0, -0.0, -1, 1e-45, 3.4e38, -3.4e38], "f4")


def item_of(width, height):
    return Item(id="a", split="s", width=width, height=height)


def encoded(array, tolerance=None, item=None):
    item = item or item_of(*array.shape[1::-1])
    return encode_frame(WholeMap(array, whole_grid(array)), item, tolerance), item


def slope(height, width):
    down, across = np.ogrid[:height, :width]
    return (2 + np.sin(down / 37) + across / 91).astype("f4")


@pytest.mark.parametrize("seed", range(60))
def test_without_a_tolerance_every_bit_comes_back(seed):
    rng = np.random.default_rng(seed)
    array = slope(*rng.choice([1, 2, 3, 63, 64, 300, 401], 2))
    array = [
        array,
        array - 3,
        np.round(array, 2),
        array.astype("f2"),
        np.dstack([array, -array, 0 * array]),
        rng.integers(2**32, size=array.shape, dtype="u4").view("f4"),
    ][seed % 6]
    odd = rng.random(array.shape) < rng.choice([0, 0.001, 0.5, 1])
    with np.errstate(all="ignore"):
        array[odd] = rng.choice(ODD, odd.sum())
        chunk, item = encoded(array)
        assert decode_frame(chunk, item).values.astype(array.dtype).tobytes() == array.tobytes()
    assert len(chunk) <= 128 + array.nbytes


@pytest.mark.parametrize("seed", range(12))
def test_rounding_keeps_holes_and_its_bounds(seed):
    rng = np.random.default_rng(seed)
    array = slope(300, 401) ** rng.uniform(1, 3) * 10 ** rng.uniform(-3, 1)
    odd = rng.random(array.shape) < 0.01
    array[odd] = rng.choice(ODD, odd.sum())
    found = decode_frame(*encoded(array, METRES)).values
    assert found[odd].tobytes() == array[odd].tobytes()
    array, found = array[~odd], found[~odd]
    error, slack = abs(found - array), np.spacing(array)
    assert error.any() and (error <= 1.25e-5 * array + slack).all()
    assert (error <= 1.25e-4 + slack)[array < 1000].all()


def frame(width, height, sizes, packed=b"", beside=b"", *, steps=(0, 0, 0), **fields):
    """Written from docs/formats.md."""
    head = struct.pack("<II6d4d40x", 0, 1, width, height, 0, 0, width, height, *[np.nan] * 4)
    fields = {"coding": 0, "order": 1, "levels": 0, "kept": 0} | fields
    rest = zstd.compress(beside + bytes(sizes), 1)
    own = struct.pack("<BB2xIIII3d", *fields.values(), len(packed), len(rest), *steps)
    return head + own + packed + rest


def block(size, *differences):
    raised = [each + 2 ** (size - 1) for each in (*differences, *[0] * 8)[:8]]
    return sum(each << at * size for at, each in enumerate(raised)).to_bytes(size, "little")


def floats(*numbers):
    return np.array(numbers, "<f4").tobytes()


def test_stored_frames_keep_their_meaning():
    def values(*arguments, **fields):
        return decode_frame(frame(3, 2, *arguments, **fields), item_of(3, 2)).values

    # The differences 1, −1, 2 over 0, 1, −2 add up to 1, 0, 2 over 1, 1, 1.
    packed = block(3, 1, -1, 2) + block(2, 0, 1, -2)
    beside = floats(0.5, 7, 9) + floats(-1) + bytes([0b00001000])
    found = values([3, 2], packed, beside, coding=1, levels=3, kept=1)
    assert found.tolist() == [[7, 0.5, 9], [7, -1, 7]]
    assert values([31, 0], block(31, 0x3F800000, 0, 0x800000)).tolist() == [[1, 1, 2]] * 2
    dither = [(40503 * (at * (at + 1) // 2) % 65536 + 0.5) / 65536 for at in range(6)]
    numbers = 300 * np.array([1, 2, 3, 2, 4, 6]) + 0.5 - dither
    found = values([10, 0], block(10, 300), coding=2, order=2, steps=(2, 0.01, 0.001))
    assert found.ravel() == pytest.approx(2 + 0.01 * numbers * (1 + 0.001 * numbers), rel=1e-7)


FLAT = 3, 2, [0, 0]
MALFORMED = {
    "unknown coding": frame(*FLAT, coding=3),
    "no order": frame(*FLAT, order=0),
    "a high order": frame(*FLAT, order=200),
    "no levels": frame(*FLAT, coding=1),
    "needless levels": frame(*FLAT, beside=floats(1), levels=1),
    "countless levels": frame(*FLAT, coding=1, levels=2**32 - 1),
    "a level past the last": frame(3, 2, [2, 0], block(2, 1), floats(1), coding=1, levels=1),
    "a level before the first": frame(3, 2, [2, 0], block(2, -1), floats(1), coding=1, levels=1),
    "countless kept": frame(*FLAT, kept=2**32 - 1),
    "more flags than values": frame(*FLAT, beside=floats(1) + b"\xc0", kept=1),
    "no step": frame(*FLAT, coding=2, steps=(1, np.nan, 0)),
    "too few sizes": frame(3, 2, [0]),
    "too many bits": frame(3, 2, [33, 0], bytes(33)),
    "too few packed bytes": frame(3, 2, [32, 32], bytes(63)),
    "too many packed bytes": frame(*FLAT, bytes(1)),
    "cut": frame(*FLAT)[:-1],
    "cut in the head": frame(*FLAT)[:140],
    "bytes after the end": frame(*FLAT) + b"\0\1",
    "a bomb": frame(3, 2, bytes(100 << 20)),
    "a huge map for a small image": frame(4000, 4000, bytes(4000 * 500)),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_malformed_frames_are_refused_in_little_memory(fault):
    decode_frame(frame(*FLAT, beside=floats(1), coding=1, levels=1), item := item_of(3, 2))
    tracemalloc.start()
    try:
        with pytest.raises(Refusal) as refused:
            decode_frame(MALFORMED[fault], item)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
    assert refused.value.reason == "bad-content"


def test_a_flat_map_far_larger_than_its_image_pays_for_its_size():
    array = np.ones((1000, 1000), "f4")
    assert len(encoded(array)[0]) < 1000
    chunk, item = encoded(array, item=item_of(100, 100))
    assert len(chunk) == (1_000_000 - 2 * 10_000) // 4
    assert (decode_frame(chunk, item).values == 1).all()


@pytest.mark.parametrize("digits", [2, 9])
def test_damaged_frames_open_or_are_refused(digits):
    rng, array = np.random.default_rng(digits), np.round(slope(300, 401), digits)
    array[::7, ::5] = np.nan
    (chunk, item), refused = encoded(array, METRES), 0
    for trial in range(300):
        damaged = bytearray(chunk)
        damaged[rng.integers(200 if trial % 2 else len(chunk))] ^= 1 << rng.integers(8)
        try:
            assert decode_frame(bytes(damaged), item).values.size == array.size
        except Refusal:
            refused += 1
    # A changed bit among the differences only makes another map.
    assert refused > 30
