"""What the search, the exact sums and the strategies ask of a score.

A family is a variable with one set of parents. A score says how well each family explains the
rows: its log marginal likelihood. That is all that a new score must give. The other methods of
`Score` and `Scorer` have defaults that work on the coded states, and a score overrides those that
it can do better or faster.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.priors import JEFFREYS
from csilcsl_core.progress import report

from .association import excess_information
from .components import Floats, mixed
from .counting import CodedRows, complete_rows, evenly_sampled
from .filling import filled_codes
from .forcings import Forcings
from .keys import PARENTS, Families, Keys, all_families, child_of, members, offsets_of
from .predictive import DirichletPredictive

_FAMILIES_AT_ONCE = 10_000


class Score:
    """How well a set of parents explains a variable. Subclass it, and give it to `Settings`.

    A subclass defines `log_likelihood`. CONTRIBUTING.md describes what else it may override.

    Attributes
    ----------
    most_rows : int
        Past this many rows the search, but not the exact sum, uses a sample of them.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> class FewParents(cl.Score):
    ...     def log_likelihood(self, data, child, parents):
    ...         return -10.0 * len(parents)
    >>> data = cl.load_network("chain").sample(50)
    >>> bool(cl.edge_posterior(data, score=FewParents()).matrix.max() < 0.001)
    True
    """

    most_rows = 50_000

    def log_likelihood(self, data: Dataset, child: str, parents: Sequence[str]) -> float:
        """ln P(the child's values | its parents' values), with any parameters integrated out.

        Parameters
        ----------
        data : Dataset
            The rows that count: they have all of the family, and the child was not forced.
        child : str
            The variable to be explained.
        parents : sequence of str
            Its supposed causes.
        """
        raise NotImplementedError(f"{type(self).__name__} must define log_likelihood.")

    def scorer(self, data: Dataset, columns: Keys) -> "Scorer":
        """This score, prepared for many families of these columns."""
        return Scorer(self, data, columns)

    def rows_for_search(self, data: Dataset) -> float:
        """How many rows the search may use."""
        return self.most_rows

    def rows_for_sum(self, data: Dataset, columns: Sequence[int]) -> NDArray[np.bool_]:
        """The rows that count in an exact sum over these columns."""
        return complete_rows(data, columns)

    def filled(
        self, data: Dataset, columns: Keys, graph: Keys | None, rng: np.random.Generator
    ) -> Dataset:
        """`data` with the gaps of `columns` drawn from `graph`, which has a family for each.

        The search asks for this where `rows_for_sum` would leave rows out, at first with no graph.
        """
        return filled_codes(data, columns, graph, rng)

    def wary(self) -> "Score":
        """A form of this score that needs more evidence for an edge, for rows with filled gaps."""
        return self

    def association(self, data: Dataset) -> Callable[[int], Floats]:
        """For screening: from a column to its squared correlation, roughly, with every column."""
        return excess_information(evenly_sampled(data, self.most_rows))

    def families(self, data: Dataset, columns: Sequence[int], max_parents: int) -> Families:
        """Each of `columns` with each set of up to `max_parents` others. Bit i is `columns[i]`."""
        keys = all_families(range(len(columns)), max_parents)
        rows = self.rows_for_sum(data, columns)
        scorer = self.scorer(data if rows.all() else data.take(rows), np.array(columns))
        scores = np.empty(len(keys))
        for first in range(0, len(keys), scorer.at_once):
            part = slice(first, first + scorer.at_once)
            scores[part] = mixed(scorer.log_likelihoods(keys[part]), scorer.shares)
            report("Scoring parent sets", min(part.stop / len(keys), 1))
        return Families(offsets_of(keys, len(columns)), keys & PARENTS, scores)


class Predictive(Protocol):
    """The law of rows yet to be seen, under each of some families."""

    def log_probabilities(
        self, graph: Keys, judged: Keys, forcings: Forcings, rng: np.random.Generator
    ) -> Floats:
        """Imagine a batch for each experiment, and give ln P(batch | family) for `judged`.

        `graph` makes the batches: it lists a family for each variable, parents first. The result
        is [experiment, family], up to a constant for each experiment and child.
        """
        ...


class Scorer:
    """A score at work on some columns. Families come as keys, whose bits are places in these."""

    shares: Floats = np.ones(1)
    """The prior weights of the models that the score averages over: its components."""
    at_once = _FAMILIES_AT_ONCE
    """How many families of an exact sum are asked for in one call."""

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        self.score, self.data, self.columns = score, data, columns

    def log_likelihoods(self, keys: Keys) -> Floats:
        """As [family, component]. The rows are those that `rows_for_sum` counts, or were filled."""
        rows = CodedRows.of(self.data, self.columns)
        names = [self.data.variables[column] for column in self.columns]
        found = np.empty((len(keys), 1))
        for f, (child, parents) in enumerate(
            zip(child_of(keys), members(keys & PARENTS), strict=True)
        ):
            found[f] = self.score.log_likelihood(
                self.data.take(rows.counted[child]),
                names[child],
                [names[v] for v in parents if v >= 0],
            )
        return found

    def within(self, conditions: NDArray[np.bool_]) -> "Scorer":
        """The same on the rows of some conditions, on a scale where the parts add up to the whole.

        Hidden causes are told from true ones by comparing the parts.
        """
        rows = conditions[self.data.condition_of_row]
        return self.score.scorer(self.data.take(rows), self.columns)

    def predictive(self, keys: Keys, components: Keys) -> Predictive:
        """What these families expect of new rows, each under the component that fits it best."""
        rows = CodedRows.of(self.data, self.columns)
        return DirichletPredictive(rows, keys, lambda f, configurations: JEFFREYS)
