"""Experiments as arrays, for the scores that imagine their rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import intended_state

FREE, SPREAD = -2, -1
"""In place of a level: not forced, and forced all over its range."""


class Forcings(NamedTuple):
    levels: NDArray[np.int64]  # [experiment, variable]: the number of a state, FREE or SPREAD
    rows: NDArray[np.int64]

    @classmethod
    def of(
        cls, experiments: Sequence[Experiment], data: Dataset, names: Sequence[str], rows: int
    ) -> "Forcings":
        """For the variables `names`. An experiment that states no size has `rows`."""
        place = {name: v for v, name in enumerate(names)}
        levels = np.full((len(experiments), len(names)), FREE)
        for number, experiment in enumerate(experiments):
            for name, level in experiment.levels.items():
                state = intended_state(data, name, level)
                if name in place:
                    code = SPREAD if state is None else data.states[name].index(state)
                    levels[number, place[name]] = code
        return cls(levels, np.array([each.rows or rows for each in experiments], np.int64))
