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
def to_planes(
    codes: Codes, height: int, width: int, order: int, rows: Codes, planes: Bytes
) -> None:
    """Differences `order` times along both axes. `rows` is (order + 2, width) zeros to work in."""
    down, line = order * width, (order + 1) * width
    for row in range(height):
        start = row * width
        for at in range(width):
            rows[line + at] = codes[start + at]
        for turn in range(order):
            above = turn * width
            for at in range(width):
                rows[down + at] = rows[line + at] - rows[above + at]
                rows[above + at] = rows[line + at]
            rows[line] = rows[down]
            for at in range(1, width):
                rows[line + at] = rows[down + at] - rows[down + at - 1]
        for at in range(width):
            # 0, −1, 1, −2 become 0, 1, 2, 3, so that a small difference has only a low byte.
            rows[line + at] = rows[line + at] << 1 ^ rows[line + at] >> 31
        for plane in range(4):
            target, shift = plane * height * width + start, 8 * plane
            for at in range(width):
                planes[target + at] = rows[line + at] >> shift


@compiled_loop
def from_planes(
    planes: Bytes, height: int, width: int, order: int, rows: Codes, codes: Codes
) -> None:
    """The order is 1 or 2, and `rows` is (order, width) zeros to work in."""
    count = height * width
    for row in range(height):
        start = row * width
        for at in range(start, start + width):
            low = planes[at] | planes[count + at] << 8
            folded = low | planes[2 * count + at] << 16 | planes[3 * count + at] << 24
            codes[at] = folded >> 1 ^ -(folded & 1)
        once = twice = 0
        for at in range(start, start + width):
            once += codes[at]
            twice += once
            codes[at] = once if order == 1 else twice
        for turn in range(order):
            above = turn * width
            for at in range(width):
                codes[start + at] = rows[above + at] = rows[above + at] + codes[start + at]
