"""For each form: outputs in memory into a journal's records, and those into predictions."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spatialboard.bundles.payloads import decode_frame, encode_frame
from spatialboard.errors import suggestion
from spatialboard.forms.answers import tables
from spatialboard.forms.answers.columns import samples_in
from spatialboard.forms.containers.in_memory import container_of, fields_of
from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.camera_files import shared_camera
from spatialboard.forms.maps.cameras import FOCAL_KEYS, FOV_KEYS, MATRIX_KEYS
from spatialboard.forms.maps.layout import layout_for
from spatialboard.forms.maps.outputs import Beside, Outputs
from spatialboard.forms.maps.reducing import Reducer
from spatialboard.forms.maps.value_checks import (
    PREVIEWED_MAPS,
    SAMPLED_MAPS,
    Survey,
    sampled,
    verdict,
)
from spatialboard.forms.matches import reading
from spatialboard.forms.matches.arrays import best, matches_in
from spatialboard.forms.request import ReadResult, Request
from spatialboard.predictions import MATCHES_A_PAIR, Answers, Maps, Matches, Patches, WholeMap

# An item's record by its position; empty if it has none.
Records = Callable[[int], bytes]

_CAMERA_KEYS = {*MATRIX_KEYS, *FOCAL_KEYS, *FOV_KEYS}
_WITH_A_MAP = ("intrinsics", "focal", "fov", "mask", "extrinsics", "pose")


class Collector:
    def __init__(self, request: Request) -> None:
        self.task, self.items = request.task, request.task.items

    def records(
        self, positions: Sequence[int], output: Any, extras: Mapping[str, Any]
    ) -> Iterator[bytes]:
        """One for each position. Raises a Fault."""
        raise NotImplementedError

    def check_early(self, *, leaving: bool) -> bool:
        """Refuses a mistake of unit or frame before a whole run is spent on it.

        False while it has seen too little to tell.
        """
        return True

    def understood(self, records: Records, present: Sequence[int]) -> ReadResult:
        raise NotImplementedError


class AnswerCollector(Collector):
    def records(
        self, positions: Sequence[int], output: Any, extras: Mapping[str, Any]
    ) -> Iterator[bytes]:
        if extras or len(positions) > 1 or fields_of(output) or getattr(output, "ndim", 0) > 1:
            maps = self.task.spec.kind == "depth-order"
            raise Fault(
                "takes a reply for each item, as text or a list of samples."
                + " For maps, pass quantity= or preset= to submit()." * maps
            )
        reply = output.tolist() if hasattr(output, "tolist") else output
        yield json.dumps(samples_in(reply, f"Item {self.items[positions[0]].id!r}")).encode()

    def understood(self, records: Records, present: Sequence[int]) -> ReadResult:
        replies = {position: json.loads(records(position)) for position in present}
        return ReadResult(Answers(replies.items()), tables.account_of(self.task, replies))


class MatchCollector(Collector):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.ranked_by: set[str | None] = set()

    def records(
        self, positions: Sequence[int], output: Any, extras: Mapping[str, Any]
    ) -> Iterator[bytes]:
        if len(positions) > 1:
            raise Fault("takes matches for each pair. Add them one item at a time.")
        fields = {**(fields_of(output) or {"matches": output}), **extras}
        matches, scores, name = matches_in(container_of(fields))
        self.ranked_by.add(name)
        yield best(matches, scores, self.items[positions[0]]).tobytes()

    def understood(self, records: Records, present: Sequence[int]) -> ReadResult:
        points = np.full((len(self.items), MATCHES_A_PAIR, 4), np.nan, np.float32)
        for position in present:
            points[position].flat = np.frombuffer(records(position), np.float32)
        return ReadResult(Matches(points), reading.account_of(self.items, points, self.ranked_by))


class MapCollector(Collector):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.layout = layout_for(request)
        self.reducer, self.camera = Reducer(self.layout), shared_camera(self.layout.options)
        self.survey, self.checked = Survey(self.reducer), False
        self.shown: dict[int, WholeMap] = {}

    def records(
        self, positions: Sequence[int], output: Any, extras: Mapping[str, Any]
    ) -> Iterator[bytes]:
        for name in extras.keys() - set(_WITH_A_MAP):
            raise Fault(f"cannot be added with {name}=. {suggestion(name, _WITH_A_MAP)}")
        fields = fields_of(output) or {self.layout.keys[0]: output}
        if "predicted_depth" in fields and hasattr(fields.get("depth"), "getbands"):
            # A Hugging Face pipeline puts a picture of the map beside it.
            fields = {**fields, "depth": None}
        beside = Beside([self.camera] * len(positions), overrule=True) if self.camera else Beside()
        if extras.keys() & _CAMERA_KEYS:
            fields, beside = {k: v for k, v in fields.items() if k not in _CAMERA_KEYS}, Beside()
        outputs = Outputs(container_of({**fields, **extras}), self.layout, len(positions), beside)
        for number, position in enumerate(positions):
            item, output = self.items[position], outputs.frame(number)
            if len(self.survey.values) < SAMPLED_MAPS:
                self.survey.look(f"Item {item.id!r}", item, output)
            if len(self.shown) < PREVIEWED_MAPS:
                # The model may use its buffer again.
                frame = self.reducer.frame(item, output)
                self.shown[position] = replace(frame, values=frame.values.copy())
            if self.task.spec.kind == "dense":
                yield encode_frame(self.reducer.frame(item, output))
            else:
                one = Patches.blank(self.layout.depth, 1)
                self.reducer.patch(one, 0, item, output)
                yield b"".join(array.tobytes() for array in _arrays(one))

    def check_early(self, *, leaving: bool) -> bool:
        if not self.checked and (leaving or len(self.survey.values) == SAMPLED_MAPS):
            self.checked = True
            verdict("The first maps", self.survey, self.items)
        return self.checked

    def understood(self, records: Records, present: Sequence[int]) -> ReadResult:
        predictions: Maps | Patches
        survey = Survey(self.reducer, integers=self.survey.integers)
        if self.task.spec.kind == "dense":
            predictions, patches = (
                Maps(self.layout.depth, lambda at: decode_frame(records(at))),
                None,
            )
            for position in sampled(present):
                if frame := predictions.load(position):
                    survey.note(self.items[position], frame)
        else:
            predictions = patches = Patches.blank(self.layout.depth, len(self.items))
            for position in present:
                record, offset = records(position), 0
                for array in _arrays(patches):
                    row = array[position]
                    row.flat = np.frombuffer(record, row.dtype, row.size, offset)
                    offset += row.nbytes
        account = verdict("The maps", survey, self.items, patches)
        return ReadResult(predictions, account, self.shown.get, sorted(self.shown))


def _arrays(patches: Patches) -> tuple[np.ndarray, ...]:
    return patches.z, patches.grids, patches.intrinsics, patches.xy
