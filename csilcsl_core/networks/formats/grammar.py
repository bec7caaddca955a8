"""Parsing the text formats by their grammars, with syntax errors put in plain words."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, UnexpectedInput, UnexpectedToken

from csilcsl_core.errors import InputError


def parse(grammar: str, text: str, terminals: Mapping[str, str | None]) -> Any:
    """The tree of `text`. `terminals` has a message's words for each, or None to not suggest it."""
    parser = _parser(grammar)
    text = re.sub(r"\r\n?", "\n", text)
    try:
        return parser.parse(text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            found = "the end of the file"
        else:
            found = repr(text[error.pos_in_stream :][:30].split("\n")[0].strip())
        words = {
            terminals[name] if name in terminals else repr(parser.get_terminal(name).pattern.value)
            for name in error.interactive_parser.accepts() - {"$END", "<END-OF-FILE>"}
        }
        expected = " or ".join(sorted(filter(None, words)))
        raise InputError(f"line {error.line}: Expected {expected}, but found {found}.") from None


@cache
def _parser(grammar: str) -> Lark:
    return Lark(files(__package__).joinpath(grammar).read_text(encoding="utf-8"), parser="lalr")
