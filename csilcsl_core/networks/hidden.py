"""What a true graph says about its visible variables when some are hidden.

A hidden node is one whose attribute "hidden" is true.
"""

from collections.abc import Callable, Iterable
from itertools import combinations

import networkx as nx


def visible_graph(graph: nx.DiGraph) -> nx.DiGraph:
    """The causal arcs among the visible variables.

    A path a → (h) → b becomes a → b, since forcing a does move b. A common cause a ← (h) → b
    leaves no arc, however closely a and b go together.
    """
    hidden = _hidden(graph)
    if not hidden:
        return graph
    visible = graph.copy()
    visible.remove_nodes_from(hidden)
    for cause in visible:
        effects = _reached(cause, graph.successors, hidden)
        visible.add_edges_from((cause, effect) for effect in effects)
    return nx.freeze(visible)


def confounded_pairs(graph: nx.DiGraph) -> set[frozenset[str]]:
    """The pairs of visible variables that a hidden one reaches by way of hidden ones alone."""
    hidden = _hidden(graph)
    effects = (_reached(cause, graph.successors, hidden) for cause in hidden)
    return {frozenset(pair) for each in effects for pair in combinations(each, 2)}


def visible_blanket(graph: nx.DiGraph, name: str) -> set[str]:
    """The visible variables that still tell something about `name` given all the others."""
    hidden = _hidden(graph)
    # A hidden variable with no visible descendant is a collider that nothing opens.
    relevant = {name, *(node for node in graph if node not in hidden)}
    relevant |= {node for node in hidden if _reached(node, graph.successors, hidden)}

    def family(node: str) -> list[str]:
        children = [child for child in graph.successors(node) if child in relevant]
        return [*children, *(p for child in (node, *children) for p in graph.predecessors(child))]

    return set(_reached(name, family, hidden))


def _hidden(graph: nx.DiGraph) -> set[str]:
    return {node for node, hidden in graph.nodes(data="hidden") if hidden}


def _reached(start: str, step: Callable[[str], Iterable[str]], hidden: set[str]) -> list[str]:
    """The visible nodes that steps from `start` reach by way of hidden nodes alone."""
    seen, waiting = {start: None}, [start]
    while waiting:
        for node in step(waiting.pop()):
            if node not in seen and node in hidden:
                waiting.append(node)
            seen[node] = None
    return [node for node in seen if node != start and node not in hidden]
