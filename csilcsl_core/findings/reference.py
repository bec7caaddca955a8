"""The learned edges beside a graph that the user believes, by the rules of "Show the truth"."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias, cast

import networkx as nx
import pandas as pd

from csilcsl_core.data.reading.tables import File
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.networks.edge_lists import edges_in_frame, is_file_name, read_edges
from csilcsl_core.networks.hidden import confounded_pairs, visible_graph
from csilcsl_core.networks.network import Network
from csilcsl_core.study.study import Study
from csilcsl_core.support import notation

from .latest import latest_posterior
from .pairs import Pair, pairs_of

Reference: TypeAlias = Network | nx.DiGraph | pd.DataFrame | File | Iterable[Sequence[str]]

GRADES = ("right", "reversed", "false", "missed")
_EDGE_COLUMNS = ["cause", "effect", "probability", "reverse", "grade"]


def reference_graph(
    reference: Reference, variables: Collection[str], *, encoding: str | None = None
) -> nx.DiGraph:
    """A graph that you believe, from whatever form you have it in.

    Parameters
    ----------
    reference : list, DiGraph, Network, DataFrame, str, path or open binary file
        Pairs of (cause, effect), a graph, a table of edges, text such as `a -> b, b -> c`, or a
        file that holds an edge list or a network. It may have cycles.
    variables : collection of str
        The names that it may use. Any other is refused, with the nearest of these.
    encoding : str, optional
        A text file's encoding, as in `read_data`.

    Returns
    -------
    networkx.DiGraph
        A graph on all of `variables`.

    Examples
    --------
    >>> list(reference_graph("a -> b", ["a", "b", "c"]).edges)
    [('a', 'b')]
    """
    graph = nx.DiGraph()
    graph.add_nodes_from(variables)
    for cause, effect in _edges(reference, variables, encoding):
        for name in (cause, effect):
            if name not in graph:
                raise unknown_name("variable", name, variables, "in the reference")
        if cause == effect:
            raise InputError(f"The reference has an edge from {cause!r} to itself. Remove it.")
        graph.add_edge(cause, effect)
    # A list of edges does not say which pairs share a hidden cause.
    if isinstance(reference, Network):
        graph.graph["confounded"] = confounded_pairs(reference.graph)
    elif isinstance(reference, nx.DiGraph) and "confounded" in reference.graph:
        graph.graph["confounded"] = {frozenset(pair) for pair in reference.graph["confounded"]}
    elif isinstance(reference, nx.DiGraph) and (pairs := confounded_pairs(reference)):
        graph.graph["confounded"] = pairs
    return graph


def grade_edges(study: Study, reference: Reference) -> pd.DataFrame:
    """Compare the learned edges with a graph that you believe.

    The pairs of the local set are graded, and the target's pairs with every other variable.

    Parameters
    ----------
    study : Study
        Its last round is read.
    reference : list, DiGraph, Network, DataFrame, str, path or open binary file
        Whatever `reference_graph` takes.

    Returns
    -------
    DataFrame
        Each likely or missed edge, with its `probability`, that of the `reverse` direction, and
        its `grade`: right, reversed, false or missed. A missed edge points as the reference does.
        With `hidden_causes`, and a `Network` as the reference, `confounded` and `confounded_grade`
        say the same of each pair's hidden cause. A grade is empty where there is nothing to grade.
        A loop X ⇄ Y, learned or in the reference, has a row for each of its arrows.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("collider").sample(2000), "wet")
    >>> grades = cl.grade_edges(study, "rain -> wet, wet -> sprinkler")
    >>> dict(zip(grades.cause, grades.grade))
    {'rain': 'right', 'sprinkler': 'reversed'}
    """
    posterior = latest_posterior(study)
    truth, target = reference_graph(reference, study.data.variables), study.target
    outside = [name for name in study.data.variables if name not in posterior.nodes]
    confounded = None if posterior.sharing is None else truth.graph.get("confounded")
    rows = []
    for pair in (*pairs_of(posterior), *(Pair(name, target, 0.0, 0.0) for name in outside)):
        shared = confounded is not None and pair.grade_hidden_cause(confounded)
        for arc, grade in pair.grades(truth) or [(pair, "")] * bool(shared):
            edge = (arc.cause, arc.effect, arc.forward, arc.backward, grade)
            rows.append((*edge, pair.confounded, shared or ""))
    rows.sort(key=lambda row: ((*GRADES, "").index(row[4]), -round(row[2], 6)))
    table = pd.DataFrame(rows, columns=[*_EDGE_COLUMNS, "confounded", "confounded_grade"])
    return table[_EDGE_COLUMNS] if confounded is None else table


def _edges(
    reference: Reference, variables: Collection[str], encoding: str | None
) -> Iterable[Sequence[str]]:
    if isinstance(reference, Network):
        return reference.visible_graph.edges
    if isinstance(reference, nx.Graph):
        if not reference.is_directed():
            raise InputError("The reference graph has no directions. Give a networkx.DiGraph.")
        return [(str(cause), str(effect)) for cause, effect in visible_graph(reference).edges()]
    if isinstance(reference, pd.DataFrame):
        return edges_in_frame(reference, variables)
    is_path = isinstance(reference, str) and is_file_name(reference)
    if is_path or isinstance(reference, os.PathLike) or hasattr(reference, "read"):
        return read_edges(cast(File, reference), variables, encoding)
    return notation.checked("edges", "the reference", reference)
