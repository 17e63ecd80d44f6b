"""The renderer and the sensor, against values worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from spatialboard_evaluator.authoring.demo.render import PosedCamera, look_at, render
from spatialboard_evaluator.authoring.demo.rooms import RoomObject, random_room
from spatialboard_evaluator.authoring.demo.sensor import sense
from spatialboard_evaluator.authoring.demo.solids import Solid

# One metre up, looking along +x, so the world's +y is to its left.
CAMERA = PosedCamera(160, 120, (100, 120, 70, 50), look_at((-3, 0, 1), (0, 0, 1)))


def room_with(solid, shiny=False):
    thing = RoomObject("thing", "red", shiny, solid.centre[:2], 0.3, (solid,))
    return replace(random_room(np.random.default_rng(0), []), things=(thing,), half_width=5)


@pytest.mark.parametrize(
    ("solid", "nearest", "width"),
    [
        (Solid("box", (0, 0, 1), (0.5, 0.5, 0.5)), 2.5, 100 / 2.5),
        (Solid("box", (0, 0, 1), (0.5, 0.5, 0.5), np.pi / 4), 3 - 0.5**0.5, 100 * 2**0.5 / 3),
        (Solid("sphere", (0, 0, 1), (0.6, 0.6, 0.6)), 2.4, 200 * np.tan(np.arcsin(0.2))),
        (Solid("cylinder", (0, 0, 1), (0.6, 0.6, 0.2)), 2.4, 200 * np.tan(np.arcsin(0.2))),
    ],
)
def test_depth_and_outline_of_each_solid(solid, nearest, width):
    view = render(room_with(solid), CAMERA)
    assert view.depth[50, 70] == pytest.approx(nearest, abs=1e-4)
    assert view.mask[50].sum() == pytest.approx(width, abs=1.5)


def test_depth_is_z_and_the_axes_are_opencvs():
    view = render(room_with(Solid("sphere", (0, 0.9, 1.5), (0.1, 0.1, 0.1))), CAMERA)
    assert np.argwhere(view.mask).mean(0) == pytest.approx((50 - 20, 70 - 30), abs=0.3)
    assert view.depth[110, 10:150] == pytest.approx(120 / 60, abs=1e-4)
    assert view.depth[45, 60:120] == pytest.approx(8, abs=1e-4)


@pytest.mark.parametrize(
    ("half_width", "shiny", "fails"), [(0.5, False, False), (0.5, True, True), (0.04, False, True)]
)
def test_the_sensor_fails_on_thin_and_shiny_things(half_width, shiny, fails):
    room = room_with(Solid("box", (0, 0, 1), (0.1, half_width, 0.5)), shiny)
    view, random = render(room, CAMERA), np.random.default_rng(0)
    errors = [np.abs(sense(room, view, random) - view.depth)[view.mask > 0] for _ in range(10)]
    wrong = np.mean(np.array(errors) > 0.1)
    assert wrong > 0.5 if fails else wrong < 0.05
