"""The Bayesian Interchange Format. bif.lark holds the syntax, and this file its meaning.

    variable rain  { type discrete [2] { no, yes }; }
    variable grass { type discrete [2] { dry, wet }; }
    probability ( rain ) { table 0.8, 0.2; }
    probability ( grass | rain ) { (yes) 0.0, 1.0; default 0.9, 0.1; }

A flat `table` lists the child's state slowest and the last parent's fastest. Keyed rows
override it, and `default` fills the rows that are left. Two properties have a meaning here:
a network's `description`, and a variable's `hidden = true`.
"""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from lark import Token, Tree
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.networks.checks import at_line
from csilcsl_core.networks.network import Network

from .draft import Draft, child_slowest, unsupported_node
from .grammar import parse

_TERMINALS = {
    "WORD": "a name",
    "QUOTED": "a name",
    "STATE": "a name",
    "KEY": "a name",
    "COUNT": "the number of states",
    "NUMBERS": "a number",
    "_DISCRETE": "'type discrete'",
    "PROPERTY": "'property'",
    "_BODY": "'}'",
    "FOREIGN": None,
    "OTHER_TYPE": None,
}
_ESCAPE = re.compile(r'\\(?:(["\\])|u([0-9a-f]{4})|U(000[0-9a-f]{5}|0010[0-9a-f]{4}))')


def read_bif(text: str, name: str) -> Network:
    """The network that `text` describes, called `name`."""
    blocks: dict[str, list[Any]] = {"network": [], "variable": [], "probability": [], "foreign": []}
    for block in parse("bif.lark", text, _TERMINALS).children:
        blocks[block.data].append(block.children)
    for kind, *words in blocks["foreign"]:
        with at_line(kind.line):
            raise unsupported_node(_joined(words), str(kind))

    draft = Draft()
    declared_at = {}
    for keyword, *parts in blocks["variable"]:
        with at_line(keyword.line):
            declared_at[_declare(draft, parts)] = keyword.line

    families = []
    for keyword, family, *entries in blocks["probability"]:
        with at_line(keyword.line):
            child, *parents = _family(family.children, draft.states)
            shape = draft.add_parents(child, parents)
        families.append((keyword.line, child, parents, shape, _trees(entries)))
        del declared_at[child]
    for variable, line in declared_at.items():
        with at_line(line):
            raise InputError(f"{variable!r} has no probability table. Give it one.")

    for line, child, parents, shape, entries in families:
        table = _table(draft, child, parents, shape, entries)
        with at_line(line):
            draft.add_table(child, table)
    described = [
        re.fullmatch(r'property\s+description\s*=\s*"(.*)"\s*;', token)
        for tokens in blocks["network"]
        for token in tokens
    ]
    return draft.finish(name, " ".join(_unescaped(match[1]) for match in described if match))


def _trees(parts: Sequence[Any]) -> list[Any]:
    return [part for part in parts if isinstance(part, Tree)]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: code[1] or chr(int(code[2] or code[3], 16)), text)


def _text(token: Token) -> str:
    return _unescaped(token[1:-1]) if token.type == "QUOTED" else str(token)


def _joined(words: Sequence[Token]) -> str:
    return " ".join(map(_text, words))


def _phrases(tokens: Sequence[Token]) -> list[list[Token]]:
    """The runs of words between commas and bars."""
    runs = groupby(tokens, lambda token: token.type in ("COMMA", "BAR"))
    return [list(run) for is_separator, run in runs if not is_separator]


def _names(tokens: Sequence[Token], count: int | None) -> list[str]:
    """A list of names. Commas are optional, so `count` tells whether a space parts two names."""
    phrases = _phrases(tokens)
    if len(phrases) == count or (count is None and len(phrases) > 1):
        return [_joined(phrase) for phrase in phrases]
    return [_text(word) for phrase in phrases for word in phrase]


def _declare(draft: Draft, parts: Sequence[Any]) -> str:
    tokens = [part for part in parts if isinstance(part, Token)]
    name = _joined([token for token in tokens if token.type in ("WORD", "QUOTED")])
    for token in tokens:
        if token.type == "OTHER_TYPE":
            raise unsupported_node(name, re.findall(r"\w+", token)[1])
        if token.type == "PROPERTY" and re.fullmatch(r"property\s+hidden\s*=\s*true\s*;", token):
            draft.hidden.append(name)
    types = _trees(parts)
    if len(types) != 1:
        raise InputError(f"{name!r} needs one line such as 'type discrete [2] {{ no, yes }};'.")
    size, listed = types[0].children
    count = None if size is None else int(size)
    states = _names(listed.children, count)
    if count not in (None, len(states)):
        raise InputError(f"{name!r} declares {count} states but lists {len(states)}.")
    draft.add_variable(name, states)
    return name


def _family(tokens: Sequence[Token], declared: Collection[str]) -> list[str]:
    """The child, then its parents. Words stay together where they spell a declared name."""
    names, before_bar = [], 0
    for phrase in _phrases(tokens):
        whole = _joined(phrase)
        words = [_text(word) for word in phrase]
        apart = whole not in declared and any(word in declared for word in words)
        names += words if apart else [whole]
        after = tokens.index(phrase[-1]) + 1
        if after < len(tokens) and tokens[after].type == "BAR":
            before_bar = len(names)
    if not names or before_bar > 1:
        raise InputError("A table is for one variable, as in 'probability ( child | parents )'.")
    return names


def _table(
    draft: Draft, child: str, parents: Sequence[str], shape: tuple[int, ...], entries: Sequence[Any]
) -> NDArray[np.float64]:
    """The table with axes [*parents, child], holding NaN in rows that no entry gives."""
    table = np.full(shape, np.nan)
    given: set[object] = set()
    for entry in sorted(entries, key=lambda entry: ("default", "table", "row").index(entry.data)):
        with at_line(entry.children[0].line):
            if entry.data == "row":
                place: Any = _row_index(draft, child, parents, entry.children[1].children)
                table[place] = _numbers(entry, child, shape[-1])
            elif entry.data == "table":
                place = "table"
                table[...] = child_slowest(_numbers(entry, child, table.size), shape)
            else:
                place = "default"
                table[...] = _numbers(entry, child, shape[-1])
            if place in given:
                raise InputError(f"This {entry.data} of {child!r} is given twice. Remove one.")
            given.add(place)
    return table


def _row_index(
    draft: Draft, child: str, parents: Sequence[str], key: Sequence[Token]
) -> tuple[int, ...]:
    labels = _names(key, len(parents))
    if len(labels) != len(parents):
        raise InputError(
            f"A row of {child!r} needs one state per parent: {len(parents)}, not {len(labels)}."
        )
    index = []
    for parent, label in zip(parents, labels, strict=True):
        states = draft.states[parent]
        if label not in states:
            raise unknown_name("state", label, states, f"of {parent!r} in the table of {child!r}")
        index.append(states.index(label))
    return tuple(index)


def _numbers(entry: Any, child: str, count: int) -> NDArray[np.float64]:
    words = " ".join(entry.children[-1].children).replace(",", " ").split()
    if len(words) != count:
        raise InputError(f"This {entry.data} of {child!r} needs {count} numbers, not {len(words)}.")
    return np.array(words, np.float64)
