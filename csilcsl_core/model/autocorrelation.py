"""Rows that follow each other in time may share slow trends, and so go together by accident.

A cosine transform turns a batch's rows into frequencies and keeps every linear relation. Each band
of frequencies is then weighed by the inverse of its noise (Whittle 1953). That is the power which
two variables or more have there, given all the others. One alone cannot fake a link, and so a
table that is merely sorted by a column is left as it is. Nor can settings by themselves, and
what they do together is no trend, though a design in its standard order makes it look like one.
"""

import numpy as np
from scipy.fft import dct
from scipy.special import fdtri

from .batches import MANY_ROWS, Floats

_SELDOM = 0.003


def frequency_weights(centred: Floats, nodes: int) -> Floats | None:
    """For a batch's values as [term, row]. None where the rows look independent."""
    centred, nodes = centred[centred.any(axis=1)], int(centred[:nodes].any(axis=1).sum())
    count, rows = centred.shape
    if count < 2 or not nodes or rows < max(MANY_ROWS, 3 * count):
        return None
    if (settings := count - nodes) > 0 and settings * (settings + 3) < rows:
        first, second = nodes + np.array(np.triu_indices(settings))
        known = np.vstack([np.ones(rows), centred[nodes:], centred[first] * centred[second]])
        centred[:nodes] -= centred[:nodes] @ np.linalg.pinv(known, 1e-9) @ known
    waves = dct(centred, norm="ortho")
    starts = np.unique(np.append(1, np.geomspace(4, rows, int(np.log2(rows)))[:-1]).astype(int))
    sizes, weights = np.diff(starts, append=rows), np.ones(len(starts))
    chance = fdtri(sizes, sizes[-1], 1 - _SELDOM)
    alone = np.add.reduceat(waves**2, starts, axis=1) / sizes
    if (np.sort(alone / alone[:, -1:].clip(1e-300), axis=0)[-2] < chance).all():
        return None
    for _ in range(4):
        weighed = waves[:, 1:] * np.repeat(weights, sizes)
        gram = weighed @ waves[:, 1:].T
        left = np.linalg.solve(gram + 1e-6 * np.diag(np.diag(gram)), waves)
        power = np.add.reduceat(left**2, starts, axis=1) / sizes
        power /= power[:, -1:].clip(1e-300)
        excess = np.minimum(np.sort(power, axis=0)[-2], power[:nodes].max(axis=0))
        weights = np.where(excess > chance, 1 / excess.clip(1), 1)
        weights = np.minimum.accumulate(weights[::-1])[::-1]
    return None if weights.min() == 1 else np.append(0, np.repeat(weights, sizes))


def weighed(centred: Floats, weights: Floats | None) -> Floats:
    """Rows whose sums of products are those of the weighed frequencies."""
    return centred if weights is None else dct(centred, norm="ortho") * np.sqrt(weights)


def inflation(weights: Floats | None) -> float:
    """How many of the rows, unweighed, are worth one independent row (Bartlett 1935)."""
    return (
        1.0
        if weights is None
        else float(np.mean(weights[1:] ** -2) / np.mean(1 / weights[1:]) ** 2)
    )
