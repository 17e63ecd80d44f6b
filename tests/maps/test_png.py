"""Our own decoding of PNG against Pillow's, and files with damage that Pillow would miss."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from spatialboard.errors import UserError
from spatialboard.forms.maps.measured_depth import open_depth, read_depth, read_mask


def write_png(path, rows, after=b"", header=None):
    """Each row is its filter's number, and then by default two bytes per pixel."""
    header = struct.pack(">IIBBBBB", *header or (rows.shape[1] // 2, len(rows), 16, 0, 0, 0, 0))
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


# The pass of each pixel of an interlaced image, as PNG's specification draws it.
ADAM7 = "16462646 77777777 56565656 77777777 36463646 77777777 56565656 77777777"


@pytest.mark.parametrize("interlaced", [0, 1])
@pytest.mark.parametrize(("width", "height"), [(1, 2), (3, 9), (13, 5), (17, 16)])
@pytest.mark.parametrize(
    ("bits", "colour", "channels"), [(1, 0, 1), (8, 0, 1), (16, 0, 1), (8, 2, 3), (8, 6, 4)]
)
def test_any_png_is_read_only_with_all_its_rows(
    tmp_path, bits, colour, channels, width, height, interlaced
):
    passes = np.tile([[*map(int, row)] for row in ADAM7.split()], (3, 3))[:height, :width]
    counts = [n for each in range(8) for n in (passes * interlaced == each).sum(1) if n]
    rows = [np.uint8([0, *np.packbits(np.ones(n * bits * channels, bool))]) for n in counts]
    path, header = tmp_path / "a.png", (width, height, bits, colour, 0, 0, interlaced)
    assert read_mask(write_png(path, np.hstack(rows), header=header)).sum() == width * height
    with pytest.raises(UserError, match="cut short or damaged"):
        read_mask(write_png(path, np.hstack(rows[:-1]), header=header))
