"""Hugin's NET language. hugin.lark holds the syntax, and this file its meaning.

    node rain { states = ("no" "yes"); }
    potential (grass | rain) { data = ((9 1) (0 1)); }

A table lists the child's state fastest. Its numbers are weights: each row is scaled to sum to 1.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from lark import Token

from csilcsl_core.errors import InputError
from csilcsl_core.networks.checks import at_line
from csilcsl_core.networks.network import Network

from .draft import Draft, read_numbers, unsupported_node
from .grammar import parse

_TERMINALS = {
    "NAME": "a name",
    "STRING": "quoted text",
    "VALUE": "a value",
    "KIND": "'node'",
    "INSTANCE": None,
}

Attributes = dict[str, list[Token]]


def read_hugin(text: str, name: str) -> Network:
    """The network that `text` describes, called `name`."""
    tree = parse("hugin.lark", text, _TERMINALS)
    if sum(getattr(part, "data", None) in ("net", "class_") for part in tree.children) > 1:
        raise InputError("The file holds more than one network. Save each in its own file.")
    parts = [*tree.children, *(p for whole in tree.find_data("class_") for p in whole.children)]
    draft = Draft()
    for part in parts:
        if isinstance(part, Token) and part.type == "INSTANCE":
            with at_line(part.line):
                raise unsupported_node(re.split(r"[\s:]+", part)[1], "class instance")
        if getattr(part, "data", None) == "node":
            with at_line(part.children[0].line):
                _declare(draft, part.children)
    for part in parts:
        if getattr(part, "data", None) == "potential":
            with at_line(part.children[0].line):
                _define(draft, *part.children[1:])
    return draft.finish(name)


def _declare(draft: Draft, parts: Sequence[Any]) -> None:
    *kinds, name = [str(part) for part in parts if isinstance(part, Token)]
    special = [kind for kind in kinds if kind not in ("discrete", "node")]
    if special:
        raise unsupported_node(name, special[-1])
    attributes = _attributes(name, parts[len(kinds) + 1 :])
    draft.add_variable(name, _states(attributes))


def _attributes(owner: str, parts: Sequence[Any]) -> Attributes:
    attributes: Attributes = {}
    for key, *value in (part.children for part in parts):
        if key in ("states", "data") and key in attributes:
            raise InputError(f"{owner!r} has its {key} twice. Remove one.")
        attributes[str(key)] = value
    return attributes


def _items(tokens: Sequence[Token]) -> list[str]:
    """The members of a list, quoted or bare."""
    items = []
    for token in tokens:
        if token.type == "STRING":
            items.append(re.sub(r'\\(["\\])', r"\1", token[1:-1]))
        elif "=" in token:
            raise InputError(f"A semicolon is missing before line {token.end_line}. Add it.")
        else:
            items += re.findall(r"[^\s(),]+", token)
    return items


def _states(attributes: Attributes) -> list[str]:
    """The states' labels. Hugin leaves them blank where the node's subtype says what they are."""
    labels = _items(attributes.get("states", []))
    if any(labels):
        return labels
    subtype = _items(attributes.get("subtype", []))
    values = _items(attributes.get("state_values", []))
    if subtype == ["boolean"]:
        return ["false", "true"]
    if subtype == ["interval"] and values:
        return [f"[{low}, {high})" for low, high in pairwise(values)]
    return values or [str(k) for k in range(len(labels))]


def _define(draft: Draft, heads: Any, tails: Any, *parts: Any) -> None:
    children = _items(heads.children)
    if len(children) != 1:
        raise InputError("A table is for one variable, as in 'potential (child | parents)'.")
    child = children[0]
    shape = draft.add_parents(child, _items(tails.children) if tails else [])
    attributes = _attributes(child, parts)
    if "data" not in attributes:
        cause = "a formula in place of a" if "model_data" in attributes else "no probability"
        raise InputError(f"{child!r} has {cause} table. Save the network with its tables' data.")
    text = " ".join(attributes["data"])
    weights = read_numbers(text.replace("(", " ").replace(")", " "), child, shape)
    # Any numbers can be scaled to sum to 1, so only the brackets show rows that are out of step.
    if any(len(row[1].split()) % shape[-1] for row in re.finditer(r"\(([^()]*+)\)", text)):
        raise InputError(f"Each row of {child!r} needs {shape[-1]} numbers, one for each state.")
    with np.errstate(over="ignore"):
        sums = weights.sum(axis=-1, keepdims=True)
    scalable = (sums > 0) & np.isfinite(sums) & (abs(sums - 1) > 1e-12)
    draft.add_table(child, weights / np.where(scalable, sums, 1))
