"""Tables in Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import Any

import pandas as pd

from csilcsl_core import limits, progress
from csilcsl_core.data.coding.intake import check_size
from csilcsl_core.data.coding.table import Column, Table, tidy
from csilcsl_core.data.coding.wording import quoted
from csilcsl_core.errors import InputError, unknown_name, whole_number

from .layout import HEAD_ROWS, find_header, laid_out

_CHUNK_ROWS = 2_000


def read_workbook(content: bytes, file: str, sheet: str | int | None) -> tuple[Table, list[str]]:
    with warnings.catch_warnings():
        # About styles and extensions, which hold no values.
        warnings.filterwarnings("ignore", module="openpyxl")
        sheets = {page.title: page for page in open_workbook(content).worksheets}
        title, notes = choose_sheet(sheets, sheet), []
        if sheet is None and (others := [name for name in sheets if name != title]):
            notes.append(f"{file}: read the sheet {title!r}, and not {quoted(others)}.")
        rows = sheet_rows(sheets[title])
        first = list(islice(rows, HEAD_ROWS))
        head = [["" if cell is None else tidy(cell) for cell in row] for row in first]
        at = find_header(head)
        columns = _columns(chain(first[at + 1 :], rows), len(head[at]))
    table, said = laid_out(file, head[:at], head[at], columns, None)
    return table, notes + said


def sheet_titles(content: bytes) -> tuple[str, ...]:
    return tuple(page.title for page in open_workbook(content).worksheets)


def _damaged() -> InputError:
    return InputError("This is not a whole .xlsx workbook. Save it again, as .xlsx or CSV.")


def open_workbook(content: bytes) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= limits.MAX_UNPACKED_BYTES:
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except Exception:  # openpyxl has no error of its own for a damaged file
        raise _damaged() from None
    raise InputError(
        f"Unpacked, it holds more than {limits.MAX_UNPACKED_BYTES >> 20:,} MiB, which is the limit."
    )


def choose_sheet(sheets: dict[str, Any], sheet: str | int | None) -> str:
    """The sheet asked for, or else the first visible one that holds a table."""
    if not sheets:
        raise _damaged()
    if isinstance(sheet, str):
        if sheet not in sheets:
            raise unknown_name("sheet", sheet, sheets)
        return sheet
    if sheet is not None:
        return [*sheets][whole_number("sheet", sheet, 0, len(sheets) - 1)]
    for title, page in sheets.items():
        wide = (
            row for row in islice(sheet_rows(page), HEAD_ROWS) if len(row) - row.count(None) > 1
        )
        if page.sheet_state == "visible" and len([*islice(wide, 2)]) == 2:
            return title
    return next(iter(sheets))


def sheet_rows(page: Any) -> Iterator[list[Any]]:
    """The cells of each row, up to its last filled one."""
    page.reset_dimensions()  # many programs write them wrongly
    try:
        for row in page.iter_rows(values_only=True):
            cells = [str(cell).upper() if isinstance(cell, bool) else cell for cell in row]
            while cells and cells[-1] is None:
                cells.pop()
            yield cells
    except Exception:
        raise _damaged() from None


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
