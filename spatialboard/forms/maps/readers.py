"""Maps from files or from memory, reduced to patches or, one at a time, to whole frames."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from spatialboard.board.items import Item
from spatialboard.errors import suggestion
from spatialboard.forms.containers.in_memory import container_of, fields_of, one_each
from spatialboard.forms.faults import Fault
from spatialboard.forms.form import Reader
from spatialboard.forms.item_names import Checklist
from spatialboard.forms.maps.camera_files import shared_camera
from spatialboard.forms.maps.cameras import FOCAL_KEYS, FOV_KEYS, MATRIX_KEYS, is_one_camera
from spatialboard.forms.maps.chunks import decode_frame, plain_frame
from spatialboard.forms.maps.folders import Folder
from spatialboard.forms.maps.layout import Layout
from spatialboard.forms.maps.map_files import MapFiles
from spatialboard.forms.maps.outputs import Beside, Output, Outputs
from spatialboard.forms.maps.predictions import PATCH, Maps, Patches, WholeMap
from spatialboard.forms.maps.reducing import Reducer
from spatialboard.forms.maps.rounding import Tolerance
from spatialboard.forms.maps.single_map_checks import NEAREST_IF_MILLIMETRES
from spatialboard.forms.maps.value_checks import SAMPLED_MAPS, Survey, sampled, verdict
from spatialboard.forms.records import Records
from spatialboard.forms.request import ReadResult, Request, Source

Record = TypeVar("Record")

_PREVIEWED_MAPS = 4
_USUAL = 1.25
_CAMERA_KEYS = {*MATRIX_KEYS, *FOCAL_KEYS, *FOV_KEYS}
_WITH_A_MAP = ("intrinsics", "focal", "fov", "mask", "extrinsics", "pose")


class MapReader(Reader[Output, Record]):
    """The first point maps that it reduces are also looked at whole, for a mistake of frame."""

    checked_first = SAMPLED_MAPS

    def __init__(self, request: Request, layout: Layout) -> None:
        super().__init__(request)
        self.layout, self.reducer = layout, Reducer(layout)
        self.camera = shared_camera(layout.options)
        self.files, self.folders = MapFiles(layout, self.camera), list[Folder]()
        self.survey, self.looked_at = Survey(self.reducer), 0
        self.shown: dict[str, WholeMap] = {}

    def discover(self, source: Source, found: Checklist[Callable[[], Output]]) -> None:
        self.folders.append(folder := Folder(source, self.layout, found, self.files.output))
        folder.enter()
        self.reducer.camera_like = self.reducer.camera_like or folder.camera_like

    def outputs(self, count: int, value: Any, extras: Mapping[str, Any]) -> Sequence[Output]:
        for name in extras.keys() - set(_WITH_A_MAP):
            raise Fault(f"cannot be added with {name}=. {suggestion(name, _WITH_A_MAP)}")
        fields = fields_of(value) or {self.layout.keys[0]: value}
        if "predicted_depth" in fields and hasattr(fields.get("depth"), "getbands"):
            # A Hugging Face pipeline puts a picture of the map beside it.
            fields = {**fields, "depth": None}
        beside = Beside([self.camera] * count, overrule=True) if self.camera else Beside()
        if extras.keys() & _CAMERA_KEYS:
            fields, beside = {k: v for k, v in fields.items() if k not in _CAMERA_KEYS}, Beside()
        outputs = Outputs(container_of({**fields, **extras}), self.layout, count, beside)
        return [outputs.frame(number) for number in range(count)]

    def split(self, name: str, extra: Any, count: int) -> Sequence[Any]:
        return one_each(name, extra, count, is_one_camera if name == "intrinsics" else None)

    def look(self, item: Item, output: Output) -> None:
        self.looked_at += 1
        self.survey.integers |= output.raster.dtype.kind != "f"
        if self.layout.channels == 3:
            self.survey.project(item, output)
        if self.request.preview and len(self.shown) < _PREVIEWED_MAPS:
            # The model may use its buffer again.
            frame = self.reducer.frame(item, output)
            self.shown[item.id] = replace(frame, values=frame.values.copy())

    def gather(self, records: Records[Record]) -> ReadResult:
        sample = {at: records.get(at) for at in sampled(list(records.places))}
        predictions = self.predictions(records, sample)
        account = {}
        order = "images' names" if self.layout.options.order == "names" else "items"
        if stacks := sum(folder.stacked for folder in self.folders):
            account["stacks"] = f"{stacks:,}, each in the order of its scene's or group's {order}"
        if numbered := sum(folder.numbered for folder in self.folders):
            account["numbered"] = (
                f"{numbered:,} maps, in the order of their scene's or group's {order}"
            )
        patches = predictions if isinstance(predictions, Patches) else None
        account |= verdict(records.where, self.survey, self.items, patches)
        return ReadResult(predictions, account, self.shown)

    @abstractmethod
    def predictions(
        self, records: Records[Record], sample: dict[int, Record | None]
    ) -> Maps | Patches: ...


class PatchReader(MapReader[NDArray[Any]]):
    """A whole map costs far more than its patches, so it is checked only if they are unusual."""

    # The range of marked depths that the maps which passed that check have made usual.
    nearest, farthest = math.inf, 0.0

    def reduce(self, item: Item, output: Output) -> NDArray[Any]:
        record = self.reducer.patch(item, output)
        depths = record["z"]
        first, second = depths.item(0, 1, 1), depths.item(1, 1, 1)
        z = first if first > second or math.isnan(second) else second
        unusual = z > 0 and not self.nearest <= z <= self.farthest
        if unusual and self.reducer.plan(item, output).checked:
            self.reducer.frame(item, output)
            self.nearest = min(self.nearest, z / _USUAL)
            self.farthest = min(max(self.farthest, z * _USUAL), NEAREST_IF_MILLIMETRES)
        if self.looked_at < SAMPLED_MAPS:
            self.look(item, output)
        return record

    def dump(self, record: NDArray[Any]) -> bytes:
        return record.tobytes()

    def load(self, dumped: bytes) -> NDArray[Any]:
        return np.frombuffer(dumped, PATCH).reshape(())

    def predictions(self, records: Records[NDArray[Any]], sample: object) -> Patches:
        every = np.full(len(self.items), np.nan, PATCH)
        records.each(every.__setitem__)
        every["z"][~np.isfinite(every["z"])] = np.nan
        return Patches.of(self.layout.depth, every)


class WholeMapReader(MapReader[WholeMap | None]):
    def __init__(self, request: Request, layout: Layout, tolerance: Tolerance | None) -> None:
        super().__init__(request, layout)
        self.tolerance = tolerance

    def reduce(self, item: Item, output: Output) -> WholeMap:
        if self.looked_at < SAMPLED_MAPS:
            self.look(item, output)
        return self.reducer.frame(item, output)

    def dump(self, record: WholeMap | None) -> bytes:
        return plain_frame(record)

    def load(self, dumped: bytes) -> WholeMap | None:
        return decode_frame(dumped)

    def predictions(
        self, records: Records[WholeMap | None], sample: dict[int, WholeMap | None]
    ) -> Maps:
        if records.faults:
            # The run has failed already, so it may as well say all that is wrong.
            records.each()
        self.survey = Survey(self.reducer, self.survey.projecting, self.survey.integers)
        for position, frame in sample.items():
            if frame:
                self.survey.note(self.items[position], frame)
        done = count(1)

        def load(position: int) -> WholeMap | None:
            self.request.progress(next(done), len(self.items))
            return records.get(position)

        return Maps(self.layout.depth, load, self.tolerance)
