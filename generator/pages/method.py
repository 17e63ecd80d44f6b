"""A page a method, the list of them all, and the view that compares two."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from generator import addresses, wording
from generator.dossiers import Dossier, dossiers
from generator.render import File, Renderer, json_file
from generator.site import Profile, Site
from generator.states import statuses
from spatialboard.metrics.metric import RANK, Metric
from spatialboard.results.formats import heading, interval_text, value_text
from spatialboard.results.leaderboard import RowKey, Score, Table


def method_files(site: Site, renderer: Renderer) -> Iterator[File]:
    states, gathered = statuses(site), dossiers(site)
    tables = [table for track in site.every_track() for table in track.ranked.overall.values()]
    neighbours = _neighbours(tables)
    placed = Counter(id(table) for table in tables for row in table.rows if "rank" in row.scores)
    for key, profile in site.profiles.items():
        address, scored = addresses.method_page(key), key[0] == "scored"
        yield renderer.page(
            address,
            "method.html",
            profile.details.name,
            profile=profile,
            method=site.methods[key[1]] if scored else None,
            statuses=states[key[1]] if scored else [],
            results=[
                (task, [(table, row, placed[id(table)]) for table, row in rows])
                for task, rows in groupby(profile.rows, key=lambda pair: pair[0].task)
            ],
            dossier=gathered[key],
            neighbour=neighbours.get(key),
        )
        if profile.rows:
            yield json_file(f"{address}compare.json", _for_comparing(profile, gathered[key]))
    listed = sorted(site.profiles.values(), key=lambda p: (p.details.name.casefold(), p.key))
    yield renderer.page("methods/", "methods.html", "Methods", profiles=listed, states=states)
    first = next(iter(neighbours.items()), None)
    comparable = [profile for profile in listed if profile.rows]
    yield renderer.page("compare/", "compare.html", "Compare", profiles=comparable, first=first)


def _neighbours(tables: list[Table]) -> dict[RowKey, RowKey]:
    """A natural rival for each method: the one just above it, or for a leader the runner-up."""
    found: dict[RowKey, RowKey] = {}
    # Scored tables come first, as they make the most telling comparison.
    for table in sorted(tables, key=lambda t: not any(row.source == "scored" for row in t.rows)):
        for above, below in pairwise(row.key for row in table.rows if "rank" in row.scores):
            found.setdefault(above, below)
            found.setdefault(below, above)
    return found


def _shown(score: Score, metric: Metric) -> list[Any]:
    """As compare.js unpacks it."""
    return [value_text(score, metric), interval_text(score, metric), *score[:3]]


def _for_comparing(profile: Profile, dossier: Dossier) -> dict[str, Any]:
    results = {}
    for table, row in profile.rows:
        where = table.task.id, table.track, table.split
        title = [table.task.benchmark.spec.title, table.task.title, wording.setting(table)]
        results["/".join(where)] = {
            "title": " · ".join(filter(None, title)),
            "page": addresses.table_page(table),
            "apart": row.apart,
            "rankedBy": table.kind.ranked_by,
            "headline": table.kind.headline,
            "scores": {
                m.name: [heading(m), m.sign, *_shown(row.scores[m.name], m)]
                for m in (RANK, *table.metrics)
                if m.name in row.scores
            },
            "slices": {
                found.title: _shown(found.score, found.metric)
                for found in dossier.slices
                if (found.table.task.id, found.table.track, found.table.split) == where
            },
            "gaps": {
                other: {metric.name: _shown(score, metric) for metric, score in gaps}
                for other, gaps in dossier.gaps.get(where, {}).items()
            },
        }
    return {"name": profile.details.name, "results": results}
