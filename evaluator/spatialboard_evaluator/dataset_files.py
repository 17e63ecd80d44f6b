"""What the paths in a depth dataset say: which frame a file belongs to, and what it holds."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Literal

from spatialboard.errors import UserError, examples
from spatialboard.text import open_text

Role = Literal["camera", "mask", "other"]

# Words in a path that say what a file holds. The rest of the path says which frame it belongs to.
_ROLES: dict[Role, set[str]] = {
    "camera": {"intrinsics", "intrinsic"},
    "mask": {"mask", "masks", "valid"},
    "other": {"normal", "normals", "conf", "confidence", "pose", "poses"},
}
_DEPTH = {"depth", "depths", "gt", "groundtruth", "truth"}
_PLAIN = {"sync", "raw", "dense", "rgb", "color", "colour", "image", "images", "img"}
_PASSED_OVER = _DEPTH | _PLAIN | _ROLES["camera"]
_GAPS, _WORD = re.compile(r"[/_. -]+"), re.compile(r"([_. -]*)([^_. -]+)")
# KITTI ships its true maps apart from the photographs, which predictions are named after.
_KITTI = (
    (r"^(?:.*/)?([^/]+)/proj_depth/groundtruth/(image_0\d)/", r"\1/\2/data/"),
    (r"^(?:.*/)?([^/]+)/proj_depth/groundtruth/(image_0\d)/", r"\1/\2/"),
    (r"^(?:.*/)?([^/]+_sync)_groundtruth_depth_", r"\1_image_"),
)


def stem_of(file: str) -> str:
    return file.rpartition(".")[0]


def _words(path: str) -> list[str]:
    return _GAPS.split(path.lower())


def _says_mask(name: str) -> bool:
    return not {"mask", "masks"}.isdisjoint(_words(name))


def says_depth(file: str) -> bool:
    return not _DEPTH.isdisjoint(_words(stem_of(file)))


def role_of(file: str) -> Role | None:
    """Of the folders above a file, only the nearest says what it holds."""
    *above, own = stem_of(file).lower().split("/")
    return _role(_words(own)[-1], *above[-1:])


@lru_cache(maxsize=1 << 16)
def _role(last_word: str, *folder: str) -> Role | None:
    said = {last_word, *("mask" if _says_mask(part) else part for part in folder)}
    return next((role for role, words in _ROLES.items() if said & words), None)


def frame_name(file: str, role: Role | None = None) -> str:
    """'depth/0001.png', 'sync_depth_0001.png' and '0001/rgb.jpg' are all '0001'."""
    kept = [_naming_words(part, role) for part in stem_of(file).split("/")]
    return "/".join([part.lstrip("_. -") for part in kept if part])


@lru_cache(maxsize=1 << 16)
def _naming_words(part: str, role: Role | None) -> str:
    dropped = _PASSED_OVER | _ROLES[role] if role else _PASSED_OVER
    return "".join([gap + word for gap, word in _WORD.findall(part) if word.lower() not in dropped])


def masked_frame(file: str) -> str | None:
    """The frame whose mask the file may be, as 'mask_invalid/0001.png' is for '0001'."""
    *above, own = file.split("/")
    folders, bare = [part for part in above if not _says_mask(part)], frame_name(own, "mask")
    if folders == above and bare == frame_name(own):
        # Farther up, "valid" is a split.
        if above[-1:] != ["valid"]:
            return None
        folders.pop()
    return frame_name("/".join([*folders, bare]) + ".")


def other_names(file: str, photo: str | None) -> list[str]:
    """What a prediction for this true map may be called, apart from the two files' own names."""
    stem = stem_of(file)
    names = [frame_name(file), *(re.sub(*rule, stem) for rule in _KITTI)]
    # Scripts that write into one folder join the scene's name to the photograph's.
    names += [stem_of(photo).replace("/", "_")] if photo and "/" in photo else []
    return [name for name in dict.fromkeys(names) if name not in ("", stem)]


def matching(files: Sequence[str], pattern: str, option: str) -> list[str]:
    """Those whose path, or the end of it, fits. `*` stands for any text."""
    found = [f for f in files if fnmatchcase(f, pattern) or fnmatchcase(f, f"*/{pattern}")]
    if not found:
        raise UserError(f"{option} {pattern}: fits none of {examples(files) or 'the files'}.")
    return found


def listed_in(path: Path, maps: Sequence[str]) -> list[str]:
    """The first true map on each line of a split's list, as BTS and Marigold write them."""
    ends: dict[str, list[str]] = {}
    for file in maps:
        for start in range(len(parts := file.split("/"))):
            ends.setdefault("/".join(parts[start:]), []).append(file)
    chosen = set()
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            words = [line.strip(), *line.split()]
            named = (ends.get(w.replace("\\", "/").removeprefix("./").lstrip("/")) for w in words)
            found = next(filter(None, named), [])
            if len(found) == 1:
                chosen.add(found[0])
            # KITTI's lists say "None" for a frame that has no truth.
            elif found or (words[0] and "None" not in words):
                raise UserError(
                    f"{path}:{number}: names {len(found) or 'none'} of the true maps. Give one "
                    f"per line, by its path within the truth's folder, as in {(found or maps)[0]}."
                )
    if not chosen:
        raise UserError(f"{path}: names no true map. Give one per line, as in {maps[0]}.")
    return sorted(chosen)
