"""The settings that name variables: their checked values, and their text in a form or a link.

    edges   smoke -> lung, lung -> xray
    tiers   age, sex; diet; disease
    names   diet, drug
    costs   diet = 3, drug = 10

A new line works like a comma, or between tiers like a semicolon. A name that holds any of these
marks goes in double quotes, with its own quotes doubled.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from csilcsl_core.errors import InputError, real_number

from .chains import Grammar, Unreadable, unquoted

KINDS = ("edges", "tiers", "names", "costs")

_MARK = r"->|→|[,;=\n]"
_GRAMMARS = {
    kind: Grammar(links, reserved=_MARK)
    for kind, links in {"edges": "->|→", "tiers": ",", "names": "(?!)", "costs": "="}.items()
}
_EXAMPLES: dict[str, Any] = {
    "edges": (("smoke", "lung"), ("lung", "xray")),
    "tiers": (("age", "sex"), ("diet",)),
    "names": ("diet", "drug"),
    "costs": (("diet", 3.0), ("drug", 10.0)),
}


def checked(kind: str, setting: str, value: Any) -> tuple[Any, ...]:
    """`value` as nested tuples. Text is read by `parse`."""
    if isinstance(value, str):
        value = parse(kind, setting, value)
    if kind == "costs" and isinstance(value, Mapping):
        value = list(value.items())
    wrong = InputError(f"{setting} must be a list such as {list(_EXAMPLES[kind])}, not {value!r}.")

    def listed(items: Any, length: int | None = None) -> tuple[Any, ...]:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise wrong
        # A set has another order in each process.
        found = tuple(sorted(items, key=str) if isinstance(items, set | frozenset) else items)
        if length not in (None, len(found)):
            raise wrong
        return found

    def names(items: Any, length: int | None = None) -> tuple[str, ...]:
        found = listed(items, length)
        if not all(isinstance(name, str) and name for name in found):
            raise wrong
        return tuple(map(str, found))

    if kind == "names":
        return tuple(dict.fromkeys(names(value)))
    if kind == "costs":
        pairs = [listed(pair, 2) for pair in listed(value)]
        return tuple(
            (names([name])[0], real_number(f"The cost of {name!r}", cost, 1e-9, 1e15))
            for name, cost in pairs
        )
    groups = [names(group, 2 if kind == "edges" else None) for group in listed(value)]
    return tuple(dict.fromkeys(filter(None, groups)))


def parse(kind: str, setting: str, text: str) -> list[Any]:
    """Read a setting's text.

    >>> parse("edges", "required", 'a -> b -> c, "x, y" -> a')
    [('a', 'b'), ('b', 'c'), ('x, y', 'a')]
    """
    wrong = InputError(
        f"Cannot read {setting} from {text!r}. Write it like {written(kind, _EXAMPLES[kind])!r}, "
        "with double quotes around a name that holds such marks."
    )
    try:
        chains = [chain for statement in _GRAMMARS[kind].statements(text) for chain in statement]
        groups = [[unquoted(word) for word in chain[::2]] for chain in chains]
    except Unreadable:
        raise wrong from None
    if kind == "tiers":
        return groups
    if kind == "names":
        return [name for (name,) in groups]
    if any(len(group) < 2 for group in groups):
        raise wrong
    if kind == "edges":
        return [(group[i], group[i + 1]) for group in groups for i in range(len(group) - 1)]
    try:
        return [(name, float(cost)) for name, cost in groups]
    except ValueError:
        raise wrong from None


def written(kind: str, value: tuple[Any, ...]) -> str:
    """The text that `parse` reads back as `value`."""
    if kind == "tiers":
        return "; ".join(written("names", tier) for tier in value)
    if kind == "edges":
        return ", ".join(f"{_quoted(cause)} -> {_quoted(effect)}" for cause, effect in value)
    if kind == "costs":
        return ", ".join(f"{_quoted(name)} = {cost!r}".removesuffix(".0") for name, cost in value)
    return ", ".join(map(_quoted, value))


def parse_edges(setting: str, text: str) -> tuple[tuple[str, str], ...]:
    return checked("edges", setting, text)


def edges_text(edges: list[tuple[str, str]]) -> str:
    return written("edges", tuple(edges))


def _quoted(name: str) -> str:
    plain = name == name.strip() and name.lower() != "none" and not re.search(f'{_MARK}|"', name)
    return name if plain else '"' + name.replace('"', '""') + '"'
