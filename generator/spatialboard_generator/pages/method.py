"""A page for each method, the list of all methods, and the view that compares two."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from spatialboard.board.tasks import Task
from spatialboard.metrics.metric import RANK, Metric
from spatialboard.results.formats import heading
from spatialboard.results.leaderboard import RowKey, Score, Table
from spatialboard_generator import addresses, wording
from spatialboard_generator.bundle_states import statuses
from spatialboard_generator.method_details import MethodDetails, Where, method_details, where
from spatialboard_generator.page_tables import PageCell, cell
from spatialboard_generator.render import File, Renderer, json_file
from spatialboard_generator.site import Profile, Site


class Result(NamedTuple):
    page: str
    setting: str
    tags: list[str]
    # The place, then each metric.
    cells: list[PageCell]


def method_files(site: Site, renderer: Renderer) -> Iterator[File]:
    states, gathered = statuses(site), method_details(site)
    tables = [table for track in site.every_track() for table in track.ranked.overall.values()]
    neighbours = _neighbours(tables)
    placed = Counter(where(table) for table in tables for row in table.rows if "rank" in row.scores)
    for key, profile in site.profiles.items():
        address, scored = addresses.method_page(key), key[0] == "scored"
        yield renderer.page(
            address,
            "method.html",
            profile.details.name,
            profile=profile,
            method=site.methods[key[1]] if scored else None,
            statuses=states[key[1]] if scored else [],
            results=list(_results(site, profile, placed)),
            findings=gathered[key],
            # Templates that boards have copied know it by this name.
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


def _results(
    site: Site, profile: Profile, placed: Counter[Where]
) -> Iterator[tuple[Task, list[Metric], list[Result]]]:
    for task, group in groupby(profile.rows, key=lambda pair: pair[0].task):
        rows, results = list(group), []
        metrics = [m for m in rows[0][0].kind.metrics if any(m.name in r.scores for _, r in rows)]
        for table, row in rows:
            rank = cell(row.scores.get("rank"), RANK)
            place = rank._replace(text=rank.text and f"{rank.text} of {placed[where(table)]:,}")
            stale = row.source == "scored" and bool(site.tracks[task.id][table.track].stale)
            results.append(
                Result(
                    addresses.table_page(table),
                    wording.setting(table) or wording.titled(table.split),
                    ["other items"] * row.apart + ["out of date"] * stale,
                    [place, *(cell(row.scores.get(metric.name), metric) for metric in metrics)],
                )
            )
        yield task, metrics, results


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
    return [*cell(score, metric)[:2], *score[:3]]


def _for_comparing(profile: Profile, details: MethodDetails) -> dict[str, Any]:
    results = {}
    for table, row in profile.rows:
        at = where(table)
        results["/".join(at)] = {
            "title": f"{table.task.benchmark.spec.title} · {wording.caption(table)}",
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
                for found in details.slices.get(at, ())
            },
            "gaps": {
                other: {metric.name: _shown(score, metric) for metric, score in gaps}
                for other, gaps in details.gaps.get(at, {}).items()
            },
        }
    return {"name": profile.details.name, "results": results}
