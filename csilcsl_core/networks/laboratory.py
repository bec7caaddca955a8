"""What a study asks of whatever runs its experiments."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import networkx as nx
import numpy as np

from csilcsl_core.data.dataset import Dataset


@runtime_checkable
class Laboratory(Protocol):
    """Whatever answers an experiment with rows. A `Network` is one."""

    @property
    def graph(self) -> nx.DiGraph | None:
        """The truth that rounds are graded against, if it is known. The learner never sees it."""
        ...

    def sample(
        self, rows: int, do: Mapping[str, str | None] | None, seed: np.random.Generator
    ) -> Dataset:
        """One batch of `rows` rows, with each variable of `do` forced to its level."""
        ...
