"""The compiled loops of the compact encoding. Arrays are flat, and integers wrap around."""

import numpy as np
from numpy.typing import NDArray

from spatialboard.compiled.loops import compiled_loop

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Codes = NDArray[np.int32]
Bytes = NDArray[np.uint8]


@compiled_loop
def to_steps(
    values: Floats,
    count: int,
    steps: Doubles,
    dither: Floats,
    period: int,
    codes: Codes,
    kept: Bytes,
) -> None:
    """Marks in `kept` the values that must not be rounded."""
    low, high, first, growth = steps[0], steps[1], steps[2], steps[3]
    each = 1 / first
    for piece in range(count // period + 1):
        start = piece * period
        for at in range(min(period, count - start)):
            value = values[start + at]
            # Near zero, rounding could change the sign, and so make a hole or fill one.
            inside = (value >= low) & (value <= high) & (abs(value) > first)
            even = (value - low) * each if inside else 0.0
            codes[start + at] = 2 * even / (1 + abs(1 + 4 * growth * even) ** 0.5) + dither[at]
            kept[start + at] = not inside


@compiled_loop
def from_steps(
    codes: Codes, count: int, steps: Doubles, dither: Floats, period: int, values: Floats
) -> None:
    low, first, growth = steps[0], steps[1], steps[2]
    for piece in range(count // period + 1):
        start = piece * period
        for at in range(min(period, count - start)):
            number = codes[start + at] + 0.5 - dither[at]
            values[start + at] = low + first * number * (1 + growth * number)


@compiled_loop
def to_slots(
    bits: Codes, kept: Bytes, count: int, table: Codes, size: int, room: Codes, codes: Codes
) -> None:
    """Enters the values that are not kept in a hash table of zeros, and gives each one's slot.

    `room` counts down the values that may still be entered. If it falls below zero, this stops.
    """
    for at in range(count):
        slot = 0
        if not kept[at]:
            slot = (bits[at] * 0x9E3779B1 & 0xFFFFFFFF) * size >> 32
            while table[slot] != bits[at] and table[slot] != 0:
                slot = slot + 1 if slot + 1 < size else 0
            if table[slot] == 0:
                table[slot] = bits[at]
                room[0] -= 1
                if room[0] < 0:
                    return
        codes[at] = slot


@compiled_loop
def look_up(codes: Codes, count: int, table: Codes) -> None:
    """In place. The caller has checked that every code is in the table."""
    for at in range(count):
        codes[at] = table[codes[at]]


@compiled_loop
def smooth_over(codes: Codes, kept: Bytes, height: int, width: int) -> None:
    """Gives each kept pixel the code that its earlier neighbours predict, which costs nothing."""
    for row in range(height):
        rise = 0
        for at in range(row * width, (row + 1) * width):
            above = codes[at - width] if row else 0
            if kept[at]:
                codes[at] = above + rise
            rise = codes[at] - above


@compiled_loop
def to_bits(
    codes: Codes, height: int, width: int, order: int, rows: Codes, sizes: Bytes, words: Codes
) -> None:
    """Differences `order` times along both axes, and packs each block of eight in `sizes` bits.

    `rows` is (order + 2, blocks per row, 8) zeros to work in.
    """
    blocks = (width + 7) // 8
    down, line = 8 * blocks * order, 8 * blocks * (order + 1)
    waiting = filled = written = 0
    for row in range(height):
        for at in range(width):
            rows[line + at] = codes[row * width + at]
        for turn in range(order):
            above = 8 * blocks * turn
            for at in range(width):
                rows[down + at] = rows[line + at] - rows[above + at]
                rows[above + at] = rows[line + at]
            rows[line] = rows[down]
            for at in range(1, width):
                rows[line + at] = rows[down + at] - rows[down + at - 1]
        for block in range(blocks):
            start, seen, size = line + 8 * block, 0, 0
            for at in range(8):
                seen |= rows[start + at] << 1 ^ rows[start + at] >> 31
            for halving in range(5):
                size += (16 >> halving) * (seen >> size >> (16 >> halving) > 0)
            sizes[row * blocks + block] = size = size + (seen > 0)
            for at in range(8):
                waiting |= rows[start + at] + (1 << size >> 1) << filled
                words[written] = waiting
                filled += size
                waiting, written = waiting >> (filled & 32), written + (filled >> 5)
                filled &= 31
    words[written] = waiting


@compiled_loop
def from_bits(
    packed: Bytes, sizes: Bytes, height: int, width: int, order: int, rows: Codes, codes: Codes
) -> None:
    """The order is 1 or 2, and `rows` is (order + 1, blocks per row, 8) zeros to work in.

    No size may exceed 32, and `packed` must have eight bytes more than their sum.
    """

    def eight_bytes(first: int) -> int:
        word = 0
        for at in range(8):
            word |= (packed[first + at] & 255) << 8 * at
        return word

    blocks, start = (width + 7) // 8, 0
    line = 8 * blocks * order
    for row in range(height):
        once = twice = 0
        for block in range(blocks):
            size = int(sizes[row * blocks + block]) & 63
            mask, middle = (1 << size) - 1, 1 << size >> 1
            word = eight_bytes(start)
            for at in range(8):
                bit = at * size
                # The usual block fits in one word.
                found = word >> bit if size <= 8 else eight_bytes(start + (bit >> 3)) >> (bit & 7)
                once += (found & mask) - middle
                twice += once
                rows[line + 8 * block + at] = once if order == 1 else twice
            start += size
        for turn in range(order):
            above = 8 * blocks * turn
            for at in range(width):
                rows[line + at] = rows[above + at] = rows[above + at] + rows[line + at]
        for at in range(width):
            codes[row * width + at] = rows[line + at]
