"""A task that exists only in memory, made from a folder of true depth maps."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.items import item_fault
from spatialboard.board.records import FORMAT, validate
from spatialboard.board.tasks import Benchmark, Task
from spatialboard.errors import UserError
from spatialboard.forms.maps.measured_depth import read_depth
from spatialboard.forms.maps.predictions import Maps
from spatialboard.forms.maps.value_checks import sampled, values_at
from spatialboard.forms.options import Reading
from spatialboard.kinds.dense import DenseItem, DenseSettings, DenseTruth
from spatialboard.kinds.registry import find_kind
from spatialboard_evaluator.depth_folder import TruthOptions, dense_settings, read_depth_folder
from spatialboard_evaluator.truth import Truth

# A rank correlation with the truth below this means that near and far are swapped.
_OPPOSED = -0.3


@dataclass(frozen=True, eq=False)
class FolderTask(Task):
    root: Path

    @property
    def id(self) -> str:
        return str(self.root)

    @property
    def folder(self) -> Path:
        return self.root

    @property
    def how_to_list(self) -> str:
        return "Name each prediction as its true map is named, or pass --pattern."

    @property
    def how_to_narrow(self) -> str:
        return " To score only some of the true maps, choose them with --truth-files."


def folder_truth(
    path: Path, protocol: str | None, align: str | None, options: TruthOptions
) -> Truth:
    fields = dense_settings(protocol, align)
    settings = validate(fields, "The options", DenseSettings)
    root, frames = read_depth_folder(path, settings.rules, options)
    spec = BenchmarkSpec(format=FORMAT, title=root.name, truth="open", tasks={"depth": fields})
    task = FolderTask(Benchmark(root, spec, find_kind), "depth", settings, root)
    items, lines = [], []
    for item, truth in frames:
        where = str(root / truth["depth"])
        items.append(validate(item | {"split": settings.splits[0]}, where, DenseItem))
        lines.append(validate(truth | {"id": item["id"]}, where, DenseTruth))
        if fault := item_fault(items[-1], settings):
            raise UserError(f"{where}: {fault}")
    vars(task)["items"] = tuple(items)
    return Truth(task, root, tuple(lines))


def with_usual_quantity(reading: Reading, align: str | None) -> Reading:
    """What the field means by two folders of maps. `check_quantity` then tests that."""
    inverse = align == "inverse-affine"
    return replace(reading, quantity="relative-inverse-depth" if inverse else "depth")


def check_quantity(truth: Truth, maps: Maps) -> None:
    """Refuses maps that cannot be the assumed quantity, since an alignment would hide that."""
    assert isinstance(truth.task.spec, DenseSettings)
    agreement, negative, rules = [], [], truth.task.spec.rules
    for position in sampled(range(len(truth.lines)), 5):
        item, line = truth.task.items[position], truth.lines[position]
        if (frame := maps.load(position)) is None:
            continue
        true = read_depth(truth.folder / line.files()[0], line.attribute("scale"), rules)
        measured = np.flatnonzero((true > 0) & np.isfinite(true))
        y, x = np.unravel_index(measured[:: len(measured) // 2000 + 1], true.shape)
        values, _ = values_at(frame, item, x, y, "relative-depth")
        both = np.array([values, true[y, x]])[:, np.isfinite(values) & (values != 0)]
        if both.size and np.ptp(both, axis=1).all():
            # Equal values share a rank.
            ranks = [np.sort(row).searchsorted(row) for row in both]
            agreement.append(np.atleast_2d(np.corrcoef(ranks))[0, 1])
            negative.append(np.mean(both[0] < 0))
    inverse = maps.quantity != "depth"
    if agreement and np.median(agreement) * (-1 if inverse else 1) < _OPPOSED:
        found, other = ("grow", "depth") if inverse else ("fall", "relative-inverse-depth")
        raise UserError(
            f"The predictions {found} with the true distance, so they do not look like "
            f"{maps.quantity}. Say what they hold, as in --quantity {other}."
        )
    if not inverse and negative and np.median(negative) > 0.01:
        raise UserError(
            "The predictions have negative values. Pass --quantity relative-depth if they have no "
            "unit, or --quantity depth if those values mark pixels with no prediction."
        )
