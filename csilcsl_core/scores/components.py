"""A score may average over several models of a family: its components.

How often each is the right one is learned from the rest of the graph, where there is one.
"""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.model.priors import JEFFREYS

Floats = NDArray[np.float64]


def mixed(log_likelihoods: Floats, shares: Floats) -> Floats:
    """The log of each family's average likelihood, from [family, component]."""
    logs = np.ascontiguousarray(log_likelihoods.T)  # NumPy is slow along a short last axis
    best = logs.max(axis=0)
    return best + np.log((shares[:, None] * np.exp(logs - best)).sum(axis=0))


def learned_shares(log_likelihoods: Floats, weights: Floats) -> Floats:
    """The shares that best explain these weighted families, by expectation-maximisation."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    shares = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(10):
        joint = likelihoods * shares
        counts = (joint * (weights / joint.sum(axis=1))[:, None]).sum(axis=0) + JEFFREYS
        shares = counts / counts.sum()
    return shares
