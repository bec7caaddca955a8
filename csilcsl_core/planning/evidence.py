"""What a strategy may look at. The true graph is not among it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.posterior import Posterior
from csilcsl_core.search.search import Search


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """A study's state of knowledge, as its strategy sees it."""

    target: str
    posterior: Posterior
    data: Dataset
    batch_rows: int
    rng: np.random.Generator
    costs: Mapping[str, float]
    """Each variable that can be forced, with its cost. Scores are divided by it afterwards."""
    _search: Callable[[], Search] = field(repr=False)
    _details: dict[str, str] = field(default_factory=dict, repr=False)
    """What a strategy has to add to its reason, should this variable win."""

    @cached_property
    def _edges(self) -> NDArray[np.float64]:
        """P(row → column) over the search's variables: exact within the local set."""
        search = self._search()
        local = [*map(search.names.index, self.posterior.nodes)]
        edges = search.edges.copy()
        edges[np.ix_(local, local)] = self.posterior.matrix
        return edges

    def _batches(self, name: str) -> float:
        """How many batches' worth of rows have forced this variable."""
        return self._forced_rows[name] / self.batch_rows

    @cached_property
    def _forced_rows(self) -> Counter[str]:
        data, rows = self.data, Counter[str]()
        counts = np.bincount(data.condition_of_row, minlength=len(data.conditions))
        for condition, count in zip(data.conditions, counts.tolist(), strict=True):
            rows.update(dict.fromkeys(condition.forced, count))
        return rows
