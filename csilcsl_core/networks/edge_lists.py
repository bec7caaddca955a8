"""Reading a reference graph from a file: a table of edges, lines of arrows, or a network.

A table has one edge to a row. Its header names the two columns, as `from` and `to` or the like.
With no header, the first column holds the cause and the second the effect. A gold standard
lists other pairs too, and marks them with 0 in a further column.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from csilcsl_core import limits
from csilcsl_core.data.coding.numerals import number as number_in
from csilcsl_core.data.coding.table import tidy
from csilcsl_core.data.reading import delimited as tables_text
from csilcsl_core.data.reading.tables import File, contents
from csilcsl_core.data.reading.workbooks import Workbook, is_workbook
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.support import notation
from csilcsl_core.support.text import as_it_looks, decode

from .formats.files import READERS, network_from_bytes

CAUSE_WORDS = ("from", "cause", "source", "parent", "tail")
EFFECT_WORDS = ("to", "effect", "target", "child", "head")
FLAG_WORDS = (
    *("edge", "is_edge", "gold", "true", "truth", "present", "exists"),
    *("label", "link", "interaction", "value", "weight"),
)
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_ARROW = re.compile("->|→")

Edges = Sequence[Sequence[str]]


def is_file_name(text: str) -> bool:
    """Whether a reference given as text is a path rather than typed arrows."""
    return not _ARROW.search(text) and "\n" not in text and bool(PurePath(text).suffix)


def read_edges(file: File, variables: Collection[str], encoding: str | None = None) -> Edges:
    """The (cause, effect) pairs in the file at a path, or in an open binary file."""
    name, content = contents(file, limits.MAX_NETWORK_BYTES, "reference")
    if PurePath(re.sub(r"(?i)\.(gz|txt)$", "", name)).suffix.lower() in READERS:
        return list(network_from_bytes(content, name, encoding).visible_graph.edges)
    try:
        if PurePath(name).suffix.lower() in (".dot", ".gv", ".graphml", ".dagitty"):
            raise InputError("This format is not read. Give its edges as .csv, under from and to.")
        if is_workbook(content):
            book = Workbook(content)
            return _in_rows(book.rows(book.title(None))[0], variables)
        lines = decode(content, encoding).splitlines()
        if all(_ARROW.search(line) for line in lines if line.strip()) and any(lines):
            return notation.checked("edges", "the reference", "\n".join(lines))
        text = "\n".join(lines)
        return _in_rows(
            tables_text.split_records(text, tables_text.find_separator(text)), variables
        )
    except InputError as error:
        raise InputError(f"{name}: {error}", f"{name}: {error.plain}") from None


def edges_in_frame(frame: pd.DataFrame, variables: Collection[str]) -> Edges:
    """The pairs in a DataFrame. Columns that were never named count as no header."""
    header = [] if isinstance(frame.columns, pd.RangeIndex) else [frame.columns]
    return _in_rows([*header, *frame.to_numpy(object, na_value=None)], variables)


def _in_rows(cells: Iterable[Iterable[Any]], variables: Collection[str]) -> Edges:
    rows = [["" if cell is None else tidy(cell) for cell in row] for row in cells]
    known = {as_it_looks(name): name for name in variables}
    # Our own CSV puts an apostrophe before a name that looks like a formula.
    known = {f"'{text}": name for text, name in known.items()} | known
    rows = [[] if _is_remark(row, known) else row for row in rows]
    start, places, has_header = _layout(rows, known)
    header = rows[start - 1] if has_header else None
    flag = _flag_column([row for row in rows[start:] if row != header], places, header)
    # Our own CSV also lists the pairs that only a hidden cause joins. They have no direction.
    direction = header.index("direction") if header and "direction" in header else None
    edges: list[list[str]] = []
    for number, row in enumerate(rows[start:], start + 1):
        names = [as_it_looks(row[place]) if place < len(row) else "" for place in places]
        if not any(row) or row == header or (flag is not None and _mark(row, flag) == 0):
            continue
        if direction is not None and row[direction : direction + 1] == ["none"]:
            continue
        if not all(names):
            raise InputError(f"Row {number:,} lacks a cause or an effect. Add it, or drop the row.")
        for name in names:
            if name not in known:
                error = unknown_name("variable", name, variables, f"in row {number:,}")
                if edges or has_header:
                    raise error
                raise InputError(f"{error} If this row heads the columns, name them from and to.")
        edges.append([known[name] for name in names])
    if not edges:
        raise InputError("It holds no edges. Give one to a row, under the names from and to.")
    return edges


def _is_remark(row: list[str], known: Collection[str]) -> bool:
    """Whether a row is a comment, or the fence around a table that was pasted from a page."""
    alone = bool(row) and not any(row[1:])
    return alone and row[0].startswith(("#", "```")) and row[0] not in known


def _mark(row: list[str], place: int) -> float | None:
    """A cell as a number, NaN if it is other text, or None if it is empty."""
    cell = row[place] if place < len(row) else ""
    return _FLAGS.get(cell.casefold(), number_in(cell.replace(",", "."))) if cell else None


def _flag_column(rows: list[list[str]], ends: list[int], header: list[str] | None) -> int | None:
    """The column in which a 0 says that a pair is no edge, if there is one."""
    names = [name.casefold() for name in header or ()]
    if {"probability", "reverse"} <= set(names):  # our own CSV, which has no such column
        return None
    places = [place for place in range(max(map(len, rows), default=0)) if place not in ends]
    marks = {place: {_mark(row, place) for row in rows} - {None} for place in places}
    filled = [place for place in places if marks[place]]
    named = [place for place in filled if place < len(names) and names[place] in FLAG_WORDS]
    if len(named) == 1 or (header is None and len(filled) == 1):
        return (named or filled)[0]
    if unclear := [place for place in filled if marks[place] == {0, 1}]:
        place = unclear[0]
        column = repr(header[place]) if header and any(header[place : place + 1]) else place + 1
        raise InputError(
            f"Its column {column} says yes or no for each pair. If that tells which pairs are "
            "edges, head the columns from, to and edge. Otherwise remove it."
        )
    return None


def _layout(rows: list[list[str]], known: Collection[str]) -> tuple[int, list[int], bool]:
    """The first row of edges, the places of cause and effect, and whether a header gave them."""
    for at, row in enumerate(rows):
        if sum(cell in known for cell in row) > 1:
            break
        words = [cell.casefold() for cell in row]
        places = [
            next((words.index(word) for word in side if word in words), -1)
            for side in (CAUSE_WORDS, EFFECT_WORDS)
        ]
        if min(places) >= 0:
            return at + 1, places, True
    for at, row in enumerate(rows):
        filled = [place for place, cell in enumerate(row) if cell]
        # Anything before this is a title.
        if len(filled) > 1 or any(cell in known for cell in row):
            return at, [filled[0], filled[0] + 1], False
    return len(rows), [], False
