"""What a recommendation must own up to: edges out of reach, and experiments not worth running."""

from collections.abc import Iterator

import networkx as nx

from csilcsl_core.data.coding.wording import listed

from .evidence import Evidence
from .strategies import Strategy
from .thresholds import LIKELY, POSSIBLE, SETTLED_NATS


def cautions(evidence: Evidence) -> Iterator[str]:
    if stuck := _out_of_reach(evidence):
        edges = "edge" if len(stuck) == 1 else "edges"
        yield (
            f"No feasible experiment can settle the direction of the {edges} between "
            f"{evidence.target} and {', '.join(stuck)}. That takes forcing one end, or a cause of "
            "one end only."
        )
    if unknown := [*evidence.unexplored]:
        has, it = ("has", "it") if len(unknown) == 1 else ("have", "them")
        yield (
            f"{listed(unknown, 6)} {has} never varied, so any effect on {evidence.target} is "
            f"unknown, not ruled out. Vary {it} to find out, or take {it} off the list of what "
            "can be forced."
        )


def is_settled(evidence: Evidence) -> bool:
    posterior = evidence.posterior
    doubt = posterior.pair_entropies[0].sum()
    return len(posterior.nodes) > 1 and doubt <= SETTLED_NATS and not evidence.unexplored


def not_worth_running(strategy: Strategy, evidence: Evidence, best: float) -> str | None:
    """Why no experiment is worth running, if none is. `best` is the highest score on show."""
    if is_settled(evidence) and best <= SETTLED_NATS:
        return (
            f"No experiment looks worth running for {evidence.target}: little doubt is left about "
            "its edges. A further one can only test them."
        )
    if strategy.worthwhile and best < strategy.worthwhile and not evidence.unexplored:
        size = f"at {evidence.batch_rows:,} rows" if evidence.experiments is None else "on the menu"
        return (
            f"No experiment looks worth running {size}: none is expected "
            f"to remove even {strategy.worthwhile} nats of the doubt about {evidence.target}'s "
            "edges."
        )
    return None


def _out_of_reach(evidence: Evidence) -> list[str]:
    """The target's likely neighbours whose direction is open, and will stay so.

    Forcing either end orients an edge. So does a cause of one end that is no neighbour of the
    other, once an experiment on it or upstream of it has shown it to be a cause.
    """
    if evidence.target in evidence.costs:
        return []
    edges, cases, target = evidence.edges, evidence._cases, evidence.target
    graph = nx.DiGraph(edges > POSSIBLE)
    forceable = evidence.costs.keys() & graph
    reached = forceable.union(*(nx.descendants(graph, name) for name in forceable))

    def has_own_cause(end: str, other: str) -> bool:
        causes = reached.intersection(graph.predecessors(end)) - {other}
        return any(edges[other][cause] + edges[cause][other] < 1 - POSSIBLE for cause in causes)

    is_linked = cases.cause + cases.effect + cases.loop > LIKELY
    return [
        name
        for name in cases.index[is_linked & (cases.cause > POSSIBLE) & (cases.effect > POSSIBLE)]
        if not (name in forceable or has_own_cause(target, name) or has_own_cause(name, target))
    ]
