"""Loops and links among all the variables that were searched, of which `edges` holds only sums."""

import numpy as np

from csilcsl_core.scores.components import Floats

from .evidence import Evidence


def feedback(evidence: Evidence) -> Floats:
    """P(row ⇄ column). Beyond the local set, it is the least that the two directions imply."""
    edges = evidence.edges.to_numpy()
    loops = (edges + edges.T - 1).clip(0)
    local = evidence.edges.index.get_indexer(list(evidence.posterior.nodes))
    loops[np.ix_(local, local)] = evidence.posterior.feedback_matrix
    return loops


def links(evidence: Evidence) -> Floats:
    """P(an edge joins the pair, either way or both)."""
    edges = evidence.edges.to_numpy()
    return edges + edges.T - feedback(evidence)
