"""What `mint` tells the maintainer: what each task holds, and why others were not made."""

from collections.abc import Iterator

from evaluator.mint.allotment import SPENT, Share
from evaluator.statistics.groups import FEWEST_UNITS, make_groups
from evaluator.truth import Truth
from spatialboard.errors import examples


def _count(count: int, noun: str = "scene") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def why_not(share: Share) -> str:
    return "; ".join(
        f"{_count(count)} {'has' if count == 1 else 'have'} {reason}"
        for reason, count in share.passed_over.most_common()
    )


def left_out(share: Share) -> Iterator[str]:
    for reason, scenes in share.unsuited.items():
        names = examples(sorted(f"{scene.frames[0].scene}/" for scene in scenes))
        yield f"Not used for {share.recipe.name}: {names}, with {reason}."
    if spent := share.passed_over[SPENT]:
        yield f"Not used for {share.recipe.name}: {_count(spent)}, having {SPENT}."


def describe(truth: Truth) -> Iterator[str]:
    task, groups = truth.task, make_groups(truth)
    splits = [group for group in groups if not group.slice]
    sizes = (f"{g.split} {len(g.positions):,} in {_count(len(g.scenes.starts))}" for g in splits)
    yield f"{task.id}: {_count(len(task.items), 'item')} ({', '.join(sizes)})"
    if not task.hidden:
        return
    small = [group for group in groups if len(group.scenes.starts) < FEWEST_UNITS]
    if closed := [group.split for group in small if not group.slice]:
        yield (
            f"  Too small to publish: {', '.join(closed)} will show no scores. Hidden truth needs "
            f"{FEWEST_UNITS} scenes a split. Add scenes, give them to fewer --tasks, or use --open."
        )
    if levels := dict.fromkeys(group.slice for group in small if group.split not in closed):
        yield f"  Withheld in some split, with under {FEWEST_UNITS} scenes: {examples(levels)}."
