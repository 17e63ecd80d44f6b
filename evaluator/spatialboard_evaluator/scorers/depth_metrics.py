"""The metrics of a `dense` task, for a validation loop."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self, get_args

import numpy as np

from spatialboard.arrays import Array, namespace, quietly, to_numpy
from spatialboard.board.benchmarks import Alignment
from spatialboard.board.records import validate
from spatialboard.compiled.fusing import as_float32, mapped
from spatialboard.errors import UserError, suggestion
from spatialboard.forms.faults import Fault, blaming
from spatialboard.forms.maps.grids import place, place_on_window, usual_window
from spatialboard.forms.maps.measured_depth import check_true_unit, in_metres, under_mask
from spatialboard.forms.maps.predictions import Depth
from spatialboard.forms.maps.protocols import DepthProtocol, Size
from spatialboard.forms.maps.single_map_checks import NEAREST_IF_MILLIMETRES, check_map
from spatialboard.kinds.dense import KIND, DenseSettings
from spatialboard_evaluator.scorers import streaming
from spatialboard_evaluator.scorers.depth_frames import FrameScorer, Measured, Prediction
from spatialboard_evaluator.scorers.devices import CPU, Device

# Tensors on such devices are scored as NumPy arrays.
ON_THE_HOST = ("cpu", "mps")
# Adding up one frame's scores takes half as long as finding them, so it is done for many at once.
_MOST_WAITING = 64


class DepthMetrics:
    """Takes depth maps batch by batch, and gives the scores that `evaluate` would.

    It keeps only sums, so it can be pickled and sent to another process, and merged there.
    """

    def __init__(
        self,
        protocol: str | None = None,
        align: Alignment = "none",
        *,
        quantity: Depth | None = None,
        truth_scale: float | None = None,
        depth_range: tuple[float, float] | None = None,
        crop: dict[str, Sequence[float]] | None = None,
    ) -> None:
        align = align or "none"
        for name, value, known in (("align", align, Alignment), ("quantity", quantity, Depth)):
            if value is not None and value not in get_args(known):
                raise UserError(
                    f"There is no {name}={value!r}. {suggestion(value, get_args(known))}"
                )
        if align == "none" and quantity not in (None, "depth"):
            raise UserError(f"{quantity} has no unit, so it needs an alignment. Pass align=.")
        if truth_scale is not None and not truth_scale > 0:
            raise UserError("truth_scale should be positive: the truth's units per metre.")
        fields = {"protocol": protocol, "depth_range": depth_range, "crop": crop}
        spec = validate(
            {"kind": KIND.name, "splits": ["all"], **fields}, "DepthMetrics", DenseSettings
        )
        self._settings = spec.rules, align, quantity, truth_scale
        self.reset()

    def reset(self) -> None:
        # Those that had a pixel to score.
        self.frames = 0
        self._reversed = 0
        self._totals: defaultdict[str, float] = defaultdict(float)
        self._waiting: list[Array] = []

    @quietly
    def update(self, predicted: Any, true: Any, mask: Any = None) -> None:
        """Adds (H, W), (B, H, W) or (B, 1, H, W) maps. The mask's zeros are not scored."""
        rules, align, quantity, _ = self._settings
        device = _device_of(predicted, true)
        given = {"predicted": predicted, "true": true, "mask": true if mask is None else mask}
        predicted, true, kept = (_as_frames(name, maps) for name, maps in given.items())
        if len(predicted) != len(true):
            raise UserError(
                f"DepthMetrics: got {len(predicted)} predicted maps and {len(true)} true ones. "
                "Give one of each per frame."
            )
        if kept.shape != true.shape:
            raise UserError("DepthMetrics: the mask should have the shape of the true maps.")
        scorer = _frame_scorer(rules, align, quantity or "depth", device)
        size = true.shape[2], true.shape[1]
        work, columns = streaming.batches([size] * len(true), streaming.free_bytes(device)), {}

        def measure(batch: list[int]) -> None:
            some = slice(batch[0], batch[-1] + 1)
            with blaming("DepthMetrics: a predicted map"):
                frames = self._predicted(predicted[some], size, scorer)
            with blaming("DepthMetrics: a true map"):
                actual = self._true(true[some], None if mask is None else kept[some], device)
                columns[batch[0]] = scorer.measure(actual, frames)

        if device.is_numpy:
            streaming.spread(measure, work, size[0] * size[1])
        else:
            for batch in work:
                measure(batch)
        # Only now, so that a batch that is refused leaves no trace.
        for table in (to_numpy(columns[batch[0]]) for batch in work):
            self._waiting.append(table[:, Measured.of(table).pixels > 0])
            self.frames += self._waiting[-1].shape[1]
        if len(self._waiting) >= _MOST_WAITING:
            self._add_up()

    def _add_up(self) -> None:
        if not self._waiting:
            return
        rules, align, quantity, _ = self._settings
        table, self._waiting = np.hstack(self._waiting), []
        self._reversed += int((Measured.of(table).slope < 0).sum())
        scorer = _frame_scorer(rules, align, quantity or "depth", CPU)
        for metric, found in quietly(scorer.formulas)(table).items():
            if terms := metric.checked(found, table.shape[1:], "item"):
                self._totals[metric.name] += metric.pooling.of_each_item(np.stack(terms)).sum()

    def __getstate__(self) -> dict[str, Any]:
        self._add_up()
        return vars(self)

    def merge(self, *others: "DepthMetrics") -> Self:
        """Adds the frames that the others have seen, and returns itself."""
        if any(other._settings != self._settings for other in others):
            raise UserError("DepthMetrics: only those with the same settings can be merged.")
        for other in others:
            other._add_up()
            self.frames += other.frames
            self._reversed += other._reversed
            for name, total in other._totals.items():
                self._totals[name] += total
        return self

    def compute(self) -> dict[str, float]:
        """The mean over frames of each metric, in the units of the tables: shares in percent."""
        self._add_up()
        if not self.frames:
            raise UserError(
                "DepthMetrics: no frame so far had a pixel to score. Call update() first, and "
                "check the truth's unit, the mask and the protocol."
            )
        if self._settings[2] is None and 2 * self._reversed > self.frames:
            raise UserError(
                "DepthMetrics: most predictions fall where the true depth rises, as disparity "
                'does. Say what they hold: quantity="relative-inverse-depth", or "depth".'
            )
        names = [name for name in KIND.by_name if name in self._totals]
        return {name: float(self._totals[name] / self.frames) for name in names}

    def _predicted(self, maps: Array, size: Size, scorer: FrameScorer) -> list[Prediction]:
        if not _holds_floats(maps) and self._settings[1] == "none":
            raise Fault("holds integers, so its unit is unknown. Pass floats in metres.")
        maps = _floats(maps, scorer.device)
        own = maps.shape[2], maps.shape[1]
        if window := usual_window(own, size, self._settings[0].window(size), None, 1):
            grid = place_on_window(own, size, window, None, 1)
        else:
            grid = place(own, size, "stretch")
        if self._settings[1:3] == ("none", None):
            for each in _unusual(maps):
                _check_metres(to_numpy(each))
        if scorer.device.is_numpy:
            return [Prediction(each, grid) for each in maps[..., None]]
        complete = scorer.is_complete(maps := maps[..., None]).tolist()
        return [Prediction(each, grid, whole) for each, whole in zip(maps, complete, strict=True)]

    def _true(self, maps: Array, mask: Array | None, device: Device) -> Array:
        rules, _, _, stated = self._settings
        scale = stated or (1 if _holds_floats(maps) else rules.truth_scale)
        if scale is None:
            raise Fault("holds integers, so its unit is unknown. Pass truth_scale=1000 for mm.")
        true = in_metres(_floats(maps, device), scale, keep_sky=True)
        if mask is not None:
            true = mapped(under_mask, true, _floats(mask, device))
        for each in true:
            check_true_unit(each, stated, rules)
        return true


