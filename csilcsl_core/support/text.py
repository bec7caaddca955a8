"""From a file's bytes to its text, for every reader."""

import re
import unicodedata

import chardet

from csilcsl_core.errors import InputError

# A table has too few letters to tell the Latin code pages apart, so only the commonest is tried.
USUAL_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030"),
)
_NUMBERS = re.compile(rb"\d[\d\s;,.|-]*")


def likely_encoding(content: bytes, among: tuple[str, ...] | None = USUAL_ENCODINGS) -> str:
    """The detector's guess, from the words alone: a table's digits would drown its few letters."""
    words = _NUMBERS.sub(b" ", content, count=50_000)
    found = chardet.detect(words, max_bytes=len(words) + 1, include_encodings=among)["encoding"]
    if found is None:
        raise InputError("This is not a text file. Save it as UTF-8 text.")
    return found


def decode(content: bytes, encoding: str | None = None, strictly: bool = False) -> str:
    """The text of `content` without a byte-order mark."""
    try:
        text = content.decode(
            encoding or likely_encoding(content), "strict" if strictly else "replace"
        )
    except UnicodeError:
        raise InputError(f"It is not {encoding} text. Give another encoding, or none.") from None
    return text.removeprefix("\ufeff")


def as_it_looks(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
