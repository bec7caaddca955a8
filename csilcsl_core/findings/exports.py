"""A study's edges for other programs: CSV, a networkx graph, GraphML and DOT."""

import io
import re

import networkx as nx
import pandas as pd

from csilcsl_core.errors import real_number
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .pairs import LIKELY, pairs_of

DIGITS = 6
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(study: Study, *, threshold: float = LIKELY) -> nx.DiGraph:
    """A study's local set as a graph.

    Parameters
    ----------
    study : Study
        Its last round is read.
    threshold : float, default 0.5
        A pair gets an edge if a link, either way or both, is more probable than this.

    Returns
    -------
    networkx.DiGraph
        An edge points the likelier way. It has `probability`, `reverse` (that of the other
        direction) and `oriented`, which is False while the direction is open. Each node has
        `target`, which is True for the target alone. With `hidden_causes`, each edge also has
        `confounded`, and `graph.graph["confounded"]` gives that probability for each pair above
        the threshold. A hidden cause alone makes no edge. With `feedback`, each edge has that
        probability too, and a likely loop X ⇄ Y is two edges.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("collider").sample(2000), "wet")
    >>> sorted(cl.to_networkx(study).edges)
    [('rain', 'wet'), ('sprinkler', 'wet')]
    """
    posterior = latest_posterior(study)
    return likely_graph(posterior, study.target, real_number("threshold", threshold, 0, 1))


def likely_graph(posterior: Posterior, target: str | None, threshold: float = LIKELY) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"target": name == target}) for name in posterior.nodes)
    pairs = pairs_of(posterior)
    for pair in (arc for each in pairs for arc in each.arcs()):
        if pair.linked > threshold:
            facts = {"probability": pair.forward, "reverse": pair.backward}
            if posterior.sharing is not None:
                facts["confounded"] = pair.confounded
            if posterior.mutual is not None:
                facts["feedback"] = pair.feedback
            graph.add_edge(pair.cause, pair.effect, **facts, oriented=pair.oriented or pair.is_loop)
    if posterior.sharing is not None:
        shared = [pair for pair in pairs if pair.confounded > threshold]
        graph.graph["confounded"] = {(pair.cause, pair.effect): pair.confounded for pair in shared}
    return graph


def as_csv(table: pd.DataFrame) -> bytes:
    """A table that a spreadsheet opens as written. Excel needs the byte-order mark."""
    safe = table.map(
        lambda cell: (
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_START) else cell
        )
    )
    text = safe.to_csv(index=False, float_format=f"%.{DIGITS}g", lineterminator="\r\n")
    return text.encode("utf-8-sig")


def as_graphml(graph: nx.DiGraph) -> bytes:
    """Its edges all have a direction, so each hidden cause is a node, with `hidden` true."""
    graph, file = graph.copy(), io.BytesIO()
    for pair, probability in graph.graph.pop("confounded", {}).items():
        name = " ↔ ".join(pair)
        graph.add_node(name, target=False, hidden=True)
        graph.add_edges_from([(name, end) for end in pair], probability=probability)
    nx.write_graphml_xml(graph, file, named_key_ids=True)
    return xml_bytes(file.getvalue().decode())


def xml_bytes(document: str) -> bytes:
    """XML has no way to write control characters, so they become U+FFFD."""
    return _NOT_XML.sub("\ufffd", document).encode()


def as_dot(graph: nx.DiGraph) -> bytes:
    """Graphviz's language. An open direction is dashed and has no head. A hidden cause has two."""
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    for name, is_target in graph.nodes(data="target"):
        # Graphviz reads entities in a label, though not in a name.
        label = _quoted(name.replace("&", "&amp;"))
        lines.append(f"  {_quoted(name)} [label={label}{', peripheries=2' if is_target else ''}];")
    for cause, effect, facts in graph.edges(data=True):
        only_reverse = facts["reverse"] - facts.get("feedback", 0)
        shown = facts["probability"] + (0 if facts["oriented"] else only_reverse)
        style = {"label": f"{shown:.2f}", "penwidth": f"{0.5 + 2 * shown:.2f}"}
        if not facts["oriented"]:
            style |= {"style": "dashed", "dir": "none"}
        written = (f"{key}={_quoted(value)}" for key, value in (style | facts).items())
        lines.append(f"  {_quoted(cause)} -> {_quoted(effect)} [{', '.join(written)}];")
    for (first, second), p in graph.graph.get("confounded", {}).items():
        look = f'label="↔ {p:.2f}", dir=both, style=dotted, constraint=false'
        lines.append(f"  {_quoted(first)} -> {_quoted(second)} [{look}, confounded={_quoted(p)}];")
    return "\n".join([*lines, "}", ""]).encode()


def _quoted(value: object) -> str:
    text = f"{value:.{DIGITS}g}" if isinstance(value, float) else str(value)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
