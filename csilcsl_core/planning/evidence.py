"""What a strategy may look at. The true graph is not among it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import intended_state
from csilcsl_core.posterior import Posterior
from csilcsl_core.posterior.result import surprise
from csilcsl_core.scores.forcings import Forcings
from csilcsl_core.search.joint import Joint
from csilcsl_core.search.search import Search

from .families import FamilyWorlds
from .sizes import effective_rows
from .systems import SystemWorlds
from .worlds import WORLDS, Worlds

ROWS_TO_RANK = 1000  # more take time, and seldom change the order of batches of one size


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """A study's state of knowledge, as its strategy sees it. The built-in ones get no more.

    A study makes one each round, and hands it to the strategy.

    Attributes
    ----------
    target : str
        The variable under study.
    posterior : Posterior
        The posterior over the local set.
    data : Dataset
        All rows so far.
    batch_rows : int
        The size of the next experiment.
    rng : numpy.random.Generator
        This round's random numbers, seeded by the study.
    costs : mapping
        Each variable that can be forced, with its cost. Scores are divided by it afterwards.
        With a menu, it is that of the cheapest experiment that forces the variable.
    experiments : tuple of Experiment, or None
        The menu, if the study has one. A strategy may then score these in place of variables.
    unexplored : mapping
        Under the adaptive method, each forceable variable that has never varied, with the prior's
        doubt about whether it acts on the target, in nats.
    edges : pandas.DataFrame
        P(row → column) over all the variables that were searched, the target first. It is the
        posterior's within the local set, and a rougher estimate beyond it.
    rows_forced : mapping
        For each variable, the number of rows in which it has been forced.
    remarks : dict
        A strategy may put words here under the name of a variable or an experiment. They end the
        reason, should that one win.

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
    experiments: tuple[Experiment, ...] | None = None
    remarks: dict[str, str] = field(default_factory=dict, repr=False)
    _search: Callable[[], Search | Joint] = field(repr=False)
    _explores: bool = field(default=False, repr=False)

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

    @cached_property
    def unexplored(self) -> Mapping[str, float]:
        if not self._explores or self.data.is_screen:  # A silent gene is no unexplored dial.
            return {}
        data, causes = self.data, self.posterior.matrix[:, 0].sum()
        # A target with more known causes is likelier to have another.
        p = np.array(min((1 + causes) / len(data.variables), 0.5))
        offered: list[tuple[str, str | None]] = [(name, None) for name in self.costs]
        if self.experiments is not None:
            offered = [pair for each in self.experiments for pair in each.levels.items()]
        still = {name for name in self.costs if name != self.target and _never_varied(data, name)}
        names = [v for v, level in offered if v in still and self._share_changed(v, level)]
        return dict.fromkeys(names, float(surprise(p) + surprise(1 - p)))

    def experiment_on(self, name: str) -> Experiment:
        """Forcing one variable over its range, at its cost: an experiment where there is no menu.

        Parameters
        ----------
        name : str
            A variable that can be forced.
        """
        return Experiment(name, name, self.batch_rows, self.costs[name])

    def gains(self, experiments: Iterable[str | Experiment]) -> pd.DataFrame:
        """What each experiment is expected to teach about each of the target's pairs, in nats.

        Parameters
        ----------
        experiments : iterable of str or Experiment
            A variable's name stands for forcing it over its range, on `batch_rows` rows, or on
            1,000 if that is fewer.

        Returns
        -------
        pandas.DataFrame
            A row for each experiment, and a column for the other end of each pair.
        """
        rows, names = min(self.batch_rows, ROWS_TO_RANK), self._search().names
        tried = [Experiment(e, e, rows) if isinstance(e, str) else e for e in experiments]
        gains = np.zeros((len(tried), len(names)))
        if tried:
            worlds = self._worlds(WORLDS)
            answers = worlds.answers(self._forcings(tried), self.rng)
            gains[:, worlds.watched] = worlds.gains(answers, worlds.silence())
        return pd.DataFrame(gains, [each.name for each in tried], names)

    @cached_property
    def _cases(self) -> pd.DataFrame:
        """For each member of the local set, the probability of each relation to the target."""
        post = self.posterior
        loop, both = post.feedback_matrix[0], post.confounded_edges
        cases = {"cause": post.matrix[:, 0] - loop, "effect": post.matrix[0] - loop, "loop": loop}
        cases["hidden"] = post.confounded_matrix[0] - both[0] - both[:, 0]
        return pd.DataFrame(cases | {"none": 1 - sum(cases.values())}, list(post.nodes))

    def _worlds(self, count: int) -> Worlds:
        if isinstance(search := self._search(), Joint):
            return SystemWorlds(search, count, self.rng)
        return FamilyWorlds(search, count, self.rng)

    def _forcings(self, experiments: Sequence[Experiment]) -> Forcings:
        forcings = Forcings.of(experiments, self.data, self._search().names, self.batch_rows)
        return forcings._replace(rows=self._effective_rows(experiments))

    def _effective_rows(self, experiments: Sequence[Experiment]) -> np.ndarray:
        return effective_rows(experiments, self.data, self.posterior.nodes, self.batch_rows)

    def _share_changed(self, name: str, level: str | None) -> float:
        """The share of the rows that this forcing would change. Lowering what is low does none."""
        if (state := intended_state(self.data, name, level)) is None:
            return 1.0
        codes = self.data.codes[self.data.index(name)]
        same = np.count_nonzero(codes == self.data.states[name].index(state))
        return 1 - int(same) / max(int(np.count_nonzero(codes >= 0)), 1)


def _never_varied(data: Dataset, name: str) -> bool:
    column = data.codes[data.index(name)]
    # Most variables show two states at once, which spares a pass over all rows.
    parts = (codes[codes >= 0] for codes in (column[:ROWS_TO_RANK], column))
    return all((seen == seen[:1]).all() for seen in parts)
