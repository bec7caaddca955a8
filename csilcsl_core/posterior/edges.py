"""From rows to the exact posterior of every edge."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.errors import InputError, unknown_name
from csilcsl_core.scores import bdeu_families, complete_rows
from csilcsl_core.scores.families import members
from csilcsl_core.scores.scorer import mixture_families

from .exact import check_size, family_probabilities
from .knowledge import Knowledge
from .result import NEGLIGIBLE, Posterior


def edge_posterior(
    data: Dataset,
    nodes: Iterable[str] | None = None,
    prior: str = "order",
    ess: float = 1.0,
    max_parents: int = 4,
    *,
    score: str = "bdeu",
    required: Iterable[Sequence[str]] = (),
    forbidden: Iterable[Sequence[str]] = (),
    tiers: Iterable[Iterable[str]] = (),
) -> Posterior:
    """The probability of every edge among `nodes` (by default all variables), over all DAGs.

    Families are scored by BDeu with equivalent sample size `ess`, and have at most `max_parents`
    parents. Under `prior="uniform"` all DAGs start equal. Under `"order"` a DAG weighs the number
    of orders that it fits, times 1 / C(n − 1, k) for each parent set of size k.

    `score="mixture"` averages over several priors for each table, in place of BDeu. The sum takes
    only the DAGs that hold the `required` edges among `nodes`, none that is `forbidden`, and none
    that leads from a later one of `tiers` to an earlier one.

    Rows that lack a value of any of `nodes` are left out; `.rows` says how many were used.
    """
    if not isinstance(data, Dataset):
        raise InputError(
            f"data must be a Dataset, not {type(data).__name__}. "
            "Make one with Dataset.from_frame or read_data."
        )
    columns = _columns(data, nodes)
    n = len(columns)
    check_size(n, prior)
    names = [data.variables[column] for column in columns]
    knowledge = Knowledge.of(required, forbidden, tiers)
    knowledge.check_names(data.variables)
    if score == "bdeu":
        families = bdeu_families(data, columns, ess, max_parents)
    elif score == "mixture":
        families = mixture_families(data, columns, max_parents)
    else:
        raise unknown_name("score", score, ("bdeu", "mixture"))
    if knowledge != Knowledge():
        needed, allowed = (masks[families.children] for masks in knowledge.masks(names))
        obeys = (families.masks & needed == needed) & (families.masks & ~allowed == 0)
        families = replace(families, log_weights=np.where(obeys, families.log_weights, -np.inf))
    if prior == "order":
        penalty = np.log([math.comb(n - 1, size) for size in range(n)])
        weights = families.log_weights - penalty[np.bitwise_count(families.masks)]
        families = replace(families, log_weights=weights)
    probabilities = family_probabilities(families, prior)
    kept = np.flatnonzero(probabilities >= NEGLIGIBLE)
    return Posterior.from_families(
        names,
        np.searchsorted(kept, families.offsets),
        members(families.masks[kept]),
        probabilities[kept],
        int(complete_rows(data, columns).sum()),
    )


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