@lru_cache(maxsize=16)
def _frame_scorer(
    rules: DepthProtocol, align: Alignment, quantity: Depth, device: Device
) -> FrameScorer:
    metrics = (*KIND.metrics, *(KIND.by_name[name] for name in rules.metrics))
    return FrameScorer(metrics, rules, align, quantity, device)


def _unusual(maps: Array) -> Sequence[Array]:
    """Those whose unit needs a look. A GPU clears the usual map by its span, and so keeps it."""
    if isinstance(maps, np.ndarray):
        return list(maps)
    low, high = maps.amin((1, 2)), maps.amax((1, 2))
    usual = to_numpy((high < NEAREST_IF_MILLIMETRES) & ((low > 0) | (high > 1)))
    return [maps[at] for at in np.flatnonzero(~usual)]


def _check_metres(depth: Array) -> None:
    try:
        check_map(depth[..., None], depth, scaled=False, invalid=None)
    except Fault:
        raise Fault(
            "seems to be in millimetres, or normalised to run from 0 to 1. Pass metres, or an "
            'alignment. If these really are metres, say so with quantity="depth".'
        ) from None


def _device_of(*arrays: Any) -> Device:
    """The first GPU that holds one. Sums need float64, which Apple's GPUs lack."""
    for array in arrays:
        if hasattr(array, "detach") and array.device.type not in ON_THE_HOST:
            return Device(namespace(array), array.device, f"torch on {array.device}")
    return CPU


def _as_frames(name: str, maps: Any) -> Array:
    maps = maps.detach() if hasattr(maps, "detach") else np.asarray(maps)
    shape = tuple(maps.shape)
    *outer, height, width = (1, 1, *(shape[:-1] if len(shape) > 2 and shape[-1] == 1 else shape))
    # Three channels are points or colours, and not three frames or columns.
    if len(shape) < 2 or set(outer[3:]) - {1} or (len(shape) > 2 and width == 3):
        raise UserError(
            f"DepthMetrics: {name} has the shape {shape}. Give (H, W), (B, H, W) or (B, 1, H, W)."
        )
    return maps.reshape(max(outer[2:3], default=1), height, width)


def _holds_floats(maps: Array) -> bool:
    return "float" in str(maps.dtype)


def _floats(maps: Array, device: Device) -> Array:
    if not isinstance(maps, np.ndarray):
        return to_numpy(maps.float()) if device.is_numpy else maps.float().to(device.place)
    return as_float32(maps) if device.is_numpy else device.array(maps, np.float32)
