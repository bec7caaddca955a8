"""A study's edges for other programs: CSV, a networkx graph, GraphML, DOT and DAGitty's text.

Most readers take every edge of a graph for a cause, whatever its style. So a hidden cause is
always a node of its own, with an edge to each of its two effects.
"""

import io
import re

import networkx as nx
import pandas as pd

from csilcsl_core.errors import real_number
from csilcsl_core.planning.thresholds import LIKELY
from csilcsl_core.posterior import Posterior
from csilcsl_core.study.study import Study

from .latest import latest_posterior
from .pairs import pairs_of
from .screens import regulators_outside

DIGITS = 6
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# DAGitty's quotes can hold no control character, and cannot end on a backslash.
_NOT_DAGITTY = re.compile(r"[\x00-\x1f\x7f]|\\$")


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
        `confounded`, and each likely hidden cause is a node such as "U(x, y)", with `hidden` True
        and an edge to each of the two. With `feedback`, each edge has that probability too, and
        a likely loop X ⇄ Y is two edges. DoWhy and `networkx.write_graphml` take it as it is.
        A screen's likely regulators outside the local set are nodes too, with `unmeasured`.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("collider").sample(2000), "wet")
    >>> sorted(cl.to_networkx(study).edges)
    [('rain', 'wet'), ('sprinkler', 'wet')]
    """
    graph = study_graph(study, real_number("threshold", threshold, 0, 1))
    for pair, probability in graph.graph.pop("confounded", {}).items():
        name = f"U({', '.join(pair)})"
        while name in graph or name in study.data.variables:
            name += "'"
        graph.add_node(name, target=False, hidden=True, observed="no")  # The last is DoWhy's word.
        graph.add_edges_from([(name, end) for end in pair], **_one_way(probability, study))
    return graph


def to_dagitty(study: Study, *, threshold: float = LIKELY) -> str:
    """A study's local set as text for DAGitty, on the web or in R.

    Parameters
    ----------
    study : Study
        Its last round is read.
    threshold : float, default 0.5
        As in `to_networkx`.

    Returns
    -------
    str
        A `dag`, in which each hidden cause is a `latent` node and a loop is two arrows. While
        a direction is open it is a `pdag`, with that link written `--`.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> study = cl.Study(cl.load_network("collider").sample(2000), "wet", cl.Settings.paper())
    >>> print(*sorted(line for line in cl.to_dagitty(study).splitlines() if "->" in line))
    "rain" -> "wet" "sprinkler" -> "wet"
    """
    graph = to_networkx(study, threshold=threshold)
    word = {v: '"' + _NOT_DAGITTY.sub("\ufffd", v).replace('"', '\\"') + '"' for v in graph}
    edges = graph.edges(data="oriented")
    lines = ["dag {" if all(oriented for *_, oriented in edges) else "pdag {"]
    lines += [word[v] + " [latent]" * (seen == "no") for v, seen in graph.nodes(data="observed")]
    lines += [f"{word[a]} {'->' if oriented else '--'} {word[b]}" for a, b, oriented in edges]
    return "\n".join([*lines, "}", ""])


def study_graph(study: Study, threshold: float = LIKELY) -> nx.DiGraph:
    """`likely_graph` of the last round, with a screen's regulators from outside the local set."""
    graph = likely_graph(latest_posterior(study), study.target, threshold)
    for pair in regulators_outside(study.rounds[-1], study.data, threshold):
        unmeasured = pair.cause not in study.data.variables
        marks = {"observed": "no"} if unmeasured else {}
        graph.add_node(pair.cause, target=False, unmeasured=unmeasured, **marks)
        graph.add_edge(pair.cause, pair.effect, **_one_way(pair.forward, study))
    return graph


def _one_way(probability: float, study: Study) -> dict[str, float]:
    """The facts of an edge out of a node whose own causes were not weighed."""
    posterior = latest_posterior(study)
    weighed = {"confounded": posterior.sharing, "feedback": posterior.mutual}
    zeros = {name: 0.0 for name, figures in weighed.items() if figures is not None}
    return {"probability": probability, "reverse": 0.0, **zeros, "oriented": True}


def likely_graph(posterior: Posterior, target: str | None, threshold: float = LIKELY) -> nx.DiGraph:
    """The measured variables alone, for drawing. `graph["confounded"]` holds the hidden causes."""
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
        # Where it is an edge or a hidden cause, leaving out both would claim independence.
        shared = [p for p in pairs if p.confounded > threshold or p.linked <= threshold < p.related]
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
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, named_key_ids=True)
    return xml_bytes(file.getvalue().decode())


def xml_bytes(document: str) -> bytes:
    """XML has no way to write control characters, so they become U+FFFD."""
    return _NOT_XML.sub("\ufffd", document).encode()


def as_dot(graph: nx.DiGraph) -> bytes:
    """Graphviz's language. An open direction is dashed, with no head. A hidden cause is dotted."""
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    hidden = nx.get_node_attributes(graph, "hidden")
    for name, is_target in graph.nodes(data="target"):
        # Graphviz reads entities in a label, though not in a name.
        look = f"label={_quoted(name.replace('&', '&amp;'))}{', peripheries=2' * is_target}"
        if graph.nodes[name].get("unmeasured"):
            look += ', style="rounded,dashed", xlabel="unmeasured", observed="no"'
        if name in hidden:
            look = 'label="U", shape=ellipse, style=dotted, observed="no"'
        lines.append(f"  {_quoted(name)} [{look}];")
    for cause, effect, facts in graph.edges(data=True):
        only_reverse = facts["reverse"] - facts.get("feedback", 0)
        shown = facts["probability"] + (0 if facts["oriented"] else only_reverse)
        style = {"label": f"{shown:.2f}", "penwidth": f"{0.5 + 2 * shown:.2f}"}
        if not facts["oriented"]:
            style |= {"style": "dashed", "dir": "none"}
        if cause in hidden:
            style["style"] = "dotted"
        written = (f"{key}={_quoted(value)}" for key, value in (style | facts).items())
        lines.append(f"  {_quoted(cause)} -> {_quoted(effect)} [{', '.join(written)}];")
    return "\n".join([*lines, "}", ""]).encode()


def _quoted(value: object) -> str:
    text = f"{value:.{DIGITS}g}" if isinstance(value, float) else str(value)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
