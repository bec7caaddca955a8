"""What a sheet's XML says and openpyxl's streaming reader leaves out.

That reader gives a merged cell's value to its first row alone, and gives a formula that was never
calculated as an empty cell. Its other reader knows both, but holds every cell as an object.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from defusedxml.ElementTree import fromstring

_BLOCK = 2**23
_OVERLAP = 2**16
"""Longer than any cell that holds a formula."""
_MERGED = re.compile(rb"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)\D")
_ANY_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^>]*+)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*+</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>]*+>([^<]*+)<|(?=</))"
)


class Markup(NamedTuple):
    merged: list[str]
    """Ranges such as A2:A51."""
    uncalculated: str | None
    """Where the first formula with no value is, such as "cell A2"."""


def markup_of(archive: zipfile.ZipFile, title: str) -> Markup:
    book = _linked(archive, PurePosixPath(), "Type", ".*/officeDocument")
    root = fromstring(archive.read(str(book)))
    sheet = next(each for each in root.iterfind(".//{*}sheet") if each.get("name") == title)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    merged: dict[str, None] = {}
    empty = first = None
    all_zero = True
    for block in _blocks(archive, str(_linked(archive, book, "Id", re.escape(link)))):
        merged |= dict.fromkeys(each.decode() for each in _MERGED.findall(block))
        for cell in _FORMULA.finditer(block) if _ANY_FORMULA.search(block) else ():
            attributes, value = cell.groups()
            first = first or attributes or b" "
            all_zero &= value == b"0" or not value
            # A calculated formula that gives "" is marked as text.
            if not value and not (value == b"" and re.search(rb"\bt=.str", attributes)):
                empty = empty or attributes or b" "
    # XlsxWriter, which pandas uses, writes 0 for every formula and asks for a calculation.
    asks = any(each.get("fullCalcOnLoad") in ("1", "true") for each in root.iterfind("{*}calcPr"))
    found = empty or (first if asks and all_zero else None)
    place = re.search(rb"\br=.(\w+)", found or b"")
    return Markup(
        [*merged], (f"cell {place[1].decode()}" if place else "a cell") if found else None
    )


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
