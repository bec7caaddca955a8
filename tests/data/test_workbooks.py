import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

import csilcsl_core as cl
from csilcsl_core.data.reading import sheet_markup
from data.helpers import cells, noted, upload

ROWS = [["low", "low"], ["high", "high"], ["low", "high"]] * 2


def workbook(merged=(), edit=lambda xml: xml, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    for span in merged:
        page.merge_cells(span)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name).replace(b" />", b"/>")))
    return upload(file.getvalue(), "book.xlsx")


def with_column(cells):
    return [["do", "a", "b"], *([cell, *row] for cell, row in zip(cells, ROWS, strict=True))]


def forced(data):
    return data.to_frame()["do"].tolist()


@pytest.fixture(params=[2**23, 37], ids=["whole", "in blocks"])
def any_block(request, monkeypatch):
    monkeypatch.setattr(sheet_markup, "_BLOCK", request.param)


@pytest.mark.usefixtures("any_block")
def test_a_merged_cell_counts_in_all_its_rows():
    rows = [["An assay"], *with_column(["none", None, "a", None, None, "b"])]
    file = workbook(["A1:C1", "A3:A4", "A5:A7"], other=[[1]], rows=rows)
    data = cl.read_data(file, "do")
    assert forced(data) == ["", "", "a", "a", "a", "b"]
    assert noted(data, "merged", "A3:A4 and A5:A7")


def test_a_merged_cause_in_a_reference():
    file = workbook(["A2:A3"], edges=[["from", "to"], ["a", "b"], [None, "c"]])
    assert list(cl.reference_graph(file, "abc").edges) == [("a", "b"), ("a", "c")]


@pytest.mark.usefixtures("any_block")
@pytest.mark.parametrize("value", [b"<v/>", b"<v></v>", b"", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(value):
    def edit(xml):
        return xml.replace(b"<v></v>", b"<v/>").replace(b"<v/>", value)

    file = workbook(edit=edit, rows=with_column(['=IF(ROW()>4,"a","")'] * 6))
    with pytest.raises(cl.InputError, match=r"cell A2.*spreadsheet program, and save"):
        cl.read_data(file, "do")


@pytest.mark.usefixtures("any_block")
def test_calculated_formulas_give_their_values():
    def calculate(xml):
        xml = xml.replace(b"<v></v>", b"<v/>").replace(b"><f>", b' t="str"><f>')
        return xml.replace(b"1</f><v/>", b"1</f><v>a</v>").replace(b"2</f><v/>", b"2</f><v></v>")

    file = workbook(edit=calculate, rows=with_column(["=Z1", "=Z2"] * 3))
    assert forced(cl.read_data(file, "do")) == ["a", ""] * 3


@pytest.mark.parametrize(
    ("sheet", "conditions"),
    [
        ("*", {"drug": "a=high"}),
        ("*", {"book.xlsx [drug]": "a=high"}),
        (["untreated", 2], ["", "a=high"]),
    ],
)
def test_each_sheet_is_a_condition(sheet, conditions):
    table = [["a", "b"], *ROWS]
    file = workbook(untreated=table, notes=[["Measured in May"]], drug=table[:3])
    data = cl.read_data(file, sheet=sheet, conditions=conditions)
    assert forced(data) == [""] * 6 + ["a=high"] * 2
    assert [each.label for each in data.conditions] == ["book.xlsx [untreated]", "book.xlsx [drug]"]
    assert noted(cl.read_data(file), "every sheet")
    with pytest.raises(cl.InputError, match="every sheet"):
        cl.read_data(file, conditions={"drug": "a=high"})


def test_the_header_of_a_sheet_can_be_given():
    file = workbook(rows=[["plate", "day"], ["a", "b"], *ROWS])
    assert cl.read_data(file, header=1).variables == ("a", "b")
    assert len(cl.read_data(file, header=None)) == 8


BOOKS = Path(__file__).parent / "books"
"""One sheet, as LibreOffice saves it. It has a margin, a merged cell, formulas and errors."""


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_each_format_gives_what_the_sheet_shows(suffix):
    data = cl.read_data(BOOKS / f"merged.{suffix}", rename={"do": "group"}, drop="a")
    assert cells(data, "group") == ["x", "x", "y"]
    assert cells(data, "b") == [None, "2", None]
    assert cells(data, "d") == ["2020-01-02", "2020-01-02 03:04:00", None]
    assert noted(data, "merged", "B3:B4")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_an_error_is_no_observed_row(suffix):
    with pytest.raises(cl.InputError, match="'#DIV/0!' in row 3"):
        cl.read_data(BOOKS / f"merged.{suffix}", "b")


def test_a_formula_of_an_ods_file_that_was_never_calculated_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(BOOKS / "merged.ods") as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'(of:=1\+1").*?</text:p>', rb"\1>", old.read(name)))
    with pytest.raises(cl.InputError, match=r"cell D4.*never calculated"):
        cl.read_data(file)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb"<fill>.*?</fill>", b"<fill/>"),
        (rb'<color theme="1"/>', b'<color rgb="F00"/>'),
        (rb"<xf ", b'<xf odd="1" '),
        (
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006",
            rb"purl.oclc.org/ooxml/\1",
        ),
    ],
    ids=["empty fill", "short colour", "unknown attribute", "strict"],
)
def test_styles_never_matter(old, new):
    file = workbook(edit=lambda xml: re.sub(old, new, xml), rows=[["a", "b"], *ROWS])
    assert cells(cl.read_data(file), "b") == [row[1] for row in ROWS]


def test_a_cell_that_holds_nan_is_missing():
    rows = [["a", "b"], [1, 77], [2, 3]]
    file = workbook(edit=lambda xml: xml.replace(b">77<", b">NaN<"), rows=rows)
    assert cells(cl.read_data(file), "b") == [None, "3"]


def test_a_stray_cell_far_from_the_table_meets_the_limit():
    def edit(xml):
        return xml.replace(b'<row r="7"', b'<row r="999999"').replace(b'"B7"', b'"XFD999999"')

    with pytest.raises(cl.InputError, match=r"the limit.*stray"):
        cl.read_data(workbook(edit=edit, rows=[["a", "b"], *ROWS]))
