"""Feedback in a continuous network: which variables settle together, and whether they do.

A row is the equilibrium of x = xB + e for one draw of the noise e. Repeating the equations reaches
it if the loops' gain, the spectral radius of |B|, is below 1. Forcing a variable clears its column
of B, which can only lower that gain. So a stable network is stable under every experiment.
"""

from collections.abc import Callable, Mapping, Sequence

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.coding.wording import quoted
from csilcsl_core.errors import InputError

Values = NDArray[np.float64]
Mechanism = Callable[[Mapping[str, Values]], Values]
"""A variable's values from those of its parents, with its noise already drawn."""

# At this gain, that many sweeps leave less than the tolerance.
_MOST_GAIN, _MOST_SWEEPS, _TOLERANCE = 0.99, 3000, 1e-12


def stages(graph: nx.DiGraph, place: Mapping[str, int]) -> list[list[str]]:
    """The strongly connected components, causes first. A variable on no loop is one alone."""
    condensed = nx.condensation(graph)
    members = {k: sorted(v, key=place.__getitem__) for k, v in condensed.nodes(data="members")}
    # Ties are broken by position, so that a seed's rows do not depend on networkx's habits.
    order = nx.lexicographical_topological_sort(condensed, lambda k: place[members[k][0]])
    return [members[k] for k in order]


def gain(weights: Values) -> float:
    """The factor by which a disturbance shrinks, at worst, with each step around the loops."""
    return float(np.abs(np.linalg.eigvals(np.abs(weights))).max())


def check_stable(stage: Sequence[str], weights: Mapping[str, Mapping[str, float]]) -> None:
    for name in stage:
        if name in weights[name]:
            raise InputError(f"{name!r} cannot cause itself. Remove that weight.")
    if len(stage) > 1:
        within = np.array([[weights[child].get(name, 0.0) for child in stage] for name in stage])
        if (found := gain(within)) > _MOST_GAIN:
            raise InputError(
                f"The loops among {quoted(stage)} may never settle: their gain is {found:.3g}, "
                f"and {_MOST_GAIN} is the most. Make their weights smaller."
            )


def settle(mechanisms: Mapping[str, Mechanism], values: dict[str, Values], rows: int) -> None:
    """Add one stage's equilibrium to `values`, which holds the stages before it."""
    values.update(dict.fromkeys(mechanisms, np.zeros(rows)))
    for _ in range(_MOST_SWEEPS):
        before = [values[name] for name in mechanisms]
        for name, mechanism in mechanisms.items():
            values[name] = mechanism(values)
        if len(mechanisms) == 1 or all(
            np.allclose(old, values[name], _TOLERANCE, _TOLERANCE)
            for old, name in zip(before, mechanisms, strict=True)
        ):
            return
