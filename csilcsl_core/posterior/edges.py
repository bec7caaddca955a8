"""From rows to the exact posterior of every edge."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from csilcsl_core.data.dataset import Dataset, check_conditions
from csilcsl_core.errors import InputError
from csilcsl_core.scores import Score, find_score
from csilcsl_core.scores.keys import key_of
from csilcsl_core.scores.regression import Auto, needs_the_model

from .exact import check_size, family_probabilities
from .knowledge import Knowledge
from .result import NEGLIGIBLE, Posterior, posterior_of


def edge_posterior(
    data: Dataset,
    nodes: Iterable[str] | None = None,
    prior: str = "order",
    ess: float | None = None,
    max_parents: int = 4,
    *,
    score: str | Score | None = None,
    required: Iterable[Sequence[str]] = (),
    forbidden: Iterable[Sequence[str]] = (),
    tiers: Iterable[Iterable[str]] = (),
    randomised: Iterable[str] = (),
) -> Posterior:
    """The probability of every edge among `nodes` (by default all variables), over all DAGs.

    A discrete score leaves out the rows that lack any of `nodes`; `.rows` says how many were used.
    The sum allows for neither hidden causes nor feedback. A `Study` does.

    Parameters
    ----------
    data : Dataset
        Observed and forced rows.
    nodes : iterable of str, optional
        The variables to sum over: at most 24, or 20 under the uniform prior.
    prior : {"order", "uniform"}
        Under "uniform" all DAGs start equal. Under "order" a DAG weighs the number of orders that
        it fits, times 1 / C(n − 1, k) for each parent set of size k.
    ess : float, optional
        The equivalent sample size of the BDeu score, by default 1. Giving it chooses that score.
    max_parents : int
        The most parents that a variable may have.
    score : str or Score, optional
        How families are scored, as in `Settings`. By default "auto", or "bdeu" if `ess` is given.
    required, forbidden : iterable of (cause, effect), or text
        Only the DAGs that hold all required edges among `nodes`, and no forbidden one, count.
    tiers : iterable of groups of names, or text
        Earliest first. No edge leads from a later tier to an earlier one.
    randomised : iterable of str, or text
        Inputs that were set by lot, and so have no causes.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> data = cl.load_network("collider").sample(2000)
    >>> cl.edge_posterior(data).probability("rain", "wet") > 0.9
    True
    """
    if not isinstance(data, Dataset):
        raise InputError(
            f"data must be a Dataset, not {type(data).__name__}. "
            "Make one with Dataset.from_frame or read_data."
        )
    check_conditions(data)
    columns = _columns(data, nodes)
    n = len(columns)
    check_size(n, prior)
    knowledge = Knowledge.of(required, forbidden, tiers, randomised)
    knowledge.check_names(data.variables)
    knowledge.refuse_cycle("This sum is over graphs without loops: a Study allows them.")
    if score is None:
        score = "auto" if ess is None else "bdeu"
    score = find_score(score, 1.0 if ess is None else ess)
    if isinstance(score, Auto) and needs_the_model(data):
        # Curves are taken out along a likely graph, which a first sum gives.
        curved = replace(score, by_lot=knowledge.randomised, curved=True)
        edges = _summed(data, columns, prior, max_parents, curved, knowledge).matrix
        ranks = np.linalg.matrix_power(np.eye(n) + edges, n).sum(axis=0).argsort().argsort()
        along = np.argwhere((edges + edges.T > 0.5) & (ranks[:, None] < ranks))
        score = replace(curved, curved=False, along=tuple((i, j) for i, j in along.tolist()))
    return _summed(data, columns, prior, max_parents, score, knowledge)


def _summed(
    data: Dataset,
    columns: list[int],
    prior: str,
    max_parents: int,
    score: Score,
    knowledge: Knowledge,
) -> Posterior:
    n, names = len(columns), [data.variables[column] for column in columns]
    families = score.families(data, columns, max_parents)
    if knowledge != Knowledge():
        needed, allowed = (masks[families.children] for masks in knowledge.masks(names))
        obeys = (families.masks & needed == needed) & (families.masks & ~allowed == 0)
        families = families._replace(log_weights=np.where(obeys, families.log_weights, -np.inf))
    if prior == "order":
        penalty = np.log([math.comb(n - 1, size) for size in range(n)])
        weights = families.log_weights - penalty[np.bitwise_count(families.masks)]
        families = families._replace(log_weights=weights)
    probabilities = family_probabilities(families, prior)
    kept = np.flatnonzero(probabilities >= NEGLIGIBLE)
    keys = key_of(families.children[kept], families.masks[kept])
    rows = int(score.rows_for_sum(data, columns).sum())
    return posterior_of(names, [*range(n)], keys, probabilities[kept], rows)


def _columns(data: Dataset, nodes: Iterable[str] | None) -> list[int]:
    if nodes is None:
        return list(range(len(data.variables)))
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"nodes must be a list of names, such as [{nodes!r}].")
    columns = [data.index(name) for name in nodes]
    if len(set(columns)) < len(columns):
        twice = next(column for column in columns if columns.count(column) > 1)
        raise InputError(f"nodes names {data.variables[twice]!r} twice. Give each name once.")
    # A set of strings has another order in each process.
    return sorted(columns) if isinstance(nodes, set | frozenset) else columns
