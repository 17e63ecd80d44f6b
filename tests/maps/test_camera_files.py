"""A camera that was saved from a spreadsheet."""

import pytest

from spatialboard.forms.faults import Fault
from spatialboard.forms.maps.camera_files import open_sidecar, sidecar_cameras


def read(path, text):
    path.write_text(text)
    return sidecar_cameras(open_sidecar(str(path)), 1)


def test_a_title_above_the_header_changes_nothing(tmp_path):
    plain = read(tmp_path / "plain.txt", "500.5 501 320 240")
    table = "CX;CY;FX;FY\r\n320;240;500.5;501\r\n"
    assert plain[0].x == 500.5
    assert read(tmp_path / "titled.csv", f"Camera 2, left;;;\r\n;;;\r\n{table}") == plain
    with pytest.raises(Fault, match="should hold numbers"):
        read(tmp_path / "two.csv", table + table)
