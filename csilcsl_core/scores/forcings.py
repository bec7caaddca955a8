"""Experiments as arrays, for the scores that imagine their rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.data.experiment import Experiment
from csilcsl_core.errors import unknown_name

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
            for name, level in experiment.do.items():
                states = data.states[data.variables[data.index(name)]]
                if level is not None and level not in states:
                    raise unknown_name("level", level, states, f"of {name!r}")
                if name in place:
                    levels[number, place[name]] = SPREAD if level is None else states.index(level)
        return cls(levels, np.array([each.rows or rows for each in experiments], np.int64))
