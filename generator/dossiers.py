"""The slices and findings of every track, regrouped by method in one pass."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from generator import wording
from generator.analyses import is_clear, neutral_value
from generator.site import Site, Track
from spatialboard.metrics.metric import Metric
from spatialboard.results.leaderboard import RowKey, Score, Table

_TOLD = ("robustness", "reference_gap", "true_intrinsics_change")


class OnSlice(NamedTuple):
    table: Table
    title: str
    metric: Metric
    score: Score
    # The score over the method's own on the whole split.
    relative: float | None


class Note(NamedTuple):
    table: Table
    title: str
    metric: Metric
    score: Score
    clear: bool


@dataclass(frozen=True)
class Dossier:
    slices: list[OnSlice] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # By task, track and split, then by the other method and metric: this one's score less its.
    gaps: dict[tuple[str, str, str], dict[str, list[tuple[Metric, Score]]]] = field(
        default_factory=dict
    )

    def extremes(self, most: int = 4) -> tuple[list[OnSlice], list[OnSlice]]:
        """The slices that are furthest above, and below, the method's own overall score."""
        keyed = [
            (s.metric.sign * (s.relative - 1), s) for s in self.slices if s.relative is not None
        ]
        keyed.sort(key=lambda pair: pair[0])
        strongest = [found for key, found in keyed if key < 0]
        return strongest[:most], [found for key, found in keyed[::-1] if key > 0][:most]


def dossiers(site: Site) -> dict[RowKey, Dossier]:
    found: dict[RowKey, Dossier] = defaultdict(Dossier)
    for track in site.every_track():
        _add_slices(track, found)
        _add_findings(track, found)
    return found


def _add_slices(track: Track, found: dict[RowKey, Dossier]) -> None:
    for name, tables in track.ranked.sliced.items():
        for table in tables:
            metric = table.kind.by_name[table.kind.headline]
            title = f"{wording.slice_title(table.task, name)}: {wording.level_of(table)}"
            for row in table.rows:
                if score := row.scores.get(metric.name):
                    relative = row.scores["relative"].value if "relative" in row.scores else None
                    found[row.key].slices.append(OnSlice(table, title, metric, score, relative))


def _add_findings(track: Track, found: dict[RowKey, Dossier]) -> None:
    for split, analyses in track.analyses.items():
        for against, table in analyses.get("head_to_head", {}).items():
            for row in table.rows:
                gaps = found[row.key].gaps.setdefault((table.task.id, table.track, split), {})
                gaps[against] = [
                    (m, row.scores[m.name]) for m in table.metrics if m.name in row.scores
                ]
        for name in _TOLD:
            for against, table in analyses.get(name, {}).items():
                neutral = neutral_value(name, table.kind) or 0
                title = {
                    "robustness": f"Against the {against} split",
                    "reference_gap": f"Against {wording.reference_name(against).lower()}",
                    "true_intrinsics_change": "With the true intrinsics",
                }[name]
                for metric in (m for m in table.metrics if m.name == table.kind.headline):
                    for row in table.rows:
                        if score := row.scores.get(metric.name):
                            note = Note(table, title, metric, score, is_clear(score, neutral))
                            found[row.key].notes.append(note)
