"""Tables as text, CSV, JSON, Markdown and LaTeX. A stranger's text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from spatialboard.board.records import FORMAT
from spatialboard.metrics.metric import RANK, Metric
from spatialboard.results.escaping import latex_text, markdown_text
from spatialboard.results.leaderboard import Row, Score, Table
from spatialboard.results.states import BoardState
from spatialboard.text import one_line

CSV_COLUMNS = ("track", "split", "slice", "method", "source", "metric", "value", "low", "high", "n")
ARROWS = {"higher": "↑", "lower": "↓", None: ""}
APART = "Reported on other items, so not comparable with the rows above"
WITHHELD = "Withheld: it rests on too few scenes, or would reveal a part that does."
HELD_OUT = (
    "Held out whole: it has too few scenes for a live part, so only a final ranking scores it."
)


def number(value: float | None, metric: Metric, decimals: int | None = None) -> str:
    return (
        "" if value is None else f"{value:z.{metric.decimals if decimals is None else decimals}f}"
    )


def value_text(score: Score, metric: Metric) -> str:
    return number(score.value, metric, score.decimals)


def interval_text(score: Score, metric: Metric) -> str:
    """Such as '77.23–86.18'. Empty if there is none, or if a rank's range is just its place."""
    if score.low is None or score.high is None or (metric is RANK and score.low == score.high):
        return ""
    low, high = (number(end, metric, score.decimals) for end in (score.low, score.high))
    return f"{low} to {high}" if score.low < 0 else f"{low}–{high}"


def heading(metric: Metric) -> str:
    unit = f" ({metric.unit})" if metric.unit else ""
    return f"{metric.label}{unit} {ARROWS[metric.better]}".strip()


def caption(table: Table) -> str:
    track = [table.track] if len(table.task.spec.tracks) > 1 else []
    parts = [table.task.id, *track, table.split, part_of(table), table.slice, rules_of(table)]
    return one_line(", ".join(filter(None, parts)))


def is_open(table: Table) -> bool:
    """Whether it is of a split whose truth is published, although its benchmark's is hidden."""
    task = table.task
    return table.split in task.spec.open_splits and task.benchmark.spec.truth == "hidden"


def part_of(table: Table) -> str:
    """Such as 'live part'. Empty for a whole split, and for rows that were measured elsewhere."""
    if is_open(table):
        return "published truth"
    # Such rows stand last.
    elsewhere = table.rows and table.rows[0].apart
    return f"{table.part} part" if table.part and not (table.held_out or elsewhere) else ""


def rules_of(table: Table) -> str:
    """Its protocol and alignment, without which its figures cannot be compared with others."""
    protocol, alignment = (
        table.task.spec.protocol_name,
        table.task.spec.tracks[table.track].alignment,
    )
    aligned = f"{alignment} alignment" if alignment != "none" else None
    return ", ".join(filter(None, [protocol and f"protocol {protocol}", aligned]))


def item_count(row: Row) -> int | None:
    return max((score.n for score in row.scores.values() if score.n is not None), default=None)


def scored_items(table: Table) -> int:
    """How many items its scores rest on. Which of a split's items are live is not public."""
    return max((item_count(row) or 0 for row in table.rows if row.source != "reported"), default=0)


def podium(table: Table, metric: Metric) -> dict[tuple[str, str], int]:
    """By row key, 1 for the best value and 2 for the second best, among rows that compete."""
    rivals = [row for row in table.rows if not row.is_reference and metric.name in row.scores]
    if any("rank" in row.scores for row in table.rows):
        rivals = [row for row in rivals if "rank" in row.scores]
    if metric.better is None or metric.name == "invalid" or len(rivals) < 2:
        return {}
    keys = {row.key: metric.sign * row.scores[metric.name].value for row in rivals}
    best = sorted(set(keys.values()))[:2]
    return {key: best.index(value) + 1 for key, value in keys.items() if value in best}


def _scores(table: Table, row: Row) -> Iterator[tuple[Metric, Score]]:
    return ((m, row.scores[m.name]) for m in (RANK, *table.metrics) if m.name in row.scores)


