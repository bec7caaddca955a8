"""The second opinion: curves may link and separate variables, but not choose a direction.

That a curve fits better one way round is good evidence in a simulation, and often misleads on real
data. In this reading, what curves gain is credited to a set of variables as a whole, in whichever
order they fit best:

    E(S) = max over v in S of  E(S − v) + e(v | S − v),

where e is the gain of curves over straight lines. A family then gets E(parents + child) −
E(parents) in place of its own e. Sums of such differences are the same for all graphs that
observation cannot tell apart, so only colliders and experiments give directions.
"""

from collections.abc import Callable

import numpy as np

from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.keys import WIDTH, Keys, distinct, unpack_masks

# In a larger set, only the members with the largest gains are tried in the last place.
_ALL_ORDERS, _TRIED_LAST = 5, 2


class SetGains:
    """E of sets given as masks. `gain(children, masks)` is e. `shaped` masks hold a child and the
    parents of one of its shapes: a set that holds none of them gains nothing. Only the
    variables in the mask `among` count.
    """

    def __init__(self, gain: Callable[[Keys, Keys], Floats], shaped: Keys, among: int) -> None:
        self._gain, self._shaped, self._among = gain, shaped, among
        self._sets, self._values = np.zeros(1, np.int64), np.zeros(1)

    def amends(self, children: Keys, masks: Keys) -> Floats:
        """What each family is owed beyond its own gain."""
        masks = masks & self._among
        whole = (masks | 1 << children) * (self._among >> children & 1)
        found, some = np.zeros(len(masks)), self._has_shapes(whole)
        if some.any():
            self._learn(np.concatenate([whole[some], masks[some]]))
            own = self._gain(children[some], masks[some])
            found[some] = self._of(whole[some]) - self._of(masks[some]) - own
        return np.maximum(found, 0)

    def _has_shapes(self, sets: Keys) -> np.ndarray:
        found = np.zeros(len(sets), np.bool_)
        for first in range(0, len(self._shaped), 64):
            rest, shaped = np.flatnonzero(~found), self._shaped[first : first + 64]
            found[rest] = (shaped & ~sets[rest, None] == 0).any(axis=1)
        return found

    def _places(self, sets: Keys) -> Keys:
        return np.minimum(np.searchsorted(self._sets, sets), len(self._sets) - 1)

    def _of(self, sets: Keys) -> Floats:
        places = self._places(sets)
        return np.where(self._sets[places] == sets, self._values[places], 0.0)

    def _learn(self, sets: Keys) -> None:
        """Go down from the largest sets to find all that are needed, then fill them going up."""
        levels = []
        for size in range(int(np.bitwise_count(sets).max()), 1, -1):
            new = distinct(sets[np.bitwise_count(sets) == size])
            new = new[self._sets[self._places(new)] != new]
            if not len(new := new[self._has_shapes(new)]):
                continue
            last = np.nonzero(unpack_masks(new, WIDTH))[1].reshape(-1, size)
            rest = new[:, None] ^ 1 << last
            gains = self._gain(last.ravel(), rest.ravel()).reshape(rest.shape)
            if size > _ALL_ORDERS:
                tried = np.argsort(-gains, axis=1, kind="stable")[:, :_TRIED_LAST]
                rest, gains = (np.take_along_axis(each, tried, axis=1) for each in (rest, gains))
            levels.append((new, rest, gains))
            sets = np.concatenate([sets, rest.ravel()])
        for new, rest, gains in reversed(levels):
            places = np.searchsorted(self._sets, new)
            self._values = np.insert(self._values, places, (self._of(rest) + gains).max(axis=1))
            self._sets = np.insert(self._sets, places, new)
