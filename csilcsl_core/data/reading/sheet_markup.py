"""What a sheet's file says and calamine leaves out.

calamine gives a formula that was never calculated, and an error such as #N/A, as an empty cell.
In a column of conditions, that would pass for an observed row. Nor does it know the merged cells
of an .ods file.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from defusedxml.ElementTree import fromstring, iterparse

Place = tuple[int, int]
"""A row and a column, counted from 0."""

_BLOCK = 2**23
_OVERLAP = 2**16
"""Longer than any cell that holds a formula."""
_ANY_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^>]*+)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*+</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>]*+>([^<]*+)<|(?=</))"
)
_ERROR = re.compile(
    rb"<(?:\w+:)?c\b(?=[^>]*\bt=.e\W)[^>]*?\br=.(\w+)[^>]*+>[^#]{0,9999}?v>(#[^<]*)<"
)
_OF_NOTE_IN_ODS = (b"-spanned=", b":formula=")


@dataclass
class Markup:
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    errors: dict[Place, str] = field(default_factory=dict)
    uncalculated: str | None = None
    """Where the first formula with no value is, such as "cell A2"."""


def cell_name(place: Place) -> str:
    from openpyxl.utils import get_column_letter  # slow to import, and seldom needed

    return f"{get_column_letter(place[1] + 1)}{place[0] + 1}"


def _place(name: str) -> Place:
    from openpyxl.utils import coordinate_to_tuple

    row, column = coordinate_to_tuple(name)
    return row - 1, column - 1


def markup_of(archive: zipfile.ZipFile | bytes, title: str) -> Markup:
    if isinstance(archive, bytes):
        return _of_xls(archive, title)
    return (_of_ods if "content.xml" in archive.namelist() else _of_xlsx)(archive, title)


def _of_xls(content: bytes, title: str) -> Markup:
    import xlrd  # seldom needed

    options = {"logfile": io.StringIO(), "on_demand": True, "ignore_workbook_corruption": True}
    sheet = xlrd.open_workbook(file_contents=content, **options).sheet_by_name(title)
    errors = {
        (row, column): xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#N/A")
        for row in range(sheet.nrows)
        for column, kind in enumerate(sheet.row_types(row))
        if kind == xlrd.XL_CELL_ERROR
    }
    return Markup(errors=errors)


def _of_xlsx(archive: zipfile.ZipFile, title: str) -> Markup:
    book = _linked(archive, PurePosixPath(), "Type", ".*/officeDocument")
    root = fromstring(archive.read(str(book)))
    sheet = next(each for each in root.iterfind(".//{*}sheet") if each.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    markup, empty, first, all_zero = Markup(), None, None, True
    for block in _blocks(archive, str(_linked(archive, book, "Id", re.escape(link)))):
        for name, error in _ERROR.findall(block) if b"v>#" in block else ():
            markup.errors[_place(name.decode())] = error.decode()
        for cell in _FORMULA.finditer(block) if _ANY_FORMULA.search(block) else ():
            attributes, value = cell.groups()
            first = first or attributes or b" "
            all_zero &= value == b"0" or not value
            # A calculated formula that gives "" is marked as text.
            if not value and not (value == b"" and re.search(rb"\bt=.str", attributes)):
                empty = empty or attributes or b" "
    # XlsxWriter, which pandas uses, writes 0 for every formula and asks for a calculation.
    asks = any(each.get("fullCalcOnLoad") in ("1", "true") for each in root.iterfind("{*}calcPr"))
    if found := empty or (first if asks and all_zero else None):
        place = re.search(rb"\br=.(\w+)", found)
        markup.uncalculated = f"cell {place[1].decode()}" if place else "a cell"
    return markup


def _of_ods(archive: zipfile.ZipFile, title: str) -> Markup:
    markup = Markup()
    if not any(x in block for block in _blocks(archive, "content.xml") for x in _OF_NOTE_IN_ODS):
        return markup
    for (row, column), cell, text in _ods_cells(archive, title):
        down, across = (int(cell.get(f"number-{x}-spanned", 1)) - 1 for x in ("rows", "columns"))
        if down or across:
            markup.merged.append(((row, column), (row + down, column + across)))
        if "formula" in cell and text is None and not {"value", "value-type"} & cell.keys():
            markup.uncalculated = markup.uncalculated or f"cell {cell_name((row, column))}"
        elif "formula" in cell and text and cell.get("string-value") == "":
            markup.errors[row, column] = text
    return markup


def _ods_cells(
    archive: zipfile.ZipFile, title: str
) -> Iterator[tuple[Place, dict[str, str], str | None]]:
    """Each cell's place, attributes and text. A run of equal cells is written, and given, once."""
    row, column, is_ours = 0, 0, False
    with archive.open("content.xml") as file:
        for event, element in iterparse(file, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            said = {key.rpartition("}")[2]: value for key, value in element.items()}
            if event == "start":
                if tag == "table":
                    row, is_ours = 0, said.get("name") == title
            elif tag in ("table-cell", "covered-table-cell"):
                if is_ours:
                    yield (row, column), said, element.findtext("{*}p")
                column += int(said.get("number-columns-repeated", 1))
            elif tag == "table-row":
                row, column = row + int(said.get("number-rows-repeated", 1)), 0
                element.clear()


def _linked(archive: zipfile.ZipFile, part: PurePosixPath, key: str, pattern: str) -> PurePosixPath:
    """The member that `part` links to, by the link whose attribute `key` fits `pattern`."""
    links = fromstring(archive.read(str(part.parent / "_rels" / f"{part.name}.rels")))
    link = next(each for each in links if re.fullmatch(pattern, each.get(key)))
    return PurePosixPath(str(part.parent / link.get("Target")).lstrip("/"))


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """The member in blocks that overlap, so that each cell is whole in one."""
    with archive.open(member) as file:
        tail = b""
        while block := file.read(_BLOCK):
            whole = tail + block
            yield whole
            tail = whole[-_OVERLAP:]
