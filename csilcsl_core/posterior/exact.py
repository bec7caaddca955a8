"""The exact posterior of weighted families, whatever score gave the weights."""

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.limits import MAX_LOCAL_SET
from csilcsl_core.scores import Families

from .dags import dag_shares
from .orders import order_shares
from .subsets import Candidates

PRIORS = ("order", "uniform")
# Time and rounding error both triple with each variable under the uniform prior.
MAX_NODES = {"order": MAX_LOCAL_SET, "uniform": 20}


def family_probabilities(families: Families, prior: str = "order") -> NDArray[np.float64]:
    """The posterior probability of each candidate; each child's sum to 1.

    A graph takes one candidate for each child, has no cycle, and weighs the product of their
    weights. It counts once for each order that it fits (`"order"`), or just once (`"uniform"`).

    >>> either_way = Families(np.array([0, 2, 4]), np.array([0, 2, 0, 1]), np.zeros(4))
    >>> family_probabilities(either_way, "order").tolist()
    [0.75, 0.25, 0.75, 0.25]
    """
    check_size(len(families.offsets) - 1, prior)
    if not (families.log_weights < np.inf).all():
        raise InputError("A score must be a number or -inf, not NaN or +inf.")
    starts, shares = families.offsets[:-1], None
    if np.diff(families.offsets).all() and (
        np.maximum.reduceat(families.log_weights, starts).min() > -np.inf
    ):
        shares = (order_shares if prior == "order" else dag_shares)(Candidates.of(families))
    if shares is None:
        raise InputError(
            "No graph without a cycle fits the allowed parent sets. "
            "Require fewer edges, forbid fewer, or allow more parents."
        )
    np.maximum(shares, 0.0, out=shares)  # cancellation can leave a zero just below it
    return shares / np.repeat(np.add.reduceat(shares, starts), np.diff(families.offsets))


def check_size(n: int, prior: str) -> None:
    """Refuse an unknown prior, or more variables than it can sum over."""
    if not isinstance(prior, str) or prior not in PRIORS:
        raise unknown_name("prior", prior, PRIORS)
    if n < 1:
        raise InputError("A posterior needs at least one variable.")
    if n > MAX_NODES[prior]:
        need = (32 if prior == "order" else 16 * n + 80) << n
        memory = f"about {need / 1e9:,.1f} GB" if need < 1e15 else "over a million GB"
        other = ", or the order prior" if n <= MAX_NODES["order"] else ""
        raise InputError(
            f"An exact posterior over {n:,} variables would need {memory} of memory, and the "
            f"{prior} prior allows at most {MAX_NODES[prior]}. Choose fewer variables{other}."
        )
