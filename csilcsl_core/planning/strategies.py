"""Which experiment next. A strategy is one function that scores the variables it could force.

The highest score wins, and no scores means that nothing is forced. A function under
`@strategy(...)` appears in the dashboard, on the command line and in comparisons.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from csilcsl_core.data.experiment import Experiment
from csilcsl_core.posterior.result import surprise

from .evidence import Evidence
from .probing import Probing, nearness, separating
from .thresholds import WORTHWHILE_NATS

_OUTSIDERS = 3  # each experiment that is weighed takes a few milliseconds

Scores = Mapping[str, float] | Mapping[Experiment, float]
StrategyFunction = Callable[[Evidence], Scores]


@dataclass(frozen=True)
class Strategy:
    """A scoring function, with the words that the front ends show for it."""

    function: StrategyFunction
    label: str
    description: str
    unit: str = "score"
    because: str = "it has the highest score"
    worthwhile: float | None = None


_registered: dict[str, Strategy] = {}
STRATEGIES: Mapping[str, Strategy] = MappingProxyType(_registered)
"""The registered strategies by name, each with its `function`, `label` and `description`.

Examples
--------
>>> STRATEGIES["random"].label
'Random'
"""


def strategy(
    label: str,
    *,
    unit: str = Strategy.unit,
    because: str = Strategy.because,
    worthwhile: float | None = None,
) -> Callable[[StrategyFunction], StrategyFunction]:
    """Register a function under its own name. Its docstring becomes its description.

    The function takes an `Evidence`, and returns a score for each variable that it would force.
    With a menu, an experiment gets the sum over its variables, unless it is scored itself.
    Taking the name of a built-in strategy replaces that one, with a warning.

    Parameters
    ----------
    label : str
        Its name for people.
    unit : str
        What its scores measure, for the axis of a chart.
    because : str
        Why the winner won, as the end of "Force X: …".
    worthwhile : float, optional
        For scores in nats: below this, the advice says that no experiment looks worth running.

    Returns
    -------
    callable
        A decorator, which returns the function unchanged.

    Examples
    --------
    >>> register = strategy("Likeliest cause", because="it is the likeliest cause of the target")
    >>> @register  # doctest: +SKIP
    ... def likeliest_cause(evidence):
    ...     return dict(evidence.posterior.edges[evidence.target])
    """

    def register(function: StrategyFunction) -> StrategyFunction:
        name, description = function.__name__, " ".join((function.__doc__ or label).split())
        taken = _registered.get(name)
        if taken and taken.function.__module__ == __name__ != function.__module__:
            warnings.warn(
                f"{name!r} is a built-in strategy, which your function now replaces in every "
                "study that names it. Give the function another name to keep both.",
                stacklevel=2,
            )
        _registered[name] = Strategy(function, label, description, unit, because, worthwhile)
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
    worthwhile=WORTHWHILE_NATS,
)
def information_gain(evidence: Evidence) -> Scores:
    """Imagine each experiment's rows, and force the one that teaches most about the target."""
    menu = evidence.experiments
    names = _worth_weighing(evidence) if menu is None else []
    weighed = [*map(evidence.experiment_on, names)] if menu is None else menu
    gains = evidence.gains(names or weighed)
    for name, by_pair in zip(gains.index, gains.to_numpy(), strict=True):
        if by_pair.max() >= WORTHWHILE_NATS:
            evidence.remarks[name] = f", above all the one with {gains.columns[by_pair.argmax()]}"
    values = (gains.to_numpy().sum(axis=1) + Probing(evidence, weighed).worth()).tolist()
    if menu is not None:
        return dict(zip(menu, values, strict=True))
    copies = separating(evidence)
    evidence.remarks.update(dict.fromkeys(copies, ", by showing whether its copies follow it"))
    return _exploring(evidence) | copies | dict(zip(names, values, strict=True))


