import numpy as np
import pytest

from spatialboard_evaluator.authoring.mint.pasting import erased, likeness, pasted
from spatialboard_evaluator.authoring.mint.visible_objects import VisibleObject


def block(top, left, rows, columns):
    box = (slice(top, top + rows), slice(left, left + columns))
    return VisibleObject(
        box, np.ones((rows, columns), bool), True, 0, np.zeros((3, 3)), np.zeros(3)
    )


@pytest.mark.parametrize("side", [10, 120])
def test_a_biharmonic_fill_continues_a_gradient(side):
    ramp = np.broadcast_to(np.arange(250, dtype=np.uint8)[None, :, None], (200, 250, 3))
    picture, thing = ramp.copy(), block(40, 60, side, side)
    picture[thing.box] = (255, 0, 0)
    assert np.abs(erased(picture, thing, "biharmonic").astype(int) - ramp).max() <= 6
    assert np.ptp(erased(picture, thing, "nearest"), axis=2).max() == 0


def test_a_paste_keeps_its_shape_and_takes_the_places_area_and_centre():
    source = np.full((100, 100, 3), 200, np.uint8)
    result = pasted(np.zeros_like(source), block(40, 40, 20, 20), source, block(0, 0, 5, 20))
    rows, columns = np.nonzero(result[..., 0])
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (45, 54, 30, 69)


def test_likeness_is_intersection_over_union():
    # A square of 20 and a bar of 10 by 40 share 200 of 600 pixels.
    assert likeness(block(0, 0, 20, 20), block(7, 9, 5, 20)) == pytest.approx(1 / 3)
    assert likeness(block(0, 0, 20, 20), block(3, 3, 8, 8)) == 1
