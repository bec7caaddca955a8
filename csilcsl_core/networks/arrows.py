"""A graph as typed lines, for `Network.from_edges`.

    rain -> wet -> slip      a chain of arrows; <- and → work too
    (sun) -> sunburn         brackets hide a variable, wherever else it appears
    luck                     a variable with no arrows
    "a, b" -> c  # a remark  quotes keep marks in a name, with its own quotes doubled

A semicolon works like a new line, and so does a comma between arrows.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import networkx as nx

from csilcsl_core import limits
from csilcsl_core.errors import InputError
from csilcsl_core.support.chains import Chain, Grammar, Unreadable, unquoted
from csilcsl_core.support.text import as_it_looks

from .checks import at_line, cycle_error

Edges: TypeAlias = str | nx.DiGraph | Iterable[tuple[str, str] | list[str] | str]

_MAX_CHARACTERS = 1_000_000
_GRAMMAR = Grammar(links=r"<[-–—]++>|↔|[-–—]{1,9}>|→|<[-–—]++|←", remark="#.*")
# "a - b" and "a => b" are mistyped arrows far more often than they are names.
_NOT_BARE = re.compile(r'[<>="{}⇒⟶]|--|(?:^|\s)[-–—~]|[-–—~](?:\s|$)')
_HOW = "Write arrows like 'rain -> wet', with double quotes around a name that holds such marks."


@dataclass
class Sketch:
    """Each variable's parents, in the order given, and the variables marked as hidden."""

    parents: dict[str, list[str]] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)
    lines: dict[tuple[str, str], int] = field(default_factory=dict, repr=False)
    # What a graph's attributes add.
    states: dict[str, Any] = field(default_factory=dict, repr=False)
    noise: dict[str, float] = field(default_factory=dict, repr=False)
    weights: dict[tuple[str, str], float] = field(default_factory=dict, repr=False)

    def add_variable(self, name: str) -> None:
        self.parents.setdefault(name, [])
        if len(self.parents) > limits.MAX_VARIABLES:
            raise InputError(f"A network may have {limits.MAX_VARIABLES:,} variables at most.")

    def add_arrow(self, cause: str, effect: str, line: int | None = None) -> None:
        if cause == effect:
            raise InputError(f"{cause!r} cannot cause itself. Remove that arrow.")
        self.add_variable(cause)
        self.add_variable(effect)
        if cause not in self.parents[effect]:
            self.parents[effect].append(cause)
            if line:
                self.lines[cause, effect] = line

    def refuse_cycles(self) -> None:
        """Name the line that closes a cycle among the typed arrows, if one does."""
        typed = nx.DiGraph(list(self.lines))
        if not nx.is_directed_acyclic_graph(typed):
            cycle = nx.find_cycle(typed)
            with at_line(max(self.lines[arrow] for arrow in cycle)):
                raise cycle_error(cycle)


def read_arrows(edges: Edges) -> Sketch:
    """Read typed lines, a graph, or a list of (cause, effect) pairs and lines.

    >>> read_arrows("a -> b <- (c)")
    Sketch(parents={'a': [], 'b': ['a', 'c'], 'c': []}, hidden=['c'])
    """
    if isinstance(edges, nx.Graph) and len(edges):
        return _read_graph(edges)
    if isinstance(edges, str) and len(edges) > _MAX_CHARACTERS:
        raise InputError(f"The arrows may take {_MAX_CHARACTERS:,} characters at most.")
    if hasattr(edges, "columns"):  # Its headers would pass for variables with no arrows.
        raise InputError("Give a table's edges as pairs: zip(table['from'], table['to']).")
    if not isinstance(edges, Iterable) or isinstance(edges, bytes | dict):
        raise InputError(f"edges must be lines such as 'a -> b', or pairs, not {edges!r}.")
    items: Any = edges.splitlines() if isinstance(edges, str) else edges
    # A set has another order in each process.
    items = sorted(items, key=str) if isinstance(items, set | frozenset) else items
    sketch = Sketch()
    for number, item in enumerate(items, 1):
        if isinstance(item, str):
            with at_line(number):
                for line in as_it_looks(item).removeprefix("\ufeff").splitlines():
                    _read_line(sketch, line, number)
        elif _is_pair(item):
            sketch.add_arrow(str(item[0]), str(item[1]))
        else:
            raise InputError(f"An edge is a pair of names, such as ('rain', 'wet'), not {item!r}.")
    if not sketch.parents:
        raise InputError("There are no variables yet. Write an arrow such as 'rain -> wet'.")
    return sketch


def _read_graph(graph: nx.Graph) -> Sketch:
    if not graph.is_directed() or graph.is_multigraph():
        raise InputError(f"Give a networkx.DiGraph, not a {type(graph).__name__}.")
    named = nx.relabel_nodes(graph, str)
    if len(named) < len(graph):
        raise InputError("Two of the graph's nodes have the same name as text. Rename one.")
    sketch = Sketch(
        hidden=[name for name, is_hidden in named.nodes(data="hidden") if is_hidden],
        states=nx.get_node_attributes(named, "states"),
        noise=nx.get_node_attributes(named, "noise"),
        weights=nx.get_edge_attributes(named, "weight"),
    )
    for name in named:
        sketch.add_variable(name)
    # The copy has lost the order of each node's parents, which is that of its table's axes.
    for cause, effect in graph.in_edges:
        sketch.add_arrow(str(cause), str(effect))
    return sketch


def _is_pair(item: Any) -> bool:
    ordered = hasattr(item, "__len__") and hasattr(item, "__getitem__")
    return ordered and len(item) == 2 and all(isinstance(name, str) and name for name in item)


def _read_line(sketch: Sketch, line: str, number: int) -> None:
    try:
        for chains in _GRAMMAR.statements(line):
            if len({len(chain) == 1 for chain in chains}) == 2:
                raise InputError(
                    f"The comma in {line.strip()[:80]!r} can be read in two ways. "
                    "Give each arrow its own line."
                )
            for chain in chains:
                _read_chain(sketch, chain, number)
    except Unreadable:
        raise InputError(f"Cannot read {line.strip()[:80]!r}. {_HOW}") from None


def _read_chain(sketch: Sketch, chain: Chain, line: int) -> None:
    names = [_read_name(sketch, word) for word in chain[::2]]
    for left, arrow, right in zip(names, chain[1::2], names[1:], strict=False):
        backward, forward = arrow[0] in "<←↔", arrow[-1] in ">→↔"
        if backward and forward:
            raise InputError(
                f"An arrow has one head. For a hidden cause of {left!r} and {right!r}, "
                f"write '{left} <- (cause) -> {right}'. For a loop, which takes real values, "
                f"write '{left} -> {right} -> {left}'."
            )
        sketch.add_arrow(*((left, right) if forward else (right, left)), line)


def _read_name(sketch: Sketch, word: str) -> str:
    hidden = word.startswith("(") and word.endswith(")")
    word = word[1:-1].strip() if hidden else word
    name = unquoted(word)
    if name == word and (not name or _NOT_BARE.search(name) or name.count("(") != name.count(")")):
        raise Unreadable
    sketch.add_variable(name)
    if hidden and name not in sketch.hidden:
        sketch.hidden.append(name)
    return name
