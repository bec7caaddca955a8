"""Errors of a posterior against a true graph. The learner never calls these.

Each pair of variables costs 1 − P(its true relation: →, ←, ⇄ or none), after Tong and Koller
(2001). Only visible variables count, so an edge that a hidden common cause fakes is false. Whether
the hidden cause itself is found has an error of its own.
"""

from collections.abc import Collection

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from csilcsl_core.networks.hidden import confounded_pairs, visible_graph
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


def confounding_error(posterior: Posterior, truth: nx.DiGraph, target: str) -> float | None:
    """Over the target's pairs, 1 − P(the truth about a shared hidden cause), if that was asked."""
    if posterior.sharing is None:
        return None
    partners = {name for pair in confounded_pairs(truth) if target in pair for name in pair}
    known = (*posterior.nodes, *posterior.outside)
    return sum(
        abs((name in partners) - (posterior.confounding(target, name) if name in known else 0.0))
        for name in sorted({*known, *partners} - {target})
    )


def _pair_errors(posterior: Posterior, truth: nx.DiGraph) -> NDArray[np.float64]:
    nodes, loop = posterior.nodes, posterior.feedback_matrix
    only = posterior.matrix - loop
    is_edge = np.array([[truth.has_edge(cause, effect) for effect in nodes] for cause in nodes])
    cases = [is_edge & is_edge.T, is_edge, is_edge.T]
    errors = np.select(cases, [1 - loop, 1 - only, 1 - only.T], default=only + only.T + loop)
    return errors.clip(0, 1)
