"""Folders of maps, read into patches or, one at a time, into whole frames."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import count
from typing import TypeVar

import numpy as np

from spatialboard.errors import SHOWN_IN_FULL, Problems, UserError
from spatialboard.forms.containers.opening import open_container
from spatialboard.forms.containers.stored_arrays import LONE
from spatialboard.forms.faults import Fault, blaming, cause
from spatialboard.forms.item_names import Checklist
from spatialboard.forms.maps.camera_files import open_sidecar, shared_camera, sidecar_cameras
from spatialboard.forms.maps.folders import Folder, Job
from spatialboard.forms.maps.layout import layout_for
from spatialboard.forms.maps.outputs import Beside, Outputs, poses_in
from spatialboard.forms.maps.reducing import NO_CAMERA, Reducer
from spatialboard.forms.maps.value_checks import PREVIEWED_MAPS, Survey, sampled, verdict
from spatialboard.forms.request import ReadResult, Request, Source
from spatialboard.machine import usable_cores
from spatialboard.predictions import Maps, Patches, WholeMap

T = TypeVar("T")

# Below this many seconds a file, threads lose more to the interpreter's lock than they gain.
_WORTH_THREADS = 0.001
_MOST_THREADS = 8
_NOTHING = Beside()


class _Files:
    """Opens jobs, and gathers their faults by cause."""

    def __init__(self, request: Request, found: dict[int, tuple[Job, int]], reducer: Reducer):
        self.request, self.found, self.reducer = request, found, reducer
        self.items, self.layout = request.task.items, reducer.layout
        self.camera = shared_camera(self.layout.options)
        self.faults: dict[str, dict[str, None]] = {}
        self.camera_like: str | None = None
        self._beside = lru_cache(maxsize=16)(self._read_sidecar)
        self._stack = lru_cache(maxsize=4)(lambda first: self.open(found[first][0]))

    def open(self, job: Job) -> Outputs:
        frames, beside = len(job.positions), _NOTHING
        if job.sidecar and self.layout.reads_camera:
            first, total = job.among or (0, frames)
            cameras, _, poses, _ = self._beside(job.sidecar, total)
            own = slice(first, first + frames)
            beside = Beside(cameras and cameras[own], poses=None if poses is None else poses[own])
        if self.camera:
            beside = beside._replace(cameras=[self.camera] * frames, overrule=True)
        if name := self.layout.preset.mask_file:
            mask = f"{job.path.rpartition('/')[0]}/{name}"
            if os.access(mask, os.F_OK):
                with blaming(mask):
                    beside = beside._replace(mask=open_container(mask)[LONE]())
        return Outputs(open_container(job.path), self.layout, frames, beside)

    def _read_sidecar(self, path: str, frames: int) -> Beside:
        with blaming(path):
            container = open_sidecar(path)
            world = self.layout.quantity == "world-points"
            poses = poses_in(container, self.layout, frames) if world else None
            return Beside(sidecar_cameras(container, frames), poses=poses)

    def note(self, job: Job, error: Fault | OSError | UserError) -> None:
        if isinstance(error, UserError):
            self.faults.setdefault("", {}).update(dict.fromkeys(error.problems))
            return
        item = self.items[job.positions[0]].id
        named = len(job.positions) > 1 or item in job.path
        self.faults.setdefault(cause(error), {})[job.path + ("" if named else f" ({item})")] = None

    def raise_if_any(self) -> None:
        """A fault of many files, such as a missing --scale, must not crowd out the others."""
        problems = []
        for why, places in self.faults.items():
            listed = sorted(places)
            if why == NO_CAMERA and self.camera_like:
                why += f" No camera for it was found in files such as {self.camera_like}."
            if why and len(listed) > SHOWN_IN_FULL:
                listed = [f"{listed[0]} (and {len(listed) - 1:,} more files)"]
            problems += [f"{place}: {why}" if why else place for place in listed]
        if problems:
            raise UserError(*sorted(problems))

    def patch(self, into: Patches, job: Job) -> None:
        try:
            outputs = self.open(job)
            with np.errstate(all="ignore"):
                for frame, position in enumerate(job.positions):
                    self.reducer.patch(into, position, self.items[position], outputs.frame(frame))
        except (Fault, OSError, UserError) as error:
            self.note(job, error)

    def whole(self, position: int, survey: Survey | None = None) -> WholeMap | None:
        if position not in self.found:
            return None
        (job, frame), item = self.found[position], self.items[position]
        try:
            outputs = self._stack(job.positions[0]) if len(job.positions) > 1 else self.open(job)
            with np.errstate(all="ignore"):
                if survey is None:
                    return self.reducer.frame(item, outputs.frame(frame))
                stacked = f", map {frame}" if len(job.positions) > 1 else ""
                survey.look(job.path + stacked, item, outputs.frame(frame))
        except (Fault, OSError, UserError) as error:
            self.note(job, error)
        return None


def read_maps(request: Request, sources: Sequence[Source]) -> ReadResult:
    task, reducer = request.task, Reducer(layout_for(request))
    where = ", ".join(str(source.path) for source in sources)
    survey, patches = Survey(reducer), None
    with Problems() as problems:
        roll: Checklist[tuple[Job, int]] = Checklist(task, problems)
        folders = [Folder(source, reducer.layout, roll) for source in sources]
        for folder in folders:
            with problems.collect():
                folder.enter()
        account = roll.close(where, request.reading.missing)
        files = _Files(request, roll.found, reducer)
        files.camera_like = next(filter(None, (folder.camera_like for folder in folders)), None)
        if task.spec.kind != "dense":
            patches = _patches(files)
        for position in _to_survey(files, patches):
            files.whole(position, survey)
        if patches is None and (files.faults or problems.found):
            # The run has failed already, so it may as well say all that is wrong.
            _each(files.whole, list(roll.found), lambda _: None)
        files.raise_if_any()
    if stacks := sum(folder.stacked for folder in folders):
        account["stacks"] = f"{stacks:,}, each in the order of its scene's or group's items"
    if numbered := sum(folder.numbered for folder in folders):
        account["numbered"] = f"{numbered:,} maps, in the order of their scene's or group's items"
    account |= verdict(where, survey, task.items, patches)
    done = count(1)

    def load(position: int) -> WholeMap | None:
        request.progress(next(done), len(task.items))
        return files.whole(position)

    predictions = Maps(reducer.layout.depth, load) if patches is None else patches
    shown = sampled(list(roll.found), PREVIEWED_MAPS)
    return ReadResult(predictions, account, files.whole, shown, files.raise_if_any)


def _patches(files: _Files) -> Patches:
    patches, done = Patches.blank(files.layout.depth, len(files.items)), 0

    def report(job: Job) -> None:
        nonlocal done
        done += len(job.positions)
        files.request.progress(done, len(files.found))

    jobs = [job for job, frame in files.found.values() if frame == 0]
    _each(lambda job: files.patch(patches, job), jobs, report)
    patches.z[~np.isfinite(patches.z)] = np.nan
    return patches


def _to_survey(files: _Files, patches: Patches | None) -> list[int]:
    """Whole maps cost far more than patches, so of plain depth they are read only on suspicion."""
    positions = list(files.found)
    if patches is None or files.layout.channels == 3:
        return sampled(positions)
    if not (patches.z > 1).any():
        return sampled(positions, 3)
    return sampled(positions, 1) if files.layout.options.scale == 1 else []


def _each(work: Callable[[T], object], jobs: list[T], report: Callable[[T], None]) -> None:
    """Turns to threads if the first jobs show that decoding, or the disk, takes the time."""
    waiting, seconds = iter(jobs), []
    for job in waiting:
        start = time.perf_counter()
        work(job)
        seconds.append(time.perf_counter() - start)
        report(job)
        if min(seconds[-2:]) > _WORTH_THREADS and len(seconds) > 1:
            break
        if len(seconds) == 8:
            for job in waiting:
                work(job)
                report(job)
    rest = list(waiting)
    if rest:
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
        try:
            for job, _ in zip(rest, pool.map(work, rest), strict=True):
                report(job)
        finally:
            pool.shutdown(cancel_futures=True)
