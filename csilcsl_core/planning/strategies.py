"""Which experiment next. A strategy is one function that scores the variables it could force.

The highest score wins, and no scores means that nothing is forced. A function under
`@strategy(...)` appears in the dashboard, on the command line and in comparisons.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from csilcsl_core.posterior.result import pair_entropies, surprise

from .evidence import Evidence
from .gain import expected_gains

TESTING_NATS = 0.06
_OUTSIDERS = 3  # each experiment that is weighed takes a few milliseconds
_FEWEST_WEIGHED = 12

StrategyFunction = Callable[[Evidence], Mapping[str, float]]


@dataclass(frozen=True)
class Strategy:
    """A scoring function, with the words that the front ends show for it."""

    function: StrategyFunction
    label: str
    description: str
    unit: str = "score"
    because: str = "it has the highest score"


_registered: dict[str, Strategy] = {}
STRATEGIES: Mapping[str, Strategy] = MappingProxyType(_registered)


def strategy(
    label: str, *, unit: str = Strategy.unit, because: str = Strategy.because
) -> Callable[[StrategyFunction], StrategyFunction]:
    """Register a function under its own name. Its docstring becomes its description."""

    def register(function: StrategyFunction) -> StrategyFunction:
        description = " ".join((function.__doc__ or label).split())
        _registered[function.__name__] = Strategy(function, label, description, unit, because)
        return function

    return register


def find_strategy(choice: str | StrategyFunction) -> Strategy:
    """The strategy that `Settings.strategy` stands for."""
    if isinstance(choice, str):
        return STRATEGIES[choice]
    name = getattr(choice, "__name__", "custom")
    known = STRATEGIES.get(name)
    return known if known and known.function is choice else Strategy(choice, name, name)


@strategy(
    "Information gain",
    unit="expected gain on the target's edges (nats)",
    because="it should teach the most about the target's edges",
)
def information_gain(evidence: Evidence) -> Mapping[str, float]:
    """Imagine each experiment's rows, and force the one that teaches most about the target."""
    search, edges, local = evidence._search(), evidence._edges, evidence.posterior.nodes
    names, linked = search.names, edges[0] + edges[:, 0]
    upstream = linked + 0.2 * edges @ linked + 0.05 * edges @ edges @ linked
    feasible = sorted(
        (v for v, name in enumerate(names) if name in evidence.costs),
        key=lambda v: (names[v] not in local, -upstream[v] / evidence.costs[names[v]]),
    )
    inside = sum(name in evidence.costs for name in local)
    weighed = feasible[: max(inside + _OUTSIDERS, _FEWEST_WEIGHED)]
    if not weighed:
        return {}
    gains = expected_gains(search, weighed, evidence.batch_rows, evidence.rng)
    for v, by_pair in zip(weighed, gains, strict=True):
        if by_pair.max() >= 0.005:
            evidence._details[names[v]] = f", above all the one with {names[by_pair.argmax()]}"
    # The posterior may be wrong where it is sure, so testing the target's edges is worth a little.
    testing = np.append(1.0, upstream[1:] / 2).clip(max=1)
    return {
        names[v]: gain + TESTING_NATS * testing[v] / (1 + evidence._batches(names[v])) ** 2
        for v, gain in zip(weighed, gains.sum(axis=1), strict=True)
    }


@strategy(
    "Target's edges",
    unit="doubt about the target that it addresses (nats)",
    because="it bears on the target's least certain edges",
)
def target_edges(evidence: Evidence) -> Mapping[str, float]:
    """Force the variable that bears most on the target's open edges, and seldom the same twice."""
    names, edges = evidence._search().names, evidence._edges
    outgoing = surprise(edges) + surprise(1 - edges)
    # A sure cause is still worth a little: forcing it shows the target in unusual states.
    doubt = pair_entropies(edges)[0] + 0.1 * edges[:, 0]
    # Forcing the target can reveal effects that nothing has hinted at yet.
    doubt[0] = outgoing[0].sum() + 0.3
    doubt += 0.03 * outgoing[:, np.isin(names, evidence.posterior.nodes)].sum(axis=1)
    batches = np.array([*map(evidence._batches, names)])
    return dict(zip(names, (doubt / (1 + batches) ** 1.5).tolist(), strict=True))


@strategy(
    "Nonsymmetric entropy",
    unit="entropy of outgoing edges (nats)",
    because="its effects are the least certain",
)
def nonsymmetric(evidence: Evidence) -> Mapping[str, float]:
    """The paper's rule: force the variable whose outgoing edges are the least certain."""
    edges = evidence.posterior.matrix
    return _by_node(evidence, (surprise(edges) + surprise(1 - edges)).sum(axis=1))


@strategy(
    "Symmetric entropy",
    unit="entropy of its pairs (nats)",
    because="the pairs it belongs to are the least certain",
)
def symmetric(evidence: Evidence) -> Mapping[str, float]:
    """Force the variable whose edges, in either direction, are the least certain."""
    return _by_node(evidence, evidence.posterior.pair_entropies.sum(axis=1))


@strategy("Random", unit="random draw", because="it drew the highest lot")
def random(evidence: Evidence) -> Mapping[str, float]:
    """Force a member of the local set drawn at random."""
    return _by_node(evidence, evidence.rng.random(len(evidence.posterior.nodes)))


@strategy("Passive")
def passive(evidence: Evidence) -> Mapping[str, float]:
    """Force nothing, and observe the same number of rows."""
    return {}


def _by_node(evidence: Evidence, scores: np.ndarray) -> dict[str, float]:
    return dict(zip(evidence.posterior.nodes, scores.tolist(), strict=True))
