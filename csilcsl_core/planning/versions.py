"""The families that imagined batches are judged by, where a parent may be a proxy.

Each family comes in versions, by which of its parents are true causes. A version answers an
experiment as its whole family does, less the proxies that the experiment forces.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import FREE, Forcings
from csilcsl_core.scores.keys import PARENTS, Keys, child_of, distinct, one_parent_fewer
from csilcsl_core.scores.score import Predictive
from csilcsl_core.search.causes import branch, not_causes
from csilcsl_core.search.orders import per_child
from csilcsl_core.search.pool import Pool
from csilcsl_core.search.proxies import Proxies

_FAINTEST = 1e-3


class Versions(NamedTuple):
    keys: Keys
    causes: Keys  # the same keys without their proxies
    probabilities: Floats  # [order, version]
    predictive: Predictive


def versions(pool: Pool, keys: Keys, probabilities: Floats) -> Versions:
    """Of these families. Away from the target's pairs, each parent takes its likelier role."""
    if not isinstance(pool.scorer, Proxies):
        return Versions(keys, keys, probabilities, pool.predictive(keys))
    families, parents, idle = not_causes(pool.scorer, keys)
    idle = np.where((child_of(keys)[families] == 0) | (parents == 0), idle, idle.round())
    dropped, odds = np.column_stack([0 * parents, 1 << parents]), np.column_stack([1 - idle, idle])
    overall = probabilities.mean(axis=0)
    origins, causes, weights = branch(keys, overall, families, dropped, odds, _FAINTEST)
    shares = weights / np.bincount(origins, weights)[origins]
    keys, probabilities = keys[origins], probabilities[:, origins] * shares
    return Versions(keys, causes, per_child(probabilities, keys), _Blind(pool, keys, causes))


class _Blind:
    """A `Predictive` of versions. One that has several proxies forced loses all that it has."""

    def __init__(self, pool: Pool, keys: Keys, causes: Keys) -> None:
        self._keys, self._proxies = keys, (keys ^ causes) & PARENTS
        origins, fewer = one_parent_fewer(self._proxies)
        self._families, first = np.unique(
            np.concatenate([keys, causes, causes[origins] | fewer]), return_index=True
        )
        like = np.concatenate([keys, keys, keys[origins]])[first]
        self._predictive = pool.predictive(self._families, like)
        self._known: dict[bytes, Keys] = {}

    def _places(self, forced: NDArray[np.bool_]) -> Keys:
        """The family that answers, as [experiment, version]. Every world asks for the same."""
        if (asked := forced.tobytes()) not in self._known:
            blind = self._proxies & (forced @ (1 << np.arange(forced.shape[1])))[:, None]
            blind = np.where(np.bitwise_count(blind) > 1, self._proxies, blind)
            self._known[asked] = np.searchsorted(self._families, self._keys ^ blind)
        return self._known[asked]

    def log_probabilities(
        self, graph: Keys, judged: Keys, forcings: Forcings, rng: np.random.Generator
    ) -> Floats:
        places = self._places(forcings.levels != FREE)
        graphs = defaultdict(list)
        for experiment, own in enumerate(places[:, graph]):
            graphs[own.tobytes()].append(experiment)
        found = np.zeros(places.shape)
        for alike in graphs.values():
            some, asked = Forcings(*(each[alike] for each in forcings)), places[alike][:, judged]
            own = places[alike[0], graph]
            logs = self._predictive.log_probabilities(own, distinct(asked.ravel()), some, rng)
            found[np.array(alike)[:, None], judged] = logs[np.arange(len(alike))[:, None], asked]
        return found