def long_form(tables: Sequence[Table]) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """The columns, and a row per score with its decimals in front."""
    has_protocol = any(table.task.spec.protocol_name for table in tables)
    return [*CSV_COLUMNS, *["protocol"] * has_protocol], (
        (
            metric.decimals if score.decimals is None else score.decimals,
            *(table.track, table.split, level, row.method, row.source, metric.name, *score[:4]),
            *[table.task.spec.protocol_name] * has_protocol,
        )
        for table in tables
        for level in [one_line(table.slice)]
        for row in table.rows
        for metric, score in _scores(table, row)
    )


def to_csv(tables: Sequence[Table], state: BoardState | None = None) -> str:
    # No cell can start a formula: ids and names start with a letter or digit.
    text, (columns, rows) = io.StringIO(), long_form(tables)
    writer = csv.writer(text, lineterminator="\n")
    # A column, because few readers of CSV skip a comment.
    last = [str(state)] if state else []
    writer.writerow(columns + ["state"] * len(last))
    for decimals, *cells in rows:
        cells[6:9] = ("" if value is None else f"{value:z.{decimals}f}" for value in cells[6:9])
        writer.writerow(cells + last)
    return text.getvalue()


def to_json(tables: Sequence[Table], state: BoardState | None = None) -> str:
    head = {"format": FORMAT, "state": state._asdict()} if state else {"format": FORMAT}
    listed = [table_record(table) for table in tables]
    return json.dumps({**head, "tables": listed}, ensure_ascii=False) + "\n"


def table_record(table: Table) -> dict[str, Any]:
    about = ("name", "label", "unit", "better", "decimals")
    return {
        "task": table.task.id,
        "track": table.track,
        "split": table.split,
        "slice": table.slice,
        "protocol": table.task.spec.protocol_name,
        "part": table.part,
        "open_split": is_open(table),
        "withheld": table.withheld,
        "held_out": table.held_out,
        "ranked_by": table.ranked_by,
        "metrics": [{name: getattr(metric, name) for name in about} for metric in table.metrics],
        "rows": [
            {
                "method": row.method,
                "name": row.name,
                "source": row.source,
                "reference": row.is_reference,
                "apart": row.apart,
                "url": row.url,
                "scores": {
                    metric.name: {"value": s.value, "low": s.low, "high": s.high, "n": s.n}
                    for metric, s in _scores(table, row)
                },
            }
            for row in table.rows
        ],
    }


def _grid(table: Table) -> tuple[list[str], list[list[str]]]:
    """A header and a line a row. Only the metrics that matter most carry their interval."""
    with_interval = {"rank", table.kind.headline}

    def cell(row: Row, metric: Metric) -> str:
        if (score := row.scores.get(metric.name)) is None:
            return ""
        shown = len(table.metrics) <= 4 or metric.name in with_interval
        interval = interval_text(score, metric) if shown and metric.name != "invalid" else ""
        return value_text(score, metric) + (f" [{interval}]" if interval else "")

    header = ["Rank", "Method", "Source", *map(heading, table.metrics), "n"]
    return header, [
        [
            cell(row, RANK),
            row.name,
            row.source,
            *(cell(row, metric) for metric in table.metrics),
            str(item_count(row) or ""),
        ]
        for row in table.rows
    ]


def _first_apart(table: Table) -> int | None:
    return next((position for position, row in enumerate(table.rows) if row.apart), None)


def _notes(table: Table) -> list[str]:
    if table.held_out or table.withheld:
        return [HELD_OUT if table.held_out else WITHHELD]
    return [] if table.rows else ["No rows yet."]


def _aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in (header, rule, *rows)]


def to_text_by_metric(tables: Sequence[Table]) -> str:
    """For a few methods: a line per metric, with every interval, rounded as a table rounds."""

    def cell(row: Row, metric: Metric) -> str:
        if metric.name not in row.scores:
            return ""
        score = row.scores[metric.name]._replace(decimals=None)
        interval = interval_text(score, metric)
        return value_text(score, metric) + (f" [{interval}]" if interval else "")

    blocks = []
    for table in tables:
        rows = [[heading(m), *(cell(row, m) for row in table.rows)] for m in table.metrics]
        lines = _aligned(["Metric", *(row.name for row in table.rows)], rows)
        blocks.append("\n".join([caption(table), *lines]))
    return "\n\n".join(blocks) + "\n"


