"""What a strategy may look at. The true graph is not among it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.posterior import Posterior
from csilcsl_core.scores.forcings import Forcings
from csilcsl_core.search.search import Search

from .gain import expected_gains


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """A study's state of knowledge, as its strategy sees it. The built-in ones get no more.

    A study makes one each round, and hands it to the strategy.

    Attributes
    ----------
    target : str
        The variable under study.
    posterior : Posterior
        The exact posterior over the local set.
    data : Dataset
        All rows so far.
    batch_rows : int
        The size of the next experiment.
    rng : numpy.random.Generator
        This round's random numbers, seeded by the study.
    costs : mapping
        Each variable that can be forced, with its cost. Scores are divided by it afterwards.
    edges : pandas.DataFrame
        P(row → column) over all the variables that were searched, the target first. It is exact
        within the local set, and estimated beyond it.
    rows_forced : mapping
        For each variable, the number of rows in which it has been forced.
    remarks : dict
        A strategy may put words here under a variable's name. They end the reason, should that
        variable win.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> def most_telling(evidence):
    ...     return dict(evidence.gains(evidence.posterior.nodes).sum(axis=1))
    >>> settings = cl.Settings(strategy=most_telling, score="bdeu")
    >>> cl.Study(cl.load_network("chain"), "wet", settings).recommend().do
    'wet'
    """

    target: str
    posterior: Posterior
    data: Dataset
    batch_rows: int
    rng: np.random.Generator
    costs: Mapping[str, float]
    remarks: dict[str, str] = field(default_factory=dict, repr=False)
    _search: Callable[[], Search] = field(repr=False)

    @cached_property
    def edges(self) -> pd.DataFrame:
        search = self._search()
        local = [*map(search.names.index, self.posterior.nodes)]
        edges = search.edges.copy()
        edges[np.ix_(local, local)] = self.posterior.matrix
        return pd.DataFrame(edges, index=search.names, columns=search.names)

    @cached_property
    def rows_forced(self) -> Mapping[str, int]:
        data, rows = self.data, dict.fromkeys(self.data.variables, 0)
        counts = np.bincount(data.condition_of_row, minlength=len(data.conditions))
        for condition, count in zip(data.conditions, counts.tolist(), strict=True):
            for name in condition.forced:
                rows[name] += count
        return rows

    def gains(self, experiments: Iterable[str | Experiment]) -> pd.DataFrame:
        """What each experiment is expected to teach about each of the target's pairs, in nats.

        Parameters
        ----------
        experiments : iterable of str or Experiment
            A variable's name stands for forcing it over its range, on `batch_rows` rows.

        Returns
        -------
        pandas.DataFrame
            A row for each experiment, and a column for the other end of each pair.
        """
        search = self._search()
        tried = [Experiment(e, do=e) if isinstance(e, str) else e for e in experiments]
        forcings = Forcings.of(tried, self.data, search.names, self.batch_rows)
        gains = expected_gains(search, forcings, self.rng) if tried else None
        return pd.DataFrame(gains, [each.name for each in tried], search.names, float)
