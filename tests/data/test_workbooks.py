import io
import zipfile

import openpyxl
import pytest

import csilcsl_core as cl
from csilcsl_core.data.reading import sheet_markup
from data.helpers import noted, upload

ROWS = [["low", "low"], ["high", "high"], ["low", "high"]] * 2


def workbook(merged=(), edit=lambda xml: xml, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    for cells in merged:
        page.merge_cells(cells)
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