def _state_line(state: BoardState | None) -> list[str]:
    return [f"State of the board: {state}."] if state else []


def to_text(tables: Sequence[Table], state: BoardState | None = None) -> str:
    blocks = []
    for table in tables:
        header, rows = _grid(table)
        lines = _aligned(header, rows)
        if (apart := _first_apart(table)) is not None:
            lines.insert(apart + 2, f"-- {APART}:")
        blocks.append("\n".join([caption(table), *_notes(table), *(lines if rows else [])]))
    return "\n\n".join([*blocks, *_state_line(state)]) + "\n"


def to_markdown(tables: Sequence[Table], state: BoardState | None = None) -> str:
    blocks = []
    for table in tables:
        header, rows = _grid(table)
        for row, cells in zip(table.rows, rows, strict=True):
            cells[1] = markdown_text(row.name)
            if row.url:
                target = re.sub(r"[()<>|{}\[\]\"'\\]", lambda m: f"%{ord(m[0]):02X}", row.url)
                cells[2] = f"[{row.source}]({target})" + (", other items" if row.apart else "")
        rule = ["---", "---", "---", *["---:"] * (len(header) - 3)]
        header = [title.replace("<", "&lt;") for title in header]
        lines = "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
        parts = [f"**{markdown_text(caption(table))}**", *_notes(table), lines if rows else ""]
        blocks.append("\n\n".join(filter(None, parts)))
    line = (text.replace("_", "&#95;") for text in _state_line(state))
    return "\n\n".join([*blocks, *line]) + "\n"


def to_latex(tables: Sequence[Table], state: BoardState | None = None) -> str:
    """One booktabs `tabular` a table: best in bold, second best underlined."""
    return "\n".join(_tabular(table, state) for table in tables)


def _tabular(table: Table, state: BoardState | None) -> str:
    comments = caption(table), *_notes(table), *_state_line(state)
    lines = [f"% {latex_text(comment)}" for comment in comments]
    if not table.rows:
        return "\n".join(lines) + "\n"
    podiums = {metric.name: podium(table, metric) for metric in table.metrics}

    def cell(row: Row, metric: Metric) -> str:
        if metric.name not in row.scores:
            return "--"
        text = value_text(row.scores[metric.name], metric).replace("-", "$-$")
        style = {1: "textbf", 2: "underline"}.get(podiums.get(metric.name, {}).get(row.key, 0))
        text = f"\\{style}{{{text}}}" if style else text
        if metric.name in ("rank", table.kind.headline):
            interval = latex_text(interval_text(row.scores[metric.name], metric))
            text += f" {{\\scriptsize [{interval}]}}" if interval else ""
        return text

    span = f"\\multicolumn{{{len(table.metrics) + 2}}}{{l}}"
    header = ["Rank", "Method", *(latex_text(heading(metric)) for metric in table.metrics)]
    lines += [f"\\begin{{tabular}}{{rl{'r' * len(table.metrics)}}}", r"\toprule"]
    lines += [" & ".join(header) + r" \\", r"\midrule"]
    apart = _first_apart(table)
    for position, row in enumerate(table.rows):
        if position == apart:
            lines += [r"\midrule", f"{span}{{\\emph{{{APART}}}}} \\\\"]
        name = f"\\emph{{{latex_text(row.name)}}}" if row.is_reference else latex_text(row.name)
        name += r"$^\dagger$" if row.source == "reported" else ""
        cells = [cell(row, RANK), name, *(cell(row, metric) for metric in table.metrics)]
        lines.append(" & ".join(cells) + r" \\")
    lines.append(r"\bottomrule")
    sources = dict.fromkeys(row.url for row in table.rows if row.url)
    notes = [f"$^\\dagger$From \\texttt{{{latex_text(url)}}}" for url in sources]
    if any(r"\scriptsize" in line for line in lines):
        notes.insert(0, "In brackets: rank ranges and 95\\,\\% intervals.")
    lines += [f"{span}{{\\footnotesize {note}}} \\\\" for note in notes]
    return "\n".join([*lines, r"\end{tabular}"]) + "\n"


class Writer(Protocol):
    def __call__(self, tables: Sequence[Table], state: BoardState | None = None) -> str: ...


FORMATS: dict[str, Writer] = {
    "text": to_text,
    "csv": to_csv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
}
