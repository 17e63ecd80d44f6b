"""What all figures share. Colours are CSS variables, which plots.js resolves for each scheme."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

from spatialboard.metrics.metric import Metric
from spatialboard.results.formats import heading, interval_text
from spatialboard.results.leaderboard import Row, RowKey, Score
from spatialboard.text import one_line
from spatialboard_generator import wording
from spatialboard_generator.method_colours import SYMBOLS, Look

Json = dict[str, Any]
Looks = Mapping[RowKey, Look]

INK, MUTED, FAINT, PAPER = (f"var(--sb-{name})" for name in ("ink", "muted", "faint", "paper"))
DASHES = ("dash", "dot", "dashdot", "longdash")
# An error metric whose values span more than this factor gets a logarithmic axis.
_WIDE_SPAN = 12


@dataclass(frozen=True)
class Figure:
    # Unique within a panel, and part of its file's name.
    name: str
    title: str
    # What it shows, in a sentence worked out from the numbers, and how to read it.
    finding: str
    note: str
    data: list[Json]
    layout: Json
    height: int = 380
    # Below this many pixels, it scrolls sideways.
    least_width: int = 0
    # The section of the page of tables that holds its numbers.
    numbers: str = ""
    # Each entry is a label, and the classes that draw its mark.
    legend: list[tuple[str, str]] = field(default_factory=list)

    @property
    def wide(self) -> bool:
        return self.least_width > 560


def text(words: str, most: int = 200) -> str:
    """Plotly reads links and styled spans in every label."""
    words = one_line(words)
    return escape(words if len(words) <= most else words[: most - 1] + "…", quote=False)


def row_label(row: Row, most: int = 30) -> str:
    return text(row.name, most) + (" †" if row.source == "reported" else "")


def hover(row: Row, *scores: tuple[str, Score, Metric]) -> str:
    lines = [f"<b>{text(row.name)}</b>" + (" (reported)" if row.source == "reported" else "")]
    for label, score, metric in scores:
        interval = interval_text(score, metric)
        shown = wording.with_unit(score, metric) + (f" [{interval}]" if interval else "")
        lines.append(text(f"{label}: {shown}"))
    return "<br>".join(lines)


def colour(row: Row, looks: Looks) -> str:
    known = row.key in looks and not row.is_reference
    return f"var(--sb-c{looks[row.key].colour})" if known else INK


def marker(row: Row, looks: Looks) -> Json:
    known = row.key in looks and not row.is_reference
    symbol = SYMBOLS[looks[row.key].symbol] if known else "star" if row.is_reference else "circle"
    outline = {"color": PAPER, "width": 1}
    return {"color": colour(row, looks), "symbol": symbol, "size": 11, "line": outline}


def legend_entry(row: Row, looks: Looks) -> tuple[str, str]:
    label = row.name + (" †" if row.source == "reported" else "")
    return label, "star" if row.is_reference else looks[row.key].classes


def whiskers(score: Score, shade: str) -> Json:
    if score.low is None or score.high is None:
        return {"visible": False}
    above, below = max(score.high - score.value, 0), max(score.value - score.low, 0)
    arms = {"array": [round(above, 9)], "arrayminus": [round(below, 9)]}
    return {"type": "data", **arms, "color": shade, "thickness": 2, "width": 0}


def scatter(x: list[Any], y: list[Any], mode: str, **more: Any) -> Json:
    tips = "text" if "hovertext" in more else "skip"
    return {"type": "scatter", "x": x, "y": y, "mode": mode, "hoverinfo": tips, **more}


def dot(
    row: Row, looks: Looks, x: Any, y: float, tip: str, label: str = "", side: str = "", **more: Any
) -> Json:
    """One method's marker. If its label is given no `side`, plots.js finds room for it."""
    fields = {"marker": marker(row, looks), "hovertext": [tip]} | more
    if label:
        fields |= {"text": [label]} | ({"textposition": side} if side else {})
    return scatter([x], [y], "markers+text" if label else "markers", **fields)


def grey_dots(x: list[Any], y: list[float], tips: list[str]) -> Json:
    """The methods that are too many to name."""
    return scatter(x, y, "markers", marker={"color": FAINT, "size": 6}, hovertext=tips)


def guide(x: list[Any], y: list[Any], dash: str = "dash") -> Json:
    return scatter(x, y, "lines", line={"color": MUTED, "width": 1.2, "dash": dash})


@dataclass(frozen=True)
class Scale:
    """The range of an axis, in the data's units."""

    low: float
    high: float
    log: bool

    @classmethod
    def of(cls, values: Iterable[float], *, log: bool = False, pad: float = 0.06) -> "Scale":
        listed = list(values)
        log = log and min(listed) > 0
        low, high = (math.log10(end) if log else end for end in (min(listed), max(listed)))
        margin = pad * (high - low) or 0.1 * abs(high) or 0.5
        low, high = low - margin, high + margin
        return cls(10**low, 10**high, True) if log else cls(low, high, False)

    @classmethod
    def fitting(cls, metric: Metric, scores: Iterable[Score]) -> "Scale":
        """Holds the values and their intervals; logarithmic for errors that span decades."""
        listed = list(scores)
        values = [score.value for score in listed]
        log = metric.better == "lower" and 0 < min(values) * _WIDE_SPAN < max(values)
        ends = [end for s in listed for end in (s.low, s.high) if end is not None]
        return cls.of(values + [end for end in ends if end > 0 or not log], log=log)

    def share(self, value: float) -> float:
        """Where along the axis a value lies, from 0 to 1."""
        low, high, at = (math.log(v) if self.log else v for v in (self.low, self.high, value))
        return (at - low) / (high - low)

    def axis(self, title: str) -> Json:
        if not self.log:
            return {"title": {"text": text(title)}, "range": [self.low, self.high]}
        ends = [math.log10(self.low), math.log10(self.high)]
        span = ends[1] - ends[0]
        steps = (
            (1,) if span > 3.5 else (1, 3) if span > 2 else (1, 2, 5) if span > 1 else range(1, 10)
        )
        powers = range(math.floor(ends[0]), math.ceil(ends[1]) + 1)
        ticks = [float(f"{step}e{power}") for power in powers for step in steps]
        labels = {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
        title = text(f"{title}, log scale")
        return {"title": {"text": title}, "type": "log", "range": ends, **labels}


def axis_title(metric: Metric, where: str = "") -> str:
    return f"{where}: {heading(metric)}" if where else heading(metric)


def listed_axis(labels: list[str], **more: Any) -> Json:
    """Labels at 0, 1, 2... A category axis would merge equal names, and read some as dates."""
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, **more}


def doubt(first: Score, second: Score) -> str:
    """A warning for a caption, if the difference between two scores may be noise."""
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return ""
    overlap = first.low <= second.high and second.low <= first.high
    return ", though its interval overlaps the next best's" if overlap else ""


def leaders_note(shown: int, among: int) -> str:
    return f"The first {shown} of {among:,}. " if shown < among else ""
