"""Exact posteriors over the DAGs on a few variables."""

from csilcsl_core.scores import Families

from .edges import edge_posterior
from .exact import MAX_NODES, PRIORS, family_probabilities
from .result import Posterior

__all__ = ["MAX_NODES", "PRIORS", "Families", "Posterior", "edge_posterior", "family_probabilities"]
