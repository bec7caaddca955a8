"""XDSL, the format of GeNIe and SMILE.

    <cpt id="grass"> <state id="dry"/> <state id="wet"/> <parents>rain</parents>
        <probabilities>0.9 0.1 0 1</probabilities> </cpt>

A table lists the child's state fastest. Deterministic and noisy-max nodes are expanded into full
tables. Submodels only group nodes on screen: <nodes> lists them all.

GeNIe lists the first parent slowest. pyAgrum lists it fastest, and names itself in the file.
"""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.networks.checks import at_line
from csilcsl_core.networks.network import Network

from .draft import Draft, read_numbers, unsupported_node
from .markup import Node

Shape = tuple[int, ...]

_KINDS = {"mau": "utility", "equation": "continuous", "noisyadder": "noisy-adder"}


def read_xdsl(root: Node, name: str) -> Network:
    """The network in a <smile> element, called `name`."""
    nodes = [node for node in root.one("nodes", "The file") if isinstance(node, Node)]
    draft = Draft()
    writer = next((each.get("app", "") for each in root.iterfind("extensions/genie")), "")
    for node in nodes:
        with at_line(node.line):
            _declare(draft, node)
    if any(len(dynamic) for dynamic in root.every("dynamic")):
        raise InputError("This network has arcs through time. Unroll it in GeNIe, and save that.")
    for node in nodes:
        with at_line(node.line):
            child = _id(node)
            listed = node.optional("parents", repr(child))
            parents = [] if listed is None else listed.words.split()
            shape = draft.add_parents(child, parents)
            if len(parents) > 1 and _lists_first_parent_fastest(writer):
                backwards = (*shape[-2::-1], shape[-1])
                table = _TABLES[node.tag](node, draft.states[child], backwards)
                table = np.moveaxis(table.T, 0, -1)
            else:
                table = _TABLES[node.tag](node, draft.states[child], shape)
            draft.add_table(child, table)
    return draft.finish(name, root.findtext("extensions/genie/comment", "").strip())


def _lists_first_parent_fastest(writer: str) -> bool:
    if not writer.startswith("aGrUM"):
        return False
    # Another version may have GeNIe's order, and the numbers do not show which it is.
    if not re.match(r"aGrUM 3\.3\b", writer):
        raise InputError(
            f"It was saved by {writer[:30]}, whose order of a table's numbers is not known. "
            "Save the network as BIF."
        )
    return True


def _id(node: Node) -> str:
    return node.get("id", "").strip()


def _declare(draft: Draft, node: Node) -> None:
    if node.tag in ("noisyadder", "demorgan"):
        raise InputError(
            f"{_id(node)!r} is a {_KINDS.get(node.tag, node.tag)} node. "
            "In GeNIe, change its type to a general chance node."
        )
    if node.tag not in _TABLES:
        raise unsupported_node(_id(node), _KINDS.get(node.tag, node.tag))
    states = [_id(state) for state in node.every("state")]
    # States that stand for intervals or points need no names.
    draft.add_variable(_id(node), states if any(states) else [*map(str, range(len(states)))])


def _general(node: Node, states: Sequence[str], shape: Shape) -> NDArray[np.float64]:
    return read_numbers(node.one("probabilities", repr(_id(node))).words, _id(node), shape)


def _deterministic(node: Node, states: Sequence[str], shape: Shape) -> NDArray[np.float64]:
    child, rows = _id(node), math.prod(shape[:-1])
    results = node.one("resultingstates", repr(child)).words.split(maxsplit=rows)
    if len(results) != rows:
        raise InputError(f"{child!r} needs {rows:,} resulting states, one for each row.")
    index = {state: k for k, state in enumerate(states)}
    for result in results:
        if result not in index:
            raise unknown_name("state", result, states, f"of {child!r}")
    chosen = np.array([index[result] for result in results]).reshape(*shape[:-1], 1)
    return (chosen == np.arange(len(states))).astype(np.float64)


def _noisy_max(node: Node, states: Sequence[str], shape: Shape) -> NDArray[np.float64]:
    """Each parent, and a leak, proposes a state on its own. The earliest state proposed wins:

        P(child ≥ k | parents) = P(leak's ≥ k) · Π_i P(proposal of i ≥ k | state of i)

    <parameters> has a row of proposals for each state of each parent, then the leak's.
    <strengths> says which of the parent's states each of its rows belongs to.
    """
    child, (*sizes, count) = _id(node), shape
    text = node.one("parameters", repr(child)).words
    rows = read_numbers(text, child, (sum(sizes) + 1, count))
    if (rows < 0).any() or (rows > 1).any() or (abs(rows.sum(axis=1) - 1) > 0.02).any():
        raise InputError(f"Each {count} parameters of {child!r} must be shares that sum to 1.")
    proposals = rows / rows.sum(axis=1, keepdims=True)
    at_least = proposals[:, ::-1].cumsum(axis=1)[:, ::-1]

    listed = node.optional("strengths", repr(child))
    in_order = [str(k) for size in sizes for k in range(size)]
    strengths = in_order if listed is None else listed.words.split(maxsplit=len(in_order))
    product, start = at_least[-1], 0
    for size in sizes:
        own = slice(start, start + size)
        if len(strengths) != len(in_order) or set(strengths[own]) != set(in_order[own]):
            raise InputError(f"The strengths of {child!r} must number each parent's states from 0.")
        by_state = at_least[own][np.argsort([int(state) for state in strengths[own]])]
        product, start = product[..., None, :] * by_state, own.stop
    return abs(np.diff(product, append=0))


_TABLES: dict[str, Callable[[Node, Sequence[str], Shape], NDArray[np.float64]]] = {
    "cpt": _general,
    "deterministic": _deterministic,
    "noisymax": _noisy_max,
}
