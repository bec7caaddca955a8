"""Tables made up for a given graph, and whole networks made up at random.

In a generated table the variable either follows one of its parents or goes its own way:

    P(x | parents) = (1 − s) · own(x) + s · Σ_i w_i · follow(x | parent i)

The sum leaves each parent the same effect whatever the others do, so no arrow hides behind
another, as it would in an exclusive or. Following always takes a higher state to a higher one,
so two paths between the same variables never cancel.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csilcsl_core.errors import InputError, real_number, unknown_name, whole_number

from .arrows import Edges, read_arrows
from .checks import TableBudget, checked_hidden, checked_states
from .linear import LinearNetwork, standardised
from .loops import Values
from .network import Network

# Even at full strength a variable is no exact copy of its parent, which nothing could tell apart.
_FIRMEST = 0.96


def network_from_edges(
    edges: Edges,
    states: Mapping[str, Sequence[str]] | None,
    tables: Mapping[str, ArrayLike] | None,
    strength: float,
    hidden: str | Sequence[str],
    seed: int,
    name: str,
) -> Network:
    """See `Network.from_edges`."""
    strength = real_number("strength", strength, 0, 1)
    seed = whole_number("seed", seed, 0)
    sketch = read_arrows(edges)
    sketch.refuse_cycles()
    given_states = _by_variable("states", states, sketch.parents)
    all_states = checked_states({v: given_states.get(v, ("no", "yes")) for v in sketch.parents})
    all_tables = _by_variable("tables", tables, sketch.parents)
    budget = TableBudget()
    shapes = {v: budget.shape(v, parents, all_states) for v, parents in sketch.parents.items()}
    for variable, shape in shapes.items():
        if variable in all_tables:
            continue
        if len(shape) > 1 and 1 in shape:
            constant = (*sketch.parents[variable], variable)[shape.index(1)]
            raise InputError(f"{constant!r} needs two or more states for its arrows to matter.")
        all_tables[variable] = _following_table(shape, strength, _own_stream(seed, variable))
    hidden = (*sketch.hidden, *checked_hidden(all_states, hidden))
    return Network(all_states, sketch.parents, all_tables, name, hidden=hidden)


def linear_network_from_edges(
    edges: Edges, strength: float, hidden: str | Sequence[str], seed: int, name: str
) -> LinearNetwork:
    """See `Network.from_edges`. All weights are positive, so here too no two paths cancel."""
    correlation = _FIRMEST * real_number("strength", strength, 0, 1)
    seed = whole_number("seed", seed, 0)
    sketch = read_arrows(edges)

    def equation(variable: str, covariance: Values, _: Values) -> tuple[Values, float]:
        weights = _roughly_even(len(covariance), _own_stream(seed, variable))
        spread = np.sqrt(weights @ covariance @ weights)
        return correlation * weights / spread, float(np.sqrt(1 - correlation**2))

    hidden = (*sketch.hidden, *checked_hidden(sketch.parents, hidden))
    return LinearNetwork(*standardised(sketch.parents, equation), name, hidden=hidden)


def _own_stream(seed: int, variable: str) -> np.random.Generator:
    """A stream for each name: typing one more line leaves the other variables alone."""
    return np.random.default_rng([seed, zlib.crc32(ascii(variable).encode())])


def _by_variable(argument: str, given: Any, known: Mapping[str, object]) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{argument} must be a dict by variable's name, not {given!r}.")
    for variable in given or ():
        if variable not in known:
            raise unknown_name("variable", variable, known, f"in {argument}")
    return dict(given or {})


def _following_table(
    shape: tuple[int, ...], strength: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    *sizes, count = shape
    share = _FIRMEST * strength if sizes else 0.0
    table = np.broadcast_to((1 - share) * _roughly_even(count, rng), shape).copy()
    for axis, (size, weight) in enumerate(zip(sizes, _roughly_even(len(sizes), rng), strict=True)):
        # The parent's states are spread evenly over the child's; one that falls between is split.
        places = np.linspace(0, count - 1, size)
        follow = (1 - abs(places[:, None] - np.arange(count))).clip(0)
        others = tuple(other for other in range(len(sizes)) if other != axis)
        table += share * weight * np.expand_dims(follow, others)
    return table


def _roughly_even(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    weights = rng.uniform(0.75, 1.25, count)
    return weights / weights.sum()


def random_network(
    variables: int,
    *,
    seed: int,
    arcs_per_variable: float = 1.3,
    max_parents: int = 3,
    states: tuple[int, int] = (2, 4),
    concentration: float = 0.5,
) -> Network:
    """A random DAG over X0, X1, …, whose tables' rows are drawn from a symmetric Dirichlet.

    `states` gives the fewest and the most. A lower `concentration` makes stronger arrows. Neither
    the names nor their order say anything about the causal order.

    >>> random_network(10, seed=0)
    <Network 'random-10-0': 10 variables, 13 arcs>
    """
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    concentration = real_number("concentration", concentration, 1e-3, 1e6)
    fewest = whole_number("The fewest states", states[0], 2, 1000)
    most = whole_number("The most states", states[1], fewest, 1000)
    names, parents = _random_graph(variables, arcs_per_variable, max_parents, rng)
    labels = {v: tuple(f"s{k}" for k in range(rng.integers(fewest, most + 1))) for v in names}
    budget = TableBudget()
    shapes = {v: budget.shape(v, parents[v], labels) for v in names}
    tables = {v: rng.dirichlet([concentration] * s[-1], s[:-1]) for v, s in shapes.items()}
    return Network(labels, parents, tables, f"random-{variables}-{seed}")


def random_linear_network(
    variables: int,
    *,
    seed: int,
    arcs_per_variable: float = 1.3,
    max_parents: int = 3,
    weights: tuple[float, float] = (0.5, 1.5),
) -> LinearNetwork:
    """A random DAG as in `random_network`, of continuous variables with variance 1.

    Each weight has a random sign, and a size between the two `weights` times the child's noise.

    >>> random_linear_network(10, seed=0)
    <Network 'random-linear-10-0': 10 continuous variables, 13 arcs>
    """
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    least = real_number("The least weight", weights[0], 0, 100)
    most = real_number("The greatest weight", weights[1], least, 100)
    names, parents = _random_graph(variables, arcs_per_variable, max_parents, rng)

    def equation(variable: str, *_: Values) -> tuple[Values, float]:
        count = len(parents[variable])
        return rng.uniform(least, most, count) * rng.choice([-1, 1], count), 1.0

    equations = standardised({name: parents[name] for name in names}, equation)
    return LinearNetwork(*equations, f"random-linear-{variables}-{seed}")


def _random_graph(
    variables: int, arcs_per_variable: float, max_parents: int, rng: np.random.Generator
) -> tuple[list[str], dict[str, list[str]]]:
    """The names, and each one's parents."""
    names = [f"X{i}" for i in range(whole_number("variables", variables, 1, 10_000))]
    room = np.minimum(np.arange(variables), whole_number("max_parents", max_parents, 0))
    arcs = round(variables * real_number("arcs_per_variable", arcs_per_variable, 0, 100))

    # A variable gets arcs in proportion to its number of predecessors, as when pairs are drawn.
    counts = np.zeros(variables, int)
    for _ in range(min(arcs, room.sum())):
        chances = np.arange(variables) * (counts < room)
        counts[rng.choice(variables, p=chances / chances.sum())] += 1
    order = [names[i] for i in rng.permutation(variables)]
    parents = {
        order[place]: [order[i] for i in rng.choice(place, count, replace=False)]
        for place, count in enumerate(counts)
    }
    return names, parents
