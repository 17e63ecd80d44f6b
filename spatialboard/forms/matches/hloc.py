"""hloc's HDF5 files: a group of matches per pair of images, and their keypoints in a second file.

As in cvg/Hierarchical-Localization, `hloc/utils/io.py`. Its pixel centres are at integers too.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from pathlib import Path

from spatialboard.errors import UserError, examples
from spatialboard.forms.array_form import SUFFIXES
from spatialboard.forms.containers.byte_streams import FileStream
from spatialboard.forms.containers.hdf5 import entries_in, is_hdf5, open_entry
from spatialboard.forms.containers.in_memory import container_of
from spatialboard.forms.containers.stored_arrays import Container, Stored
from spatialboard.forms.faults import Fault, blaming
from spatialboard.forms.folder_listing import files_in
from spatialboard.forms.item_names import Checklist, Names
from spatialboard.forms.matches.arrays import SCORES, matches_in

Pair = tuple[str, str]

_PAIR_KEYS = ("matches0", "matches", "keypoints0", "mkpts0", "x0")


def _flat(image: str) -> str:
    return image.replace("/", "-")


def _groups(path: Path, key: str) -> list[str]:
    """The groups that hold this dataset."""
    with blaming(path):
        datasets = entries_in(str(path), ())
    return [name.rpartition("/")[0] for name in datasets if name.endswith(f"/{key}")]


def matches_file(folder: Path) -> Path | None:
    """The file of matches in one of hloc's output folders, unless it was saved as arrays too."""
    if any(file.lower().endswith(SUFFIXES) for file in files_in(folder)):
        return None
    files = [path for path in sorted(folder.iterdir()) if is_hdf5(path)]
    found = [path for path in files if _groups(path, "matches0") or _groups(path, "keypoints0")]
    if len(found) > 1:
        raise UserError(
            f"{folder}: holds the matches {examples(path.name for path in found)}. Pass one's path."
        )
    return found[0] if found else None


class HlocFile:
    """Groups may also be named by their items' ids."""

    def __init__(self, path: Path, features: str | None, names: Names) -> None:
        self.path, self.features, self.names = path, features, names
        self.items: dict[tuple[str, ...], list[int]] = {}
        for position in names.ids.values():
            self.items.setdefault(names.task.items[position].images, []).append(position)
        # hloc names an image by its path within a folder, which need not be the task's folder.
        self.whole = {_flat(image): image for images in self.items for image in images}
        self.tails: dict[str, list[str]] = {}
        for image in dict.fromkeys(image for images in self.items for image in images):
            parts = image.split("/")
            for start in range(len(parts)):
                self.tails.setdefault("-".join(parts[start:]), []).append(image)

    def enter(self, found: Checklist[Callable[[], Container]]) -> None:
        with blaming(self.path):
            stream, entries = FileStream(str(self.path)), entries_in(str(self.path), _PAIR_KEYS)
        if any(entry.endswith("/keypoints") for entry in entries):
            raise UserError(
                f"{self.path}: holds hloc's features. Pass its file of matches as the path, and "
                "this one with --features."
            )
        pairs = {entry: self._pair(entry) for entry in entries}
        stored = {pair[1] for pair in pairs.values() if pair}
        for entry, pair in pairs.items():
            where = f"{self.path}/{entry}"
            if pair is None:
                name = entry or self.path.stem
                found.enter(self.names, name, where, partial(open_entry, stream, entry))
                continue
            named, images = pair
            # hloc matches two images only once, in either order.
            for turned in (False,) if images[::-1] in stored else (False, True):
                for position in self.items.get(images[::-1] if turned else images, ()):
                    found.put(position, where, partial(self._read, stream, entry, named, turned))

    def _images(self, name: str) -> list[str]:
        ends = (name[at + 1 :] for at, letter in enumerate(name) if letter == "-")
        return self.tails.get(name) or [self.whole[end] for end in ends if end in self.whole][:1]

    def _pair(self, entry: str) -> tuple[Pair, Pair] | None:
        """The two images as hloc names them, and as the task does."""
        fitting = {
            frozenset(images): (named, images)
            for named in _halves(entry)
            for images in product(self._images(named[0]), self._images(named[1]))
            if images in self.items or images[::-1] in self.items
        }
        if len(fitting) > 1:
            raise UserError(
                f"{self.path}: {entry!r} could be any of the pairs "
                f"{examples(' and '.join(images) for _, images in fitting.values())}. Give hloc "
                "the images' paths as `spatialboard items` lists them."
            )
        return next(iter(fitting.values()), None)

    def _read(self, stream: FileStream, entry: str, named: Pair, turned: bool) -> Container:
        arrays = dict(open_entry(stream, entry))
        if "keypoints0" in arrays and "scores" in arrays and "matches" not in arrays:
            # A dense matcher's own points. `matches0` refers to a coarser copy of them.
            arrays = {key: arrays[key] for key in arrays.keys() - {"matches0", "matching_scores0"}}
        elif "matches0" in arrays and "keypoints0" not in arrays:
            arrays |= {f"keypoints{side}": self._keypoints(named[side]) for side in (0, 1)}
        if not turned:
            return arrays
        matches, scores, name = matches_in(arrays)
        name = name if name in SCORES else "scores"
        return container_of({"matches": matches[:, [2, 3, 0, 1]], name: scores})

    def _keypoints(self, image: str) -> Callable[[], Stored]:
        if not isinstance(self._features, tuple):
            raise UserError(self._features)
        path, groups = self._features
        if image not in groups:
            raise Fault(f"names an image that {path} lacks. Pass the right file with --features.")
        with blaming(path):
            return open_entry(FileStream(str(path)), groups[image])["keypoints"]

    @cached_property
    def _features(self) -> tuple[Path, dict[str, str]] | str:
        """The file of features with its group for each image, or else why there is none."""
        beside = [path for path in sorted(self.path.parent.iterdir()) if is_hdf5(path)]
        paths = [Path(self.features).expanduser()] if self.features else beside
        found = {path: groups for path in paths if (groups := _groups(path, "keypoints"))}
        # By default, hloc's name for the matches starts with that of their features.
        likely = [path for path in found if self.path.name.startswith(f"{path.stem}_")] or [*found]
        if len(likely) == 1:
            return likely[0], {_flat(group): group for group in found[likely[0]]}
        has = f"any of {examples(path.name for path in likely)}" if likely else "another file"
        return f"{self.path}: has its keypoints in {has}. Pass hloc's features with --features."


def _halves(entry: str) -> Iterator[Pair]:
    """Older versions of hloc joined the two names with an underscore."""
    joint = "/" if "/" in entry else "_"
    return ((entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry) if letter == joint)
