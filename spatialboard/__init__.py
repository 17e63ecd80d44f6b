"""A leaderboard for 3D vision with hidden ground truth and no server.

    with spatialboard.submit("pumpire/image", "estimation", method="mine", owner="me",
                             quantity="depth") as run:
        for item in run.items():
            depth, intrinsics = model(item.image)
            run.add(item, depth, intrinsics=intrinsics)

Each name is imported when it is first used, so that commands start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatialboard.errors import UserError
    from spatialboard.packing.inputs import Group, Input, groups, items
    from spatialboard.packing.run import Run, submit
    from spatialboard.results.data_frames import scores

__all__ = ["Group", "Input", "Run", "UserError", "groups", "items", "scores", "submit"]

_MODULES = {
    "UserError": "errors",
    "scores": "results.frames",
    **dict.fromkeys(("Group", "Input", "groups", "items"), "packing.inputs"),
    **dict.fromkeys(("Run", "submit"), "packing.run"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spatialboard' has no attribute {name!r}")
    return getattr(import_module(f"spatialboard.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
