"""Which files of a folder hold which items' maps, and where their cameras lie."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from unicodedata import normalize

from spatialboard.errors import UserError, examples
from spatialboard.forms.containers.opening import OPENERS, PREVIEW, is_container, open_container
from spatialboard.forms.containers.stored_arrays import LONE
from spatialboard.forms.faults import Fault
from spatialboard.forms.folder_listing import TABLE_SUFFIXES, files_in, is_folder
from spatialboard.forms.item_names import Checklist, Names, unit_names, units
from spatialboard.forms.maps.camera_files import TEXT_SUFFIXES
from spatialboard.forms.maps.layout import Layout
from spatialboard.forms.maps.map_files import MapFile
from spatialboard.forms.maps.outputs import Output
from spatialboard.forms.request import Source
from spatialboard.forms.stack_order import IN_DOUBT, stack_order

# Words in a path that say what a file is, and not whose it is.
_WRAPPERS = {"exports", "npz", "mini_npz", "results", "predictions", "pred", "preds", "output"}
_DEPTH_WORDS = {"depth", "depths", "depth_npy"}
_INVERSE_WORDS = {"disparity", "disparities", "disp", "inverse_depth", "inv_depth"}
_POINT_WORDS = {"points", "pts3d", "world_points"}
_CAMERA_WORDS = {"intrinsics", "intrinsic", "camera", "cameras", "fov", "focal", "k"}
_OTHER_WORDS = {"conf", "confidence", "color", "mask", "normal", "vis", "depth_vis", "depth_bw"}
_LAST_WORD = re.compile(r"(.+)[_.-]([^_./-]+)")
_COUNTER = re.compile(r"(?:(.*)/)?[^/\d]*(\d{1,9})")


class Folder:
    """Enters one source's files on the checklist."""

    def __init__(
        self,
        source: Source,
        layout: Layout,
        found: Checklist[Callable[[], Output]],
        read: Callable[[MapFile, int], Output],
    ) -> None:
        self.source, self.layout, self.found, self.read = source, layout, found, read
        self.names, self.items = Names(found.task, source.split), found.task.items
        self.alone = not is_folder(source.path, layout.keys)
        self.root = f"{source.path.parent if self.alone else source.path}/".removeprefix("./")
        self.own_words = _WRAPPERS | (_POINT_WORDS if layout.channels == 3 else _DEPTH_WORDS)
        if layout.quantity == "relative-inverse-depth":
            self.own_words |= _INVERSE_WORDS
        # A file that may hold a camera, to be named if none is read.
        self.camera_like: str | None = None
        self.sidecars: dict[str, str] = {}
        self.counted = layout.preset.counted or bool(layout.options.numbered)
        self.numbered = self.stacked = 0
        # Stacks and numbered folders whose order is in doubt.
        self.doubted: list[str] = []

    @cached_property
    def units(self) -> dict[str, list[list[int]]]:
        """Scenes or groups by name. Where there is just one, it needs no name."""
        listed = units(self.items, self.names.ids.values())
        named: dict[str, list[list[int]]] = {"": listed} if len(listed) == 1 else {}
        for unit in listed:
            for name in unit_names(self.items[unit[0]]):
                for spelling in {name, normalize("NFC", name), normalize("NFD", name)}:
                    named.setdefault(spelling, []).append(unit)
        return named

    @cached_property
    def _ranks(self) -> dict[int, tuple[int, bool]]:
        """Each item's place in a stack of its scene or group, and whether that is in doubt."""
        ranks: dict[int, tuple[int, bool]] = {}
        for unit in units(self.items, self.names.ids.values()):
            order = stack_order(self.items, unit, self.layout.options)
            ranks |= {at: (rank, order is None) for rank, at in enumerate(order or unit)}
        return ranks

    def _in_order(self, unit: list[int], path: str) -> list[int]:
        if self._ranks[unit[0]][1]:
            self.doubted.append(self.root + path)
        return sorted(unit, key=self._ranks.__getitem__)

    def enter(self) -> None:
        if self.source.path.suffix.lower() in TABLE_SUFFIXES:
            task = self.found.task.id
            raise UserError(
                f"{self.source.path}: is a table, and {task} takes maps. Pass their folder."
            )
        files = (
            [self.source.path.name] if self.alone else files_in(self.source.path, self.layout.keys)
        )
        maps = self._without_previews(list(self._maps(files)))
        if not maps:
            raise UserError(f"{self.source.path}: {self._why_none(files)}")
        ids = self.names.ids
        if self.counted or not all(name in ids for _, name in maps):
            maps = self._enter_counted(maps)
        for file, name in maps:
            if name in ids:
                self._put(file, name, (ids[name],))
                continue
            with self.found.problems.collect():
                self._enter_loosely(file, name)
        if self.doubted:
            raise UserError(f"{examples(self.doubted, 1)}: {IN_DOUBT}")

    def _maps(self, files: list[str]) -> Iterator[tuple[str, str]]:
        """Files that may be maps, each with the name that it goes by. Notes cameras on the way."""
        pattern, ids = self.layout.options.pattern, self.names.ids
        fits = _compile(pattern).fullmatch if pattern and not self.alone else None
        for file in files:
            stem, _, suffix = file.rpartition(".")
            readable = suffix.lower() in OPENERS or is_container(self.root + file)
            if self.alone:
                if self.names.fitting(stem):
                    yield file, stem
                elif not self._says(stem, _INVERSE_WORDS - self.own_words):
                    yield file, self._bare(stem, self.own_words)
            elif readable and not fits and stem in ids:
                yield file, stem
            elif not self._note_camera(file, stem, suffix.lower()) and readable:
                name = stem if not fits else (match := fits(file)) and match["id"]
                if name and self.names.fitting(name):
                    yield file, name
                elif name and self._is_wanted(name):
                    yield file, self._bare(name, self.own_words)

    def _bare(self, name: str, words: set[str]) -> str:
        """'depth/a/b', 'a/b/depth' and 'a/b_depth' are all 'a/b'."""
        name = "/".join(p for p in name.split("/") if p.lower() not in words or p in self.units)
        last = _LAST_WORD.fullmatch(name)
        return last[1] if last and last[2].lower() in words and name not in self.units else name

    def _says(self, name: str, words: set[str]) -> bool:
        return self._bare(name, words) != name

    def _is_wanted(self, name: str) -> bool:
        others = _OTHER_WORDS | _DEPTH_WORDS | _INVERSE_WORDS | _POINT_WORDS
        return not self._says(name, others - self.own_words)

    def _note_camera(self, file: str, stem: str, suffix: str) -> bool:
        if suffix in (*TEXT_SUFFIXES, "yaml", "yml", "xml"):
            self.camera_like = self.camera_like or self.root + file
        if suffix not in (*TEXT_SUFFIXES, "npy", "npz", "h5"):
            return False
        said = stem not in self.names.ids and self._says(stem, _CAMERA_WORDS)
        if said or suffix == "json":
            name = self._bare(self._bare(stem, _CAMERA_WORDS), self.own_words) if said else stem
            if said or name not in self.sidecars:
                self.sidecars[name] = self.root + file
        elif suffix == "txt":
            self.sidecars.setdefault(stem, self.root + file)
        return said and not (suffix in OPENERS and self.names.fitting(stem))

    def _without_previews(self, maps: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Many scripts save a coloured PNG beside each map."""
        real = {name for file, name in maps if not file.lower().endswith(".png")}
        return [
            (file, name)
            for file, name in maps
            if not (name in real and file.lower().endswith(".png") and _is_8_bit(self.root + file))
        ]

    def _why_none(self, files: list[str]) -> str:
        if any(file.lower().endswith((".jpg", ".jpeg")) for file in files[:1]):
            return f"has no maps. {files[0]} {PREVIEW}"
        inverse = _INVERSE_WORDS - self.own_words
        if named := next((f for f in files if self._says(f.rpartition(".")[0], inverse)), None):
            return (
                f"has no maps of {self.layout.quantity}: {named} is named as disparity, where "
                "larger is nearer. Pass --quantity relative-inverse-depth, or, if the name "
                "misleads, rename the maps or pick them with --pattern."
            )
        wanted = f"like {self.layout.options.pattern}" if self.layout.options.pattern else None
        wanted = wanted or f"of {self.layout.quantity} ({', '.join(OPENERS)})"
        if self.layout.preset.files:
            wanted = f"as {self.layout.preset.model} writes them ({self.layout.preset.files})"
        return f"has no maps {wanted}. It holds {examples(files) or 'nothing'}."

    def _enter_counted(self, maps: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Enters folders of files that are numbered in order, and gives back the other files."""
        folders: dict[str, list[tuple[int, str, str]]] = {}
        for file, name in maps:
            if (counter := _COUNTER.fullmatch(name)) and (counter[1] or "") in self.units:
                folders.setdefault(counter[1] or "", []).append((int(counter[2]), file, name))
        taken: set[str] = set()
        for folder, files in folders.items():
            files.sort()
            unit, numbers = self.units[folder][0], [number for number, _, _ in files]
            if len(self.units[folder]) > 1 or not unit_names(self.items[unit[0]]) or self.alone:
                continue
            if not self.counted and not self._look_counted(folder, files, unit):
                continue
            taken.update(file for _, file, _ in files)
            if len(files) != len(unit) or numbers != [*range(numbers[0], numbers[0] + len(unit))]:
                self.found.problems.add(
                    f"{self.root}{folder}: has {len(files)} maps numbered {numbers[0]} to "
                    f"{numbers[-1]}, but its scene or group has {len(unit)} items. Numbered maps "
                    "follow the order of the items, so the count must match; or name them by id."
                )
                continue
            self.numbered += len(files)
            for (_, file, name), position in zip(files, self._in_order(unit, folder), strict=True):
                self._put(file, name, (position,))
        return [(file, name) for file, name in maps if file not in taken]

    def _look_counted(
        self, folder: str, files: list[tuple[int, str, str]], unit: list[int]
    ) -> bool:
        """Whether numbers that run on from 0 or 1 are a count, and not the items' own."""
        first, last = files[0][0], files[-1][0]
        named = [self.names.fitting(name) or self.names.within(name) for _, _, name in files]
        inside = [fitting[0] for fitting in named if len(fitting) == 1]
        by_name = len(inside) == len(files) or set(inside) >= set(unit)
        if by_name or first > 1 or last - first + 1 != len(files):
            return False
        if not any(self.names.as_spelled(name) for _, _, name in files):
            return True
        if len(files) == len(unit):
            self.found.problems.add(
                f"{self.root}{folder}: has as many maps as items, but only {len(inside)} are named "
                "after one. If they are numbered in the order of the items, pass --numbered; "
                "otherwise correct their names."
            )
        return False

    def _enter_loosely(self, file: str, name: str) -> None:
        where = self.root + file
        fitting = self.names.fitting(name)
        found = self.units.get(name) or (self.units.get("") if self.alone and not fitting else None)
        if found:
            self.names.only([unit[0] for unit in found], name, where)
            self.stacked += len(found[0]) > 1
            self._put(file, name, self._in_order(found[0], file))
        elif fitting := fitting or self.names.within(name):
            self._put(file, name, (self.names.only(fitting, name, where),))
        else:
            self.found.strangers.append(file)

    def _put(self, file: str, name: str, positions: Sequence[int]) -> None:
        sidecar, among, doubted, owner = None, None, False, name
        if self.sidecars:
            while owner and owner not in self.sidecars:
                owner = owner.rpartition("/")[0]
            if (sidecar := self.sidecars.get(owner)) and owner != name and len(positions) == 1:
                found = self.units.get(owner, ())
                if len(found) == 1 and positions[0] in found[0]:
                    rank, doubted = self._ranks[positions[0]]
                    among = rank, len(found[0])
        stored = MapFile(self.root + file, len(positions), sidecar, among, doubted)
        for frame, position in enumerate(positions):
            self.found.put(position, stored.path, partial(self.read, stored, frame))


def _compile(pattern: str) -> re.Pattern[str]:
    before, after = (re.escape(p).replace(r"\*", "[^/]*") for p in pattern.split("{id}"))
    return re.compile(f"{before}(?P<id>.+){after}")


def _is_8_bit(path: str) -> bool:
    try:
        return open_container(path)[LONE]().dtype.itemsize == 1
    except (Fault, OSError):
        return False
