"""Tables in .xlsx, .xls and .ods workbooks. calamine reads their values, and never their styles."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from csilcsl_core import limits, progress
from csilcsl_core.data.coding.table import Column, Table, check_size, tidy
from csilcsl_core.data.coding.wording import listed, quoted
from csilcsl_core.errors import InputError, unknown_name, whole_number

from .dialect import Header
from .layout import Parsed, ask_about_thousands, head_rows, laid_out, split_head
from .preamble import preamble_length
from .sheet_markup import Place, cell_name, markup_of

EVERY_SHEET = "*"
"""No sheet can have this name."""
_CHUNK_ROWS = 2_000
_SAMPLE_CELLS = 100_000
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Merged = Sequence[tuple[Place, Place]]


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _XLS))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise InputError("This workbook is locked. Save it without a password.") from None
    except BaseException as error:  # calamine's panic at a damaged file is no Exception
        if "limit exceeded" in str(error):
            raise InputError(
                "A sheet spans more than 100,000,000 cells, which is the limit. Delete any stray "
                "cell far from the table, or save it as CSV."
            ) from None
        raise _damaged() from None


def _damaged() -> InputError:
    return InputError(
        "This is not a whole .xlsx, .xls or .ods workbook, or it is locked. Save it again, as "
        ".xlsx or CSV."
    )


class Workbook:
    """The sheets of a workbook, with the values that a spreadsheet program shows."""

    def __init__(self, content: bytes) -> None:
        with _reading():
            archive = zipfile.ZipFile(io.BytesIO(content)) if content[:4] == _ZIP else None
            self._file, members = archive or content, archive.infolist() if archive else []
            if sum(each.file_size for each in members) > limits.MAX_UNPACKED_BYTES:
                raise InputError(
                    f"Unpacked, it holds more than {limits.MAX_UNPACKED_BYTES >> 20:,} MiB, which "
                    "is the limit."
                )
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.titles = tuple(each.name for each in sheets)
        self._visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        # A sheet is parsed whole, and the one that is found to hold a table is read next.
        self._page = lru_cache(1)(book.get_sheet_by_name)
        if not self.titles:
            raise _damaged()

    def title(self, sheet: str | int | None) -> str:
        """The sheet asked for, or else the first visible one that holds a table."""
        if sheet is None:
            return next(self.with_tables(), self.titles[0])
        if not isinstance(sheet, str):
            return self.titles[whole_number("sheet", sheet, 0, len(self.titles) - 1)]
        if sheet not in self.titles:
            raise unknown_name("sheet", sheet, self.titles)
        return sheet

    def with_tables(self) -> Iterator[str]:
        """The visible sheets that have two rows of several cells."""
        for title in self._visible:
            wide = (row for row in self._cells(title) if len(row) - row.count(None) > 1)
            if len([*islice(wide, 2)]) == 2:
                yield title

    def rows(self, title: str) -> tuple[Iterator[list[Any]], Merged]:
        """The cells of each row up to its last filled one, and the ranges that are merged."""
        with _reading():
            markup = markup_of(self._file, title)
            merged = self._page(title).merged_cell_ranges or markup.merged
        if markup.uncalculated:
            raise InputError(
                f"The formula in {markup.uncalculated} of the sheet {title!r} was never "
                "calculated, so the file has no value for it. Open the file in a spreadsheet "
                "program, and save it."
            )
        return _filled_in(self._cells(title), merged, markup.errors), merged

    def _cells(self, title: str) -> Iterator[list[Any]]:
        with _reading():
            page = self._page(title)
        if page.start is None:
            return
        margin = [None] * page.start[1]
        for row in page.iter_rows():
            cells = margin + [
                None if cell == "" else str(cell).upper() if isinstance(cell, bool) else cell
                for cell in row
            ]
            while cells and cells[-1] is None:
                cells.pop()
            yield cells


def read_workbook(content: bytes, file: str, sheet: str | int | None, header: Header) -> Parsed:
    book = Workbook(content)
    title, notes = book.title(sheet), []
    rows, merged = book.rows(title)
    first, size = [], 0
    for row in rows:
        first.append(row)
        if (size := size + len(row) + 1) > _SAMPLE_CELLS and len(first) >= head_rows(header):
            break
    head = [["" if cell is None else tidy(cell) for cell in row] for row in first]
    header = (preamble_length(head) or header) if header == "auto" else header
    above, names, start = split_head(head[: head_rows(header)], header)
    columns = _columns(chain(first[start:], rows), len(names))
    table, said = laid_out(file, above, names, start, columns, None)
    said += ask_about_thousands(file, names, columns, ".,")
    if sheet is None and (others := [name for name in book.titles if name != title]):
        hint = " To read each sheet as a condition, choose every sheet (*)."
        notes.append(
            f"{file}: read the sheet {title!r}, and not {quoted(others)}."
            + hint * (len([*islice(book.with_tables(), 2)]) == 2)
        )
    return Parsed(table, notes + said + _merge_notes(file, merged, start), None)


def _filled_in(
    rows: Iterator[list[Any]], merged: Merged, errors: dict[Place, str]
) -> Iterator[list[Any]]:
    """With errors as they show, and a merged cell's value in each of its rows.

    Spread sideways too, a merged title would pass for a row.
    """
    starting, failed = defaultdict(list), defaultdict(list)
    for (top, column), (bottom, _) in merged:
        starting[top].append((column, bottom))
    for (top, column), error in errors.items():
        failed[top].append((column, error))
    open_cells: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        for column, error in failed.get(number, ()):
            row += [None] * (column + 1 - len(row))
            row[column] = error
        for column, bottom in starting.get(number, ()):
            if column < len(row) and row[column] is not None:
                open_cells[column] = bottom, row[column]
        for column, (bottom, value) in list(open_cells.items()):
            row += [None] * (column + 1 - len(row))
            row[column] = value
            if number >= bottom:
                del open_cells[column]
        yield row


def _merge_notes(file: str, merged: Merged, start: int) -> list[str]:
    spans = sorted((a[::-1], b[::-1], f"{cell_name(a)}:{cell_name(b)}") for a, b in merged)
    tall = [cells for (_, top), (_, bottom), cells in spans if start <= top < bottom]
    wide = [cells for (left, top), (right, _), cells in spans if start <= top + 1 and left < right]
    return [
        f"{file}: a merged cell counts {how}: {listed(ranges, 5)}."
        for ranges, how in ((tall, "in each of its rows"), (wide, "in its first column only"))
        if ranges
    ]


def _columns(rows: Iterator[list[Any]], width: int) -> list[Column]:
    chunks: list[Table] = []
    count = 0
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        count, width = count + len(chunk), max(width, *map(len, chunk))
        check_size(count, width)
        progress.report("Reading the table")
        series = (pd.Series(cells, dtype=object) for cells in zip_longest(*chunk))
        columns = {str(k): Column.of_series(cells) for k, cells in enumerate(series)}
        chunks.append(Table.observed(columns, len(chunk)))
    table = Table.stacked(chunks or [Table.observed({}, 0)], [*map(str, range(width))])
    return list(table.columns.values())
