"""Tables as text, separated by commas, semicolons, tabs, bars or spaces.

The first rows show the layout. pandas's C parser then reads all rows: measurements as numbers,
and every other column as text, of which it makes one string per distinct label.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import pandas as pd

from csilcsl_core import progress
from csilcsl_core.data.coding.intake import check_size
from csilcsl_core.data.coding.numerals import FEW, decimal_mark, plain
from csilcsl_core.data.coding.table import Column, Table, tidy
from csilcsl_core.data.coding.wording import counted
from csilcsl_core.errors import InputError
from csilcsl_core.support.text import decode, likely_encoding

from .dialect import Dialect
from .layout import head_rows, laid_out, split_head

_CHUNK_ROWS, _CHUNK_CELLS = 50_000, 8_000_000
_QUOTE_ADVICE = "Put double quotes around a cell that holds the separator."


def read_text(
    content: bytes, file: str, markers: Sequence[str], dialect: Dialect
) -> tuple[Table, list[str]]:
    encoding = dialect.encoding or likely_encoding(content)
    content = decode(content, encoding, strictly=bool(dialect.encoding)).encode(errors="replace")
    if b"\0" in content:
        raise InputError("It holds NUL bytes, which text does not. Save it as CSV or .xlsx.")
    if b"\r" in content:
        content = re.sub(rb"\r\r?\n?" if b"\r\r\n" in content else rb"\r\n?", b"\n", content)
    skipped = dialect.header if isinstance(dialect.header, int) else 0
    separator = dialect.sep or find_separator(content.split(b"\n", skipped)[-1])
    if separator == " ":
        content = content.replace(b"\t", b" ")
    records = islice(split_records(content, separator), head_rows(dialect.header))
    head = [[*map(tidy, row)] for row in records]
    above, names, start = split_head(head, dialect.header)
    body = [row for row in head[start:] if any(row)]
    if body and all(len(row) == len(names) + 1 and row[-1] for row in body) and _are_ids(body):
        names = ["", *names]  # R gives its row names no header
    width = max(map(len, [names, *body]))
    check_size(0, len(names))
    decimal = decimal_mark(cell for row in body for cell in row[:100])
    decimal = "." if separator == "," else decimal
    measured = [k for k in range(width) if _is_measured(body, k, decimal or ".", separator)]
    columns = _columns(content, separator, start, width, measured, decimal or ".", markers)
    for column in columns[len(names) :]:
        if (beyond := column.filled()).any():
            raise InputError(
                f"Row {start + 1 + beyond.argmax():,} has more cells than the header has names. "
                f"{_QUOTE_ADVICE}"
            )
    if b'"' in content:
        _check_quotes(columns, separator, len(names), start + 1)
    table, notes = laid_out(file, above, names, start, columns[: len(names)], decimal)
    if not dialect.encoding and not encoding.lower().startswith(("utf", "ascii")):
        notes.append(
            f"{file} is not UTF-8, and was read as {encoding}. If its names look misspelt, give "
            "its encoding, or save it as CSV UTF-8."
        )
    if len(table.columns) == 1 and re.search(r"[\t;,|:~^]", names[0]):
        notes.append(f"{file} was read as one column. Is the separator wrong? If so, give it.")
    if table.columns and not [*table.columns.values()][-1].filled().all():
        named = max(k for k, name in enumerate(names) if name) + 1
        notes += _short_rows(content, separator, named, table)
    return table, notes


def split_records(
    content: bytes, separator: str, start: io.BytesIO | None = None
) -> Iterator[list[str]]:
    lines = (line.decode() for line in start or io.BytesIO(content))
    if separator == " ":
        lines = (line.strip(" \n") + "\n" for line in lines)
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        raise InputError("A cell runs on and on. Look for a quote that is never closed.") from None


def find_separator(content: bytes) -> str:
    """The mark that splits the most rows into the same number of cells."""
    shares: dict[str, float] = {}
    failure = None
    for mark in "\t;,| ":
        if mark == " " and max(shares.values(), default=0) > 0.5:
            break
        try:
            rows = [
                row for row in islice(split_records(content, mark), 50) if any(map(str.strip, row))
            ]
        except InputError as error:  # a long row, split at the wrong mark
            failure = error
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths:
            # Rows that are split at all count too: trailing empty cells are often left off.
            shares[mark] = (max(widths.values()) + widths.total()) / (2 * len(rows))
    if failure and not shares:
        raise failure
    best = max(shares, key=shares.__getitem__, default=",")
    return "," if best == " " and shares[best] < 0.8 else best


def _are_ids(body: Sequence[Sequence[str]]) -> bool:
    firsts = [row[0] for row in body]
    if all(cell.isdecimal() and len(cell) < 20 for cell in firsts):
        return len(body) > 1 and all(int(a) < int(b) for a, b in pairwise(firsts))
    return len(set(firsts)) == len(body) >= 8 and not any(plain(cell, ".") for cell in firsts)


def _is_measured(body: Sequence[Sequence[str]], place: int, decimal: str, separator: str) -> bool:
    cells = {row[place] for row in body[:60] if place < len(row)}
    numbers = [cell for cell in cells if plain(cell, decimal) == cell.replace(decimal, ".")]
    if decimal == "." and separator != "," and decimal_mark(numbers) is None:
        numbers = [cell for cell in numbers if "." not in cell]  # 1.234 may be a thousand
    return len(numbers) > max(FEW, len(cells) - 4)


def _columns(
    content: bytes,
    separator: str,
    skip: int,
    width: int,
    measured: Sequence[int],
    decimal: str,
    markers: Sequence[str],
) -> list[Column]:
    """The cells after `skip` rows. A spare column at the end catches rows that are too long."""
    stream = io.BytesIO(content)
    for _ in islice(split_records(content, separator, stream), skip):
        pass
    places = range(width + 1)
    header = separator.join(map(str, places)).encode()
    stream = io.BytesIO(b"\n".join([header, memoryview(content)[stream.tell() :]]))
    parts: list[list[Column]] = [[] for _ in places]
    rows = 0
    try:
        for chunk in pd.read_csv(
            stream,
            sep=r"\s+" if separator == " " else separator,
            index_col=False,
            # Not "category": from pandas 3.1 that turns 007 into 7 and TRUE into True.
            dtype=dict.fromkeys(map(str, set(places).difference(measured)), object),
            keep_default_na=False,
            na_values={str(k): ["", *markers] for k in measured},
            decimal=decimal,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=min(_CHUNK_ROWS, _CHUNK_CELLS // len(places)),
        ):
            rows += len(chunk)
            check_size(rows, width)
            progress.report("Reading the table", stream.tell() / (len(content) + len(header)))
            for part, (_, series) in zip(parts, chunk.items(), strict=True):
                part.append(Column.of_series(series))
    except pd.errors.ParserError as error:
        raise _malformed(str(error), skip) from None
    return [Column.stacked(parts.pop(0)) for _ in places]


def _check_quotes(columns: Sequence[Column], separator: str, width: int, first_line: int) -> None:
    """Refuse a cell that has swallowed whole rows, as one does between two stray quotes."""
    for column in columns:
        for pick, text in enumerate(column.texts):
            if separator != " " and "\n" in text and width > 1:
                lines = text.split("\n")
                if (
                    text.count(separator) == (len(lines) - 1) * (width - 1)
                    and len(lines) + width > 4
                ):
                    row = first_line + (column.picks == pick).argmax()
                    raise InputError(f"A quote in row {row:,} runs on into later rows. Close it.")


def _malformed(message: str, skip: int) -> InputError:
    if line := re.search(r"fields in line (\d+)", message):
        row = int(line[1]) + skip - 1
        return InputError(f"Row {row:,} has more cells than the header has names. {_QUOTE_ADVICE}")
    if line := re.search(r"string starting at row (\d+)", message):
        return InputError(f"A quote in row {int(line[1]) + skip:,} is never closed. Close it.")
    return InputError(f"Its rows do not line up with the header. {_QUOTE_ADVICE}")


def _short_rows(content: bytes, separator: str, width: int, table: Table) -> list[str]:
    """A note on rows that end early, since the parser pads them without a word."""
    assert table.lines is not None
    suspects = set(table.lines[~[*table.columns.values()][-1].filled()].tolist())
    records = enumerate(islice(split_records(content, separator), max(suspects)), 1)
    short = [line for line, row in records if len(row) < width and line in suspects]
    if not short:
        return []
    if separator == " ":
        raise InputError(
            f"Row {short[0]:,} has fewer cells than the header, and spaces do not show which is "
            "missing. Write NA there."
        )
    return [
        f"{table.name}: fewer cells than names in {counted(len(short), 'row')}, first in row "
        f"{short[0]:,}. The last cells count as missing: check that none has slipped."
    ]
