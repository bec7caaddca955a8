"""Numbers as people type them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5, 12 %, $5."""

import math
import re
from collections.abc import Iterable, Sequence

from csilcsl_core.errors import InputError

FEW = 12
"""Up to this many distinct numbers are states. More are measurements."""

_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.I | re.A)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:[,\s'’]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[.\s'’]\d{3})+(?:,\d*)?"),
}
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
"""From full-width characters and the typographic minus to ASCII."""
_DRESSED = re.compile(r"([+-]?)[$€£¥]?\s*([+-]?[\d.,][\d.,\s'’]*?)\s*([%$€£¥]|\s[^\W\d][\w/]*)?")


def number(text: str) -> float:
    """The value of a plainly written number, or NaN."""
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def number_text(value: float) -> str:
    """
    >>> number_text(1.0), number_text(0.25)
    ('1', '0.25')
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def plain(text: str, decimal: str) -> str | None:
    """`text` with a decimal point and no grouping, if it is a number with this decimal mark."""
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d{decimal}+-]", "", text)
    if decimal == ",":
        text = "" if "." in text else text.replace(",", ".")
    return text if _PLAIN.fullmatch(text) else None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that most of these cells prove, if any does. 1,234 proves neither."""
    votes = sum(
        bool(plain(text, ".")) - bool(plain(text, ","))
        for text in texts
        if "." in text or "," in text
    )
    return None if not votes else "." if votes > 0 else ","


def respelled(name: str, texts: Sequence[str], decimal: str | None) -> tuple[list[str], str]:
    """A column's distinct cells with their numbers written plainly, and any unit taken off.

    `decimal` is the mark that the rest of the file uses. Labels stay as they are.
    """
    cells = [text.translate(NARROW) for text in texts]
    numeric = [cell for cell in cells if any(map(str.isdigit, cell))]
    many, unit = len(numeric) > FEW, ""
    if many and all(found := [_undressed(cell) for cell in numeric]):
        units = {each[1] for each in found if each} - {""}
        if len(units) <= 1:
            bare = {cell: each[0] for cell, each in zip(numeric, found, strict=True) if each}
            cells, numeric, unit = [bare.get(c, c) for c in cells], [*bare.values()], "".join(units)
    mark = (decimal_mark(numeric) if many or decimal != "." else None) or decimal
    if mark is None:
        marked = [cell for cell in numeric if plain(cell, ".") != plain(cell, ",")]
        if marked and not many:
            return list(texts), ""
        if marked and len(marked) < len(numeric):
            raise InputError(
                f"In the column {name!r}, {marked[0]} could be a decimal or have a thousands "
                "separator. Save the file without such separators, or as .xlsx."
            )
        mark = "," if marked and "," in marked[0] else "."
    written = {cell: plain(cell, mark) for cell in numeric}
    readable = sum(map(bool, written.values()))
    if readable < (len(written) / 2 if many else len(written)):
        return list(texts), ""
    return [written.get(cell) or text for cell, text in zip(cells, texts, strict=True)], unit


def _undressed(cell: str) -> tuple[str, str] | None:
    """A number without its unit, and the unit. Accountants write -5 as (5) or 5-."""
    if cell.startswith("(") and cell.endswith(")"):
        cell = f"-{cell[1:-1]}"
    elif cell.endswith("-"):
        cell = f"-{cell[:-1]}"
    match = _DRESSED.fullmatch(cell) if len(cell) < 50 else None
    if not match:
        return None
    return match[1] + match[2], (match[3] or "".join(set(cell) & set("$€£¥"))).strip()