def _worth_weighing(evidence: Evidence) -> list[str]:
    """The forceable members of the local set, and a few outsiders upstream of it."""
    local, near, costs = evidence.posterior.nodes, nearness(evidence), evidence.costs
    ranked = sorted((v for v in near if v in costs), key=lambda v: -near[v] / costs[v])
    return [v for v in ranked if v in local] + [v for v in ranked if v not in local][:_OUTSIDERS]


@strategy(
    "Target's edges",
    unit="doubt about the target that it addresses (nats)",
    because="it bears on the target's least certain edges",
)
def target_edges(evidence: Evidence) -> Mapping[str, float]:
    """Force the variable that bears most on the target's open edges, and seldom the same twice."""
    names, edges = evidence.edges.index.tolist(), evidence.edges.to_numpy()
    outgoing, loop = _either_way(edges), (edges[0] + edges[:, 0] - 1).clip(0)
    loop[[*map(names.index, evidence.posterior.nodes)]] = evidence.posterior.feedback_matrix[0]
    cases = [edges[0] - loop, edges[:, 0] - loop, loop, 1 - edges[0] - edges[:, 0] + loop]
    # A sure cause is still worth a little: forcing it shows the target in unusual states.
    doubt = surprise(np.array(cases)).sum(axis=0) + 0.1 * edges[:, 0]
    # Forcing the target can reveal effects that nothing has hinted at yet.
    doubt[0] = outgoing[0].sum() + 0.3
    doubt += 0.03 * outgoing[:, np.isin(names, evidence.posterior.nodes)].sum(axis=1)
    batches = _batches(evidence, names)
    scores = dict(zip(names, (doubt / (1 + batches) ** 1.5).tolist(), strict=True))
    return scores | {v: max(x, scores.get(v, 0)) for v, x in _exploring(evidence).items()}


@strategy(
    "Nonsymmetric entropy",
    unit="entropy of outgoing edges (nats)",
    because="its effects are the least certain",
)
def nonsymmetric(evidence: Evidence) -> Mapping[str, float]:
    """The paper's rule: force the variable whose outgoing edges are the least certain."""
    outgoing = _either_way(evidence.posterior.matrix)
    return _exploring(evidence) | _by_node(evidence, outgoing.sum(axis=1))


@strategy(
    "Symmetric entropy",
    unit="entropy of its pairs (nats)",
    because="the pairs it belongs to are the least certain",
)
def symmetric(evidence: Evidence) -> Mapping[str, float]:
    """Force the variable whose edges, in either direction, are the least certain."""
    return _exploring(evidence) | _by_node(evidence, evidence.posterior.pair_entropies.sum(axis=1))


@strategy("Random", unit="random draw", because="it drew the highest lot")
def random(evidence: Evidence) -> Mapping[str, float]:
    """Force a member of the local set drawn at random."""
    return _by_node(evidence, evidence.rng.random(len(evidence.posterior.nodes)))


@strategy("Passive")
def passive(evidence: Evidence) -> Mapping[str, float]:
    """Force nothing, and observe the same number of rows."""
    return {}


def _exploring(evidence: Evidence) -> dict[str, float]:
    """The worth of varying each variable that never has. Trying in vain lowers it."""
    fading = (1 + _batches(evidence, [*evidence.unexplored])) ** 2
    return dict(zip(evidence.unexplored, [*evidence.unexplored.values()] / fading, strict=True))


def _either_way(edges: np.ndarray) -> np.ndarray:
    """The doubt about whether each edge is there."""
    return surprise(edges) + surprise(1 - edges)


def _batches(evidence: Evidence, names: list[str]) -> np.ndarray:
    """How many batches' worth of rows have forced each of these."""
    return np.array([evidence.rows_forced[name] for name in names]) / evidence.batch_rows


def _by_node(evidence: Evidence, scores: np.ndarray) -> dict[str, float]:
    return dict(zip(evidence.posterior.nodes, scores.tolist(), strict=True))
