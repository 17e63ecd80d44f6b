"""Packs from inside an inference loop, so that whole maps need never be written."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from spatialboard.board.submissions import bundle_name
from spatialboard.errors import Problems, UserError
from spatialboard.forms.containers.in_memory import fields_of
from spatialboard.forms.faults import blaming
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.maps.preview import write_preview
from spatialboard.forms.options import VOUCHING
from spatialboard.forms.records import Records
from spatialboard.forms.request import ReadResult, Request
from spatialboard.opening import open_board
from spatialboard.packing.inputs import AnyPath, Group, Input, groups_of
from spatialboard.packing.journal import Journal
from spatialboard.packing.keywords import reading_from
from spatialboard.packing.reading import form_for
from spatialboard.packing.submitting import Destination, destination, local_folder, seal_submission
from spatialboard.text import say

Target = Input | Group | str | Sequence[Input | str]


class Run:
    """Made by `submit`. A clean end of its `with` block seals the bundle."""

    def __init__(
        self,
        request: Request,
        to: Destination,
        inputs: AnyPath | None,
        preview: AnyPath | None,
        checkpoint: str | None,
        resume: bool | None,
    ) -> None:
        self._request, self._to, self._inputs, self._preview = request, to, inputs, preview
        self._task, self._names = request.task, Names(request.task)
        self._form = form_for(request)
        self._reader = self._form.reader(request)
        self._added: set[int] = set()
        # Kept from the journal until they are checked, lest a corrected script resume on them.
        self._unchecked: dict[int, bytes] = {}
        self._open, self._checked = True, not self._reader.checked_first
        # The sealed bundle's path, once the run has finished.
        self.bundle: Path | None = None
        order = hashlib.sha256("\n".join(self._names.ids).encode()).hexdigest()
        given = replace(request.reading, replies_to=None).given()
        # A run that stopped at a doubtful map goes on once an option vouches for it.
        options = dict(pair for pair in given.items() if pair not in VOUCHING)
        del options["missing"]
        name = f"{to.method}.{bundle_name(to.task.id, to.track)}.journal"
        about: dict[str, Any] = {"order": order, "options": options}
        about |= {"items": self._task.fingerprint, "wording": self._task.wording}
        if checkpoint:
            # The same model is the one case in which going on cannot mix two models' outputs.
            about["checkpoint"] = hashlib.sha256(str(checkpoint).encode()).hexdigest()
            resume = True if resume is None else resume
        self._journal = Journal(local_folder(to.board) / name, about, resume=resume)
        if done := len(self._journal.spans):
            say(f"Resuming with {done:,} of {len(self._task.items):,} items done.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if self._open and error is None:
                self.finish()
            elif self._open:
                self._check_early(leaving=True)
        finally:
            self._close()

    def _close(self, *, finished: bool = False) -> None:
        if self._open:
            self._open = False
            self._journal.close(finished=finished)

    def _left(self, item: Input) -> bool:
        position = self._names.ids[item.id]
        return position not in self._journal.spans and position not in self._added

    def groups(self, split: str | None = None) -> list[Group]:
        """The video groups, or else the scenes, that are still to do."""
        listed = groups_of(self._task, self._to.track, self._inputs, split)
        return [group for group in listed if any(map(self._left, group))]

    def items(self, split: str | None = None) -> list[Input]:
        """The items that are still to do."""
        return [item for group in self.groups(split) for item in group if self._left(item)]

    def add(self, target: Target, output: Any, **extras: Any) -> None:
        """Takes a method's output for an item, or for a group or a batch of them.

        The output is a reply, a map, matches or a model's dict of outputs; for several items, a
        stack or a list of those. None is a failure. With maps go `intrinsics`, `focal` or `fov`,
        `mask`, and `extrinsics` or `pose`.
        """
        if not self._open:
            raise UserError("This run has ended. Add predictions inside its `with` block.")
        single = isinstance(target, Input | str)
        targets = [target] if isinstance(target, Input | str) else list(target)
        positions = [self._position(each) for each in targets]
        if len(set(positions)) < len(positions):
            raise UserError("A batch names an item twice. Keep one.")
        if not positions:
            return
        extras = {name: value for name, value in extras.items() if value is not None}
        first = self._task.items[positions[0]].id
        where = f"Item {first!r}" if single else f"The {len(positions)} items from {first!r} on"
        with blaming(where), np.errstate(all="ignore"):
            records = list(self._records(positions, output, extras, single))
        self._unchecked.update(zip(positions, records, strict=True))
        self._added.update(positions)
        self._check_early(leaving=False)

    def _position(self, target: Input | str) -> int:
        name = target.id if isinstance(target, Input) else str(target)
        if not (fitting := self._names.fitting(name) or self._names.within(name)):
            raise UserError(f"{self._task.id} has no item {name!r}. Take them from run.items().")
        position = self._names.only(fitting, name, "add")
        if position in self._added:
            raise UserError(f"Item {name!r} is repeated: this run has added it already.")
        return position

    def _records(
        self, positions: list[int], output: Any, extras: dict[str, Any], single: bool
    ) -> Iterator[bytes]:
        listed = not single and isinstance(output, list | tuple) and not fields_of(output)
        if output is None:
            yield from [b""] * len(positions)
        elif not listed:
            outputs = self._reader.outputs(len(positions), output, extras)
            for position, each in zip(positions, outputs, strict=True):
                item = self._task.items[position]
                with blaming(f"Item {item.id!r}"):
                    record = self._reader.reduce(item, each)
                yield self._reader.dump(record)
        elif len(output) != len(positions):
            raise UserError(
                f"{len(output)} outputs came for {len(positions)} items. Give one each."
            )
        else:
            split = {
                name: self._reader.split(name, value, len(output)) for name, value in extras.items()
            }
            for at, (position, each) in enumerate(zip(positions, output, strict=True)):
                own = {name: values[at] for name, values in split.items() if values[at] is not None}
                yield from self._records([position], each, own, True)

    def _check_early(self, *, leaving: bool) -> None:
        """Refuses a mistake that all outputs share before a whole run is spent on it."""
        first = {position: record for position, record in self._unchecked.items() if record}
        if not self._checked and first and (leaving or len(first) >= self._reader.checked_first):
            self._checked = True
            try:
                self._gather("The first outputs", first, first.__getitem__)
            except UserError:
                self._close()
                raise
        if self._checked or leaving:
            for position, record in self._unchecked.items():
                self._journal.append(position, record)
            self._unchecked.clear()

    def _gather(
        self, where: str, present: Iterable[int], dumped: Callable[[int], bytes]
    ) -> ReadResult:
        places, load = dict.fromkeys(present, where), self._reader.load
        records = Records(self._request, where, places, lambda at: load(dumped(at)))
        return replace(self._reader.gather(records), confirm=records.raise_faults)

    def finish(self) -> Path:
        """Seals the bundle. A `with` block calls this itself."""
        if not self._open:
            raise UserError("This run has ended. Start another with submit().")
        self._check_early(leaving=True)
        journal = self._journal
        with Problems() as problems:
            roll: Checklist[None] = Checklist(self._task, problems)
            roll.found = dict.fromkeys(journal.spans)
            account = roll.close("The run", self._request.reading.missing)
        present = [position for position, (_, length) in journal.spans.items() if length]
        if failed := len(journal.spans) - len(present):
            account["failed"] = f"{failed:,}, added as None"
        result = self._gather("The outputs", present, journal.read)
        result = replace(result, account=account | result.account)
        if self._preview and result.shown:
            write_preview(Path(self._preview), self._task, result, self._inputs)
        packed = seal_submission(self._to, self._form, result)
        self._close(finished=True)
        say(packed.report)
        self.bundle = packed.path
        return packed.path


def submit(
    task: str,
    track: str | None = None,
    *,
    method: str,
    owner: str | None = None,
    name: str | None = None,
    board: AnyPath = ".",
    inputs: AnyPath | None = None,
    preview: AnyPath | None = None,
    checkpoint: str | None = None,
    resume: bool | None = None,
    **options: Any,
) -> Run:
    """Starts a run. `options` are those of `pack`, such as quantity="depth".

    An unfinished run is resumed if it had the same `checkpoint`, which is any text that names the
    model and its settings. Without one, `resume` has to say whether to go on or to start again.
    """
    reading = reading_from("submit", options)
    opened = open_board(board)
    chosen = opened.task(task)
    chosen.require_open()
    request = Request(chosen, chosen.track(track), reading, preview=bool(preview))
    to = destination(opened, chosen, request.track_name, method, owner, name)
    return Run(request, to, inputs, preview, checkpoint, resume)
