"""From a file's bytes to its text, for every reader."""

import unicodedata

import chardet

from csilcsl_core.errors import InputError

# A table has too few letters to tell the Latin code pages apart, so only the commonest is tried.
USUAL_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030"),
)


def decode(content: bytes, encodings: tuple[str, ...] | None = USUAL_ENCODINGS) -> str:
    """The text of `content` without a byte-order mark. None allows any encoding."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=encodings)
    if found["encoding"] is None:
        raise InputError("This is not a text file. Save it as UTF-8 text.")
    return content.decode(found["encoding"], errors="replace")


def as_it_looks(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
