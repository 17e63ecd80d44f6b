import pytest
from openpyxl import Workbook

from spatialboard.errors import UserError
from spatialboard.sheets import read_sheet


def read(tmp_path, content):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    sheet = read_sheet(path, ("id", "depth_gap"))
    return [(row["id"], sheet.number(row, "depth_gap")) for row in sheet.rows]


@pytest.mark.parametrize(
    "content",
    [
        "id,depth_gap\n007,0.5\nNone,1.25\n",
        "\ufeffID; Depth Gap\r\n007;0,5\r\n;\r\nNone; 1,250\r\n",
        "sep=;\nid;depth-gap;\n007;0.5;\nNone;1.250;\n",
        'Depths, by id\n\n"id"\t"depth_gap"\n"007"\t"0.5"\n\nNone\t1.25',
        ",id,depth_gap\r0,007,0.5\r1,None,1.25\r",
    ],
)
def test_saved_variants_read_alike(tmp_path, content):
    assert read(tmp_path, content) == [("007", 0.5), ("None", 1.25)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;depth_gap\na;1,234\n", "line 2: depth_gap '1,234' could be a fraction or thousands"),
        ("id;depth_gap\na;0,5\nb;1.234\n", "line 3: depth_gap '1.234' could be"),
        ("id,depth_gap\na,0,5\n", "line 2: has more cells"),
        ("id,ID,depth_gap\n", "more than one column 'id'"),
        ('id,depth_gap\n"a,1\nb,2\n', "line 2: is not valid CSV"),
        ("a,0.5\n", "has no header row"),
        ("", "has no header row"),
        ("id,depth_gap\né,1\n".encode("latin-1"), "is not UTF-8"),
        ("id,depth_gap\na,1\n".encode("utf-16-le"), "is not UTF-8"),
    ],
)
def test_an_ambiguous_or_broken_file_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    page = book.create_sheet("Data")
    for row in (["A title"], [], ["ID", "Depth gap"], [7.0, 0.5]):
        page.append(row)
    book.save(tmp_path / "sheet.xlsx")
    (row,) = read_sheet(tmp_path / "sheet.xlsx", ("id", "depth_gap")).rows
    assert (row.line, row.cells) == (4, {"id": "7", "depth_gap": "0.5"})


def test_merged_cells_give_their_value_to_each_row_that_has_data(tmp_path):
    book = Workbook()
    for row in (["A title"], ["id", "fx", "fy", "scene"], [1, 9, None, "desk"], [2], [3, 7, 8]):
        book.active.append(row)
    for area in ("A1:H1", "B3:C4", "D3:D9"):
        book.active.merge_cells(area)
    book.save(tmp_path / "sheet.xlsx")
    rows = read_sheet(tmp_path / "sheet.xlsx", ("id", "scene")).rows
    assert [" ".join(row.cells.values()) for row in rows] == [
        "1 9 9 desk",
        "2 9 9 desk",
        "3 7 8 desk",
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,2;1;1.250\n1,2;1;2", 1.25),
        ("a;1,2;1.250\nb;1;2", 1.25),
        ("a;0,5;1,250\nb;0,7;2", 1.25),
        ("1,2;1;1,250\n1,2;1;2", None),
        ("a;1,2;1,250\nb;1;2", None),
        ("a;1;1,250\nb;1;0,5\nc;1;0.5", None),
    ],
)
def test_only_numbers_tell_the_decimal_mark_and_one_stray_cell_does_not(tmp_path, rows, expected):
    (tmp_path / "sheet.csv").write_text(f"options;x;y\n{rows}")
    sheet = read_sheet(tmp_path / "sheet.csv", ("options", "x", "y"), ("x", "y"))
    if expected:
        assert sheet.number(sheet.rows[0], "y") == expected
    else:
        with pytest.raises(UserError, match="could be a fraction or thousands"):
            sheet.number(sheet.rows[0], "y")
