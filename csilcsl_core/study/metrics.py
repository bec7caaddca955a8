"""Errors of a posterior against a true graph. The learner never calls these.

Each pair of variables costs 1 − P(its true relation: →, ← or none), after Tong and Koller (2001).
Only visible variables count, so an edge that a hidden common cause fakes is false.
"""

from collections.abc import Collection

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core.networks.hidden import visible_graph
from csilcsl_core.posterior import Posterior


def l1_error(
    posterior: Posterior, truth: nx.DiGraph, among: Collection[str] | None = None
) -> float:
    """The cost of every pair in the local set, or only of the pairs `among` some of it."""
    counted = [among is None or name in among for name in posterior.nodes]
    return float(_pair_errors(posterior, visible_graph(truth))[np.ix_(counted, counted)].sum() / 2)


def target_error(posterior: Posterior, truth: nx.DiGraph, target: str) -> float:
    """The cost of the target's pairs in the whole network: a neighbour left out costs 1."""
    truth = visible_graph(truth)
    left_out = set(nx.all_neighbors(truth, target)) - set(posterior.nodes)
    return float(_pair_errors(posterior, truth)[posterior.nodes.index(target)].sum()) + len(
        left_out
    )


def _pair_errors(posterior: Posterior, truth: nx.DiGraph) -> NDArray[np.float64]:
    nodes, edges = posterior.nodes, posterior.matrix
    is_edge = np.array([[truth.has_edge(cause, effect) for effect in nodes] for cause in nodes])
    errors = np.select([is_edge, is_edge.T], [1 - edges, 1 - edges.T], default=edges + edges.T)
    return errors.clip(0, 1)
