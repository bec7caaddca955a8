"""One round as the plain data that static/graph.js draws."""

from collections.abc import Collection, Mapping
from typing import Any

import networkx as nx

import csilcsl_core as cl
from csilcsl_core.findings import LIKELY, Pair, pairs_of
from csilcsl_core.networks import confounded_pairs, visible_graph

from .placement import seat_newcomers

FAINTEST = 0.1


def graph_content(
    round_: cl.Round, seats: Mapping[str, float], truth: nx.DiGraph | None = None
) -> dict[str, Any]:
    """`seats` come from `ring_seats`. Without `truth`, nothing in the result depends on it."""
    nodes = round_.posterior.nodes
    visible = None if truth is None else visible_graph(truth)
    pairs = [_edge(pair, visible) for pair in pairs_of(round_.posterior)]
    if feedback := round_.posterior.mutual is not None:
        for edge, pair in zip(pairs, pairs_of(round_.posterior), strict=True):
            edge["feedback"] = round(pair.feedback, 4)
    if hidden_causes := round_.posterior.sharing is not None:
        # Only a network's graph marks what is hidden. A reference is silent on it.
        knows = truth is not None and "hidden" in truth.nodes[nodes[0]]
        confounded = confounded_pairs(truth) if truth is not None and knows else None
        for edge, pair in zip(pairs, pairs_of(round_.posterior), strict=True):
            edge["shared"] = _shared(pair, confounded, nodes[0])
    hidden, arcs = ([], []) if truth is None else _hidden_part(truth, nodes)
    seats = seat_newcomers(seats, hidden)
    return {
        "round": round_.number,
        "nodes": [{"name": name, "seat": seats.get(name)} for name in nodes],
        "edges": [edge for edge in pairs if _worth_drawing(edge)],
        "faint": [edge for edge in pairs if not _worth_drawing(edge)],
        "hidden_nodes": [{"name": name, "seat": seats[name]} for name in hidden],
        "hidden_arcs": arcs,
        "target": nodes[0],
        "forced": list(round_.forced),
        "entered": list(round_.entered),
        "left": list(round_.left),
        "recommended": advised_variable(round_),
        "chosen": None,
        "graded": truth is not None,
        "hidden_causes": hidden_causes,
        "feedback": feedback,
    }


def fit_to_screen(
    graph: dict[str, Any], outside: list[Pair], seats: Mapping[str, float], data: cl.Dataset
) -> None:
    """Add the regulators `outside` the local set. Leave unlikely links of bystanders undrawn."""
    drawn, graph["edges"] = graph["edges"], []
    for edge in drawn:
        linked = edge["forward"] + edge["backward"] - edge.get("feedback", 0)
        belief = max(linked, edge.get("shared", {}).get("probability", 0))
        matters = (
            belief > LIKELY or edge["verdict"] or graph["target"] in (edge["cause"], edge["effect"])
        )
        graph["edges" if matters else "faint"].append(edge)
    for gene in dict.fromkeys(pair.cause for pair in outside):
        role = "outside" if gene in data.variables else "unmeasured"
        graph["nodes"].append({"name": gene, "seat": seats.get(gene), "role": role})
    graph["edges"] += [_edge(pair, None) | {"outside": True} for pair in outside]


def _worth_drawing(edge: dict[str, Any]) -> bool:
    likely = edge["forward"] + edge["backward"] - edge.get("feedback", 0) >= FAINTEST
    return bool(likely or edge["verdict"] or edge.get("shared", {}).get("drawn"))


def _shared(pair: Pair, truth: Collection[frozenset[str]] | None, target: str) -> dict[str, Any]:
    """The pair's hidden cause. A missed one is drawn only at the target, if there is room."""
    grade = None if truth is None else pair.grade_hidden_cause(truth)
    leads = pair.confounded > max(pair.linked, 2 * FAINTEST)
    missed = grade == "missed" and target in (pair.cause, pair.effect) and not pair.is_edge
    return {
        "probability": round(pair.confounded, 4),
        "verdict": grade,
        "drawn": pair.shares_cause or leads or missed,
    }


def _edge(pair: Pair, truth: nx.DiGraph | None) -> dict[str, Any]:
    """The pair's line. In a loop, learned or true, `back` is a second arrow with its own grade."""
    along, against = (
        truth is not None and truth.has_edge(*arc)
        for arc in ((pair.cause, pair.effect), (pair.effect, pair.cause))
    )
    grade = back = None
    if truth is not None and pair.is_loop:
        grade, back = (grade for _, grade in pair.grades(truth))
    elif along and against:
        # An open link leaves room for either arrow, so it has found and missed neither.
        if pair.oriented or not pair.is_edge:
            grade, back = "right" if pair.is_edge else "missed", "missed"
    elif truth is not None:
        grade = next((grade for _, grade in pair.grades(truth)), None)
        if grade in ("right", "reversed") and not pair.oriented:
            grade = None  # A true link at 0.52 against 0.48 has earned neither.
        if grade == "missed" and against:
            pair = pair.turned()  # Drawn the true way.
    return {
        "cause": pair.cause,
        "effect": pair.effect,
        "forward": round(pair.forward, 4),
        "backward": round(pair.backward, 4),
        "oriented": pair.oriented or pair.is_loop or grade == "missed",
        "verdict": grade,
    } | ({"back": {"verdict": back}} if pair.is_loop or back else {})


def _hidden_part(truth: nx.DiGraph, nodes: tuple[str, ...]) -> tuple[list[str], list[list[str]]]:
    """The hidden variables next to the local set, and their true arcs."""
    hidden = [
        name
        for name, is_hidden in truth.nodes(data="hidden")
        if is_hidden and not set(nodes).isdisjoint(nx.all_neighbors(truth, name))
    ]
    drawn = {*nodes, *hidden}
    arcs = [arc for arc in truth.edges if drawn.issuperset(arc) and not set(nodes).issuperset(arc)]
    return hidden, [list(arc) for arc in arcs]


def advised_variable(round_: cl.Round) -> str | None:
    """The variable to mark as next: the first that the advised experiment forces."""
    experiment = round_.recommendation.experiment
    return next(iter(experiment.do), None) if experiment else None
