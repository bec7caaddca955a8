"""Tables in Excel workbooks."""

import io
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd

from csilcsl_core import limits, progress
from csilcsl_core.data.coding.intake import check_size
from csilcsl_core.data.coding.table import Column, Table, tidy
from csilcsl_core.data.coding.wording import listed, quoted
from csilcsl_core.errors import InputError, unknown_name, whole_number

from .dialect import Header
from .layout import head_rows, laid_out, split_head
from .sheet_markup import markup_of

EVERY_SHEET = "*"
"""No sheet can have this name."""
_CHUNK_ROWS = 2_000


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # About styles and extensions, which hold no values.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except InputError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file
        raise _damaged() from None


def _damaged() -> InputError:
    return InputError("This is not a whole .xlsx workbook. Save it again, as .xlsx or CSV.")


class Workbook:
    """The sheets of an .xlsx file, with the values that a spreadsheet program shows."""

    def __init__(self, content: bytes) -> None:
        import openpyxl

        with _reading():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
            if sum(each.file_size for each in self._archive.infolist()) > limits.MAX_UNPACKED_BYTES:
                raise InputError(
                    f"Unpacked, it holds more than {limits.MAX_UNPACKED_BYTES >> 20:,} MiB, which "
                    "is the limit."
                )
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        self._pages = {page.title: page for page in book.worksheets}
        self.titles = tuple(self._pages)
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
        for title, page in self._pages.items():
            rows = islice(self._cells(title), head_rows("auto"))
            wide = (row for row in rows if len(row) - row.count(None) > 1)
            if page.sheet_state == "visible" and len([*islice(wide, 2)]) == 2:
                yield title

    def rows(self, title: str) -> tuple[Iterator[list[Any]], list[str]]:
        """The cells of each row up to its last filled one, and the ranges that are merged."""
        with _reading():
            merged, uncalculated = markup_of(self._archive, title)
        if uncalculated:
            raise InputError(
                f"The formula in {uncalculated} of the sheet {title!r} was never calculated, so "
                "the file has no value for it. Open the file in a spreadsheet program, and save it."
            )
        return _filled_down(self._cells(title), merged), merged

    def _cells(self, title: str) -> Iterator[list[Any]]:
        page = self._pages[title]
        page.reset_dimensions()  # many programs write them wrongly
        rows = page.iter_rows(values_only=True)
        while True:
            with _reading():
                chunk = list(islice(rows, head_rows("auto")))
            if not chunk:
                return
            for row in chunk:
                cells = [str(cell).upper() if isinstance(cell, bool) else cell for cell in row]
                while cells and cells[-1] is None:
                    cells.pop()
                yield cells


def read_workbook(
    content: bytes, file: str, sheet: str | int | None, header: Header
) -> tuple[Table, list[str]]:
    book = Workbook(content)
    title, notes = book.title(sheet), []
    if sheet is None and (others := [name for name in book.titles if name != title]):
        hint = " To read each sheet as a condition, choose every sheet (*)."
        notes.append(
            f"{file}: read the sheet {title!r}, and not {quoted(others)}."
            + hint * (len([*islice(book.with_tables(), 2)]) == 2)
        )
    rows, merged = book.rows(title)
    first = list(islice(rows, head_rows(header)))
    head = [["" if cell is None else tidy(cell) for cell in row] for row in first]
    above, names, start = split_head(head, header)
    columns = _columns(chain(first[start:], rows), len(names))
    table, said = laid_out(file, above, names, start, columns, None)
    return table, notes + said + _merge_notes(file, merged, start)


def _bounds(cells: str) -> tuple[int, int, int, int]:
    """A range's first column and row, and its last column and row, counted from 1."""
    from openpyxl.utils import range_boundaries

    with _reading():
        return range_boundaries(cells)


def _filled_down(rows: Iterator[list[Any]], merged: Sequence[str]) -> Iterator[list[Any]]:
    """With a merged cell's value in each of its rows. Spread sideways, a title would be a row."""
    starting = defaultdict(list)
    for column, top, _, bottom in map(_bounds, merged):
        starting[top].append((column - 1, bottom))
    open_cells: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows, 1):
        for column, bottom in starting.get(number, ()):
            if column < len(row) and row[column] is not None:
                open_cells[column] = bottom, row[column]
        for column, (bottom, value) in list(open_cells.items()):
            row += [None] * (column + 1 - len(row))
            row[column] = value
            if number >= bottom:
                del open_cells[column]
        yield row


def _merge_notes(file: str, merged: Sequence[str], start: int) -> list[str]:
    spans = sorted((_bounds(cells), cells) for cells in merged)
    tall = [cells for (_, top, _, bottom), cells in spans if start < top < bottom]
    wide = [cells for (left, top, right, _), cells in spans if start <= top and left < right]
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
