"""Our own decoding of 16-bit PNG against Pillow's."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from spatialboard.errors import UserError
from spatialboard.forms.maps.measured_depth import open_depth, read_depth


def write_png(path, rows, after=b""):
    """Each row is its filter's number, and then two bytes per pixel."""
    header = struct.pack(">IIBBBBB", rows.shape[1] // 2, len(rows), 16, 0, 0, 0, 0)
    deflated = zlib.compress(rows.tobytes())
    chunks = b"IHDR" + header, b"IDAT" + deflated[:5], b"IDAT" + deflated[5:], b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed) + after)
    return path


@pytest.mark.parametrize("seed", range(20))
def test_every_filter_is_undone_as_pillow_does(tmp_path, seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 90, 2)
    # Small differences make the ties that Paeth's filter must break in a set order.
    rows = random.integers(-2, random.choice([3, 254]), (height, 1 + 2 * width)).astype("u1")
    rows[:, 0] = seed if seed < 5 else random.integers(0, 5, height)
    path = write_png(tmp_path / "a.png", rows, after=b"\n" * (seed % 2))
    np.testing.assert_array_equal(open_depth(path, 1).whole()[..., 0], Image.open(path))


def test_an_unknown_filter_or_a_missing_row_is_damage(tmp_path):
    rows = np.ones((4, 7), "u1")
    whole = write_png(tmp_path / "a.png", rows).read_bytes()
    fewer = write_png(tmp_path / "a.png", rows[:3]).read_bytes()
    (tmp_path / "a.png").write_bytes(whole[:33] + fewer[33:])
    rows[2, 0] = 5
    for path in tmp_path / "a.png", write_png(tmp_path / "b.png", rows):
        with pytest.raises(UserError, match="cut short or damaged"):
            read_depth(path, 1)
