"""A pair's matches among the arrays that matchers write, and the five that are kept."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.items import Item
from spatialboard.errors import examples
from spatialboard.forms.containers.opening import first_key, small_array
from spatialboard.forms.containers.stored_arrays import LONE, Container
from spatialboard.forms.faults import Fault

Floats = NDArray[np.float64]

MATCHES_A_PAIR = 5
# Matches whose first points lie this close, in pixels, are one match repeated.
DISTINCT_PIXELS = 10.0
# A match answers a query point if it starts this close to it.
AT_QUERY = 1.0
COLUMNS = ("x0", "y0", "x1", "y1")
MOST_MATCHES = 4_000_000

_SIDES = (("keypoints0", "keypoints1"), ("mkpts0", "mkpts1"), ("mkpts0_f", "mkpts1_f"),
          ("points0", "points1"), ("kpts0", "kpts1"))  # fmt: skip
# The first that a file or a table has is taken.
SCORES = ("score", "scores", "confidence", "confidences", "conf", "mconf", "match_confidence",
          "match_scores", "matching_score", "matching_scores", "mscores", "certainty",
          "matching_scores0")  # fmt: skip
_INDICES = ("matches0", "matches", "matches01")
# A name that ends in an image's number holds the detector's scores, not the matcher's.
_LIKE_SCORES = re.compile(r"(?!.*[01]$).*(score|conf|certain|prob|weight|simil|dist)|m.*scores?_?0")
_LIKE_INDICES = re.compile(
    r"(?!.*(score|conf|prob|batch)).*(match|ind(ex|ices|s)|idx|corres|pairs)"
)


class Found(NamedTuple):
    # (n, 4), as x0, y0, x1, y1.
    matches: Floats
    scores: Floats | None
    ranked_by: str | None


def refuse_unread_scores(names: Iterable[str]) -> None:
    """For matches without scores, whose first five would be taken for their best."""
    for name in names:
        if _LIKE_SCORES.match(name.lower()):
            raise Fault(
                f"has {name[:40]!r}, which may rank the matches. Name it `scores`, with larger "
                "for better, or leave it out."
            )


def matches_in(container: Container) -> Found:
    def table(key: str, *widths: int) -> Floats:
        values: NDArray[Any] = small_array(container, key, 5 * MOST_MATCHES).astype(np.float64)
        if not widths or not values.size:
            return values.reshape(-1, *widths[:1])
        if values.shape[-1:] not in [(w,) for w in widths] or set(values.shape[:-2]) - {1}:
            raise Fault(f"has {key or 'an array'} of shape {values.shape}, not (n, {widths[0]}).")
        return values.reshape(-1, values.shape[-1])

    def unread(like: re.Pattern[str]) -> list[str]:
        named = (name for name in container if like.match(name.lower()))
        return [name for name in named if math.prod(container[name]().shape) > 1]

    ranked_by = first_key(container, SCORES)
    scores = None if ranked_by is None else table(ranked_by)
    if sides := next((keys for keys in _SIDES if set(keys) <= container.keys()), None):
        first, second = (table(side, 2) for side in sides)
        if index := first_key(container, _INDICES):
            one_a_point = index == "matches0" or container[index]().shape == (len(first),)
            if one_a_point and "matching_scores0" in container:
                ranked_by, scores = "matching_scores0", table("matching_scores0")
            pairs = table(index) if one_a_point else table(index, 2)
            by_point = one_a_point or ranked_by == "matching_scores0"
            first, second, scores = _paired(first, second, pairs, scores, by_point)
        elif names := unread(_LIKE_INDICES):
            raise Fault(
                f"has {names[0][:40]!r}, which may pair the keypoints. Name it `matches` if it is "
                "(n, 2) indices or `matches0` if it is each keypoint's partner, or leave it out."
            )
        columns = [first, second]
    elif set(COLUMNS) <= container.keys():
        columns = [table(name)[:, None] for name in COLUMNS]
    elif (key := first_key(container, (LONE, "matches", "arr_0"))) is not None:
        rows = table(key, 4, 5)
        columns = [rows[:, :4]]
        if rows.shape[1] == 5:
            ranked_by, scores = "the fifth column", rows[:, 4]
    else:
        raise Fault(
            f"holds {examples((repr(name[:40]) for name in container), 8) or 'nothing'}. Save "
            "`matches` as (n, 4); x0, y0, x1 and y1; or keypoints0, keypoints1 and matches0."
        )
    if len({len(column) for column in (*columns, *([] if scores is None else [scores]))}) > 1:
        raise Fault(
            "has points or scores of unequal lengths. If the keypoints are not matched row by "
            "row, save `matches0` with them."
        )
    if scores is None:
        refuse_unread_scores(unread(_LIKE_SCORES))
    return Found(np.hstack(columns), scores, ranked_by)


def _paired(
    first: Floats, second: Floats, pairs: Floats, scores: Floats | None, by_point: bool
) -> tuple[Floats, Floats, Floats | None]:
    """`pairs` is (n, 2) indices, or each first keypoint's partner, with −1 for none."""
    if pairs.ndim == 1:
        if len(pairs) != len(first):
            raise Fault(
                f"has {len(pairs)} matches0 for {len(first)} keypoints0. Save one for each."
            )
        matched = np.flatnonzero(pairs != -1)
        pairs = np.column_stack([matched, pairs[matched]])
    if not ((pairs >= 0) & (pairs < (len(first), len(second))) & (pairs % 1 == 0)).all():
        raise Fault("has matches that are not indices of its keypoints. Save them from one run.")
    at_first, at_second = pairs.astype(np.intp).T
    if by_point and scores is not None and len(scores) == len(first):
        scores = scores[at_first]
    return first[at_first], second[at_second], scores


def best(matches: Floats, scores: Floats | None, item: Item) -> NDArray[np.float32]:
    """(5, 4), padded with NaN. Without scores, the first come first."""
    if scores is not None:
        matches = matches[np.argsort(-scores, kind="stable")]
    # Rounded as they will be stored, so that the evaluator finds the same ones distinct.
    matches = matches.astype(np.float32).astype(np.float64)
    matches = matches[np.isfinite(matches).all(axis=1)]
    _check_pixels(matches, item)
    kept = np.full((MATCHES_A_PAIR, 4), np.nan, np.float32)
    for slot, query in enumerate(item.queries or ()):
        if (near := matches[_apart(matches, query) <= AT_QUERY]).size:
            kept[slot] = near[0]
    for slot in range(0 if item.queries else MATCHES_A_PAIR):
        if matches.size:
            kept[slot] = matches[0]
            matches = matches[_apart(matches, matches[0, :2]) > DISTINCT_PIXELS]
    return kept


def _apart(matches: Floats, point: Any) -> Floats:
    gaps: Floats = np.sqrt(np.square(matches[:, :2] - point).sum(axis=1))
    return gaps


def _check_pixels(matches: Floats, item: Item) -> None:
    assert item.sizes
    (width, height), distinct = item.sizes[0], len(np.unique(matches[:100], axis=0))
    if distinct > 1 and np.abs(matches).max() <= 1 and min(width, height) > 4:
        raise Fault("has only coordinates between −1 and 1, so normalised ones. Give pixels.")
    outside = ((matches[:, :2] < -1) | (matches[:, :2] > (width, height))).any(axis=1)
    if np.count_nonzero(outside) > max(len(matches) / 4, MATCHES_A_PAIR):
        raise Fault(
            f"has {np.count_nonzero(outside):,} of {len(matches):,} matches that start outside the "
            f"{width}×{height} first image. Give (x, y), in the pixels of the images as they came."
        )
