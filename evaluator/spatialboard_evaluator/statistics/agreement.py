"""Who errs like whom on a choice: the leaders among themselves, and architectures with humans."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from spatialboard.kinds.kind import Kind
from spatialboard.metrics.choice import NO_ANSWER, SAME_WRONG_ANSWER
from spatialboard.metrics.metric import Metric
from spatialboard.metrics.pooling import KAPPA, Floats, ratio
from spatialboard_evaluator.statistics.estimates import Estimated, Estimates, estimate
from spatialboard_evaluator.statistics.method_blocks import MethodBlock
from spatialboard_evaluator.statistics.subsets import Subset
from spatialboard_evaluator.terms import GIVEN, Terms


def among_leaders(kind: Kind, split: Subset, leaders: dict[str, Terms]) -> Iterator[Estimated]:
    names = list(leaders)
    right = np.concatenate([terms["accuracy"] for terms in leaders.values()])
    given = np.concatenate([terms[GIVEN] for terms in leaders.values()])[:, split.positions]
    wrong = ~right[:, split.positions] & (given != NO_ANSWER)
    consistency = kind.by_name["error_consistency"]
    for lower in range(1, len(names)):
        verdicts = np.stack(np.broadcast_arrays(right[:lower], right[lower]), axis=1)
        both = wrong[:lower] & wrong[lower]
        same = 100 * ratio((both & (given[:lower] == given[lower])).sum(-1), both.sum(-1))
        units = (split.scenes.sum(both.astype(np.float64)) > 0).sum(-1)
        for metric, found in (
            (consistency, estimate(consistency, verdicts, split, "value")),
            (SAME_WRONG_ANSWER, Estimates.of(same, both.sum(-1), units)),
        ):
            yield Estimated(
                split, "scored", names[:lower], metric, found, "agreement", names[lower]
            )


@dataclass
class _Sum:
    methods: int = 0
    units: int = 0
    value: float = 0.0
    draws: Floats | None = None


@dataclass
class ByArchitecture:
    """Sums each architecture's agreement with the humans, block by block."""

    architectures: Mapping[str, str]
    sums: dict[tuple[Subset, Metric, str], _Sum] = field(default_factory=lambda: defaultdict(_Sum))

    def add(self, kind: Kind, block: MethodBlock, split: Subset) -> None:
        for metric in kind.metrics:
            if metric.pooling is not KAPPA or metric.name not in block.terms:
                continue
            found = block.drawn(metric, split)
            for at, method in enumerate(block.methods):
                if method in self.architectures and np.isfinite(found.value[at]):
                    total = self.sums[split, metric, self.architectures[method]]
                    total.methods += 1
                    total.units = int(found.units[at])
                    total.value += found.value[at]
                    if found.draws is not None:
                        total.draws = found.draws[at] + (0 if total.draws is None else total.draws)

    def columns(self) -> Iterator[Estimated]:
        for (split, metric, name), total in self.sums.items():
            draws = None if total.draws is None else total.draws[None] / total.methods
            mean = np.array([total.value / total.methods])
            found = Estimates.of(mean, total.methods, total.units, draws)
            yield Estimated(split, "scored", [name], metric, found, "architecture", "human")
