"""What the predictors for real values and for labels share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model.batches import Flags, Floats, Ints
from csilcsl_core.model.columns import is_numeric

from .questions import Question

DRAWS, ROUGH = 200, 30
MOST_STATES = 40  # Past this the rarest count as one, or a table would have more than anyone reads.


class Outcome(NamedTuple):
    """A variable's mean, or its states' shares, as [draw, figure]."""

    left_alone: Floats
    forced: Floats

    @property
    def shift(self) -> Floats:
        return self.forced - self.left_alone


class Predictor(ABC):
    """Each draw is one graph with all its mechanisms. It takes some of the observed rows, and works
    out what each would have been under the forcing (Pearl 2009, section 7.1).
    """

    inside: list[str]
    """The variables whose forcing it can follow."""
    arrows: Flags
    """As [draw, cause, effect]."""

    def __init__(self, data: Dataset, names: Sequence[str]) -> None:
        self.data, self.names = data, list(names)
        self._pooled: dict[str, tuple[tuple[str, ...], Ints]] = {}

    @abstractmethod
    def outcomes(
        self, question: Question, wanted: Sequence[str], by_state: bool = False, rough: bool = False
    ) -> list[Outcome]:
        """Means for numbers, unless `by_state`, and else shares. `rough` takes few draws."""

    def states(self, name: str) -> tuple[tuple[str, ...], Ints]:
        """The states that are told apart, and where among them each of the variable's goes."""
        if name not in self._pooled:
            states, codes = self.data.states[name], self.data.codes[self.data.index(name)]
            places = np.arange(len(states))
            if len(states) > MOST_STATES:
                counts = np.bincount(codes[codes >= 0], minlength=len(states))
                kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_STATES - 1])
                places[:], places[kept] = len(kept), np.arange(len(kept))
                states = (*(states[k] for k in kept), f"({len(states) - len(kept)} others)")
            self._pooled[name] = states, places
        return self._pooled[name]

    def reach(self) -> Floats:
        """The share of the draws in which a path leads from each variable to each."""
        return closure(self.arrows).mean(axis=0)

    def _as_asked(self, name: str, shares: Outcome, by_state: bool) -> Outcome:
        column = self.data.index(name)
        if by_state or not is_numeric(self.data, column):
            return shares
        places = self.states(name)[1]
        numbers = np.bincount(places, self.data._state_values(column)) / np.bincount(places)
        return Outcome(*(each @ numbers[:, None] for each in shares))


def closure(arrows: Flags) -> Flags:
    paths = arrows.astype(np.float32)
    for _ in range(int(np.log2(paths.shape[-1] + 1)) + 1):
        paths = np.minimum(paths + paths @ paths, 1)
    return paths > 0


def causes_first(arrows: Flags) -> Ints:
    """For each graph, an order in which all ancestors come first, but for those on a loop."""
    paths = closure(arrows) | np.eye(arrows.shape[-1], dtype=np.bool_)
    return np.argsort(paths.sum(axis=1), axis=1, kind="stable")


def observed_rows(data: Dataset, of_row: NDArray) -> Ints:
    """Among rows of these conditions, the controls, or without any, those that force least."""
    forces = np.array([len(each.do) + each.untargeted for each in data.conditions])[of_row]
    return np.flatnonzero(forces == forces.min())


def summary(draws: Floats) -> Floats:
    """The estimate, and the ends of its 95% interval. A few wild draws have no say in the first."""
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.array([draws.clip(low, high).mean(axis=0).clip(low, high), low, high])
