"""What `mint` tells the maintainer: what each task holds, and why others were not made."""

from collections.abc import Iterator

from spatialboard.errors import examples
from spatialboard_evaluator.authoring.mint.scene_assignment import SPENT, Share
from spatialboard_evaluator.statistics.subsets import FEWEST_UNITS, make_subsets
from spatialboard_evaluator.truth import Truth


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
    task, subsets = truth.task, make_subsets(truth)
    splits = [subset for subset in subsets if not subset.slice]
    sizes = (f"{g.split} {len(g.positions):,} in {_count(len(g.scenes.starts))}" for g in splits)
    yield f"{task.id}: {_count(len(task.items), 'item')} ({', '.join(sizes)})"
    if not task.hidden:
        return
    small = [subset for subset in subsets if len(subset.scenes.starts) < FEWEST_UNITS]
    if closed := [subset.split for subset in small if not subset.slice]:
        yield (
            f"  Too small to publish: {', '.join(closed)} will show no scores. Hidden truth needs "
            f"{FEWEST_UNITS} scenes a split. Add scenes, give them to fewer --tasks, or use --open."
        )
    if levels := dict.fromkeys(subset.slice for subset in small if subset.split not in closed):
        yield f"  Withheld in some split, with under {FEWEST_UNITS} scenes: {examples(levels)}."
