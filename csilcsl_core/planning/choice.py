"""Choosing the experiments that together teach most, for a budget.

They are taken one by one, each for what it adds to those already taken. The imagined batches of
those are kept, so a second experiment that would settle the same edge adds nothing, and a repeat
adds what more rows add. Taking the best for its price can use up the money that one dear and
decisive experiment needs, so bolder plans are tried as well (Leskovec and others 2007).
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from csilcsl_core.data.experiment import Experiment
from csilcsl_core.limits import MAX_PLANNED
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import Forcings

from .evidence import ROWS_TO_RANK, Evidence
from .probing import Probing
from .worlds import WORLDS

LEAST_NATS = 0.001
"""An experiment that adds less is not bought, whatever money is left."""
_FINALISTS = 4  # At each choice, so many are tried in all worlds, and on all their rows.
# Forcing the target tests all its effects at once, also those that the search has not come upon.
# One experiment at a time gets to it in a later round; a plan has no later round to count on.
_TARGET_TESTS = 4
_FEWEST_ROWS = 200
_ROUNDING = 1 + 1e-9  # three experiments at 0.1 fit a budget of 0.3


class Pick(NamedTuple):
    """One experiment of a plan, with what it adds to those before it."""

    number: int
    gains: Floats  # for each watched variable
    probing: float

    @property
    def nats(self) -> float:
        return float(self.gains.sum()) + self.probing


class Chooser:
    """Weighs sets of `experiments`, which state their rows, and knows them by their numbers.

    Every plan begins with the one numbered `first`, if any, whatever it teaches.
    """

    def __init__(
        self, evidence: Evidence, experiments: Sequence[Experiment], first: int | None = None
    ) -> None:
        self.experiments, self.costs = experiments, np.array([each.cost for each in experiments])
        self.probing = Probing(evidence, experiments, _TARGET_TESTS)
        self._forcings = forcings = evidence._forcings(experiments)
        # Imagined rows take time, so large experiments get fewer worlds, and a smaller first look.
        self.worlds = evidence._worlds(WORLDS * (2 if forcings.rows.mean() <= ROWS_TO_RANK else 1))
        self.watched = evidence.edges.index[self.worlds.watched].tolist()
        self._seed = int(evidence.rng.integers(2**63))
        fewer = forcings.rows.clip(max=max(WORLDS * ROWS_TO_RANK // len(experiments), _FEWEST_ROWS))
        self._first_look = self.worlds.answers(
            forcings._replace(rows=fewer), self.generator(0), WORLDS
        )
        self.gains_alone = self.worlds.gains(self._first_look, self.worlds.silence())
        self._batch = cache(self._imagined)
        pick = None if first is None else self._next([], np.array([first]), 1, -np.inf)
        self.first = [pick] if pick else []

    def generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *purpose])

    def best(self, budget: float) -> list[Pick]:
        """The plan, with the experiments that give most for their price first."""
        thrifty = self.extended(self.first, budget)
        if len(set(self.costs[self.costs <= budget * _ROUNDING])) < 2:
            return thrifty
        bolder = [self.extended(self.first, budget, thrift) for thrift in (0.5, 0)]
        best = max(thrifty, *bolder, key=lambda picks: sum(pick.nats for pick in picks))
        return best if best is thrifty else self._in_order(best)

    def extended(
        self, picks: Sequence[Pick], budget: float, thrift: float = 1, most: int = MAX_PLANNED
    ) -> list[Pick]:
        """`picks` and more, each the best for its cost to the power of `thrift`."""
        picks = list(picks)
        while len(picks) < most:
            spent = self.costs[[pick.number for pick in picks]].sum()
            affordable = np.flatnonzero(spent + self.costs <= budget * _ROUNDING)
            pick = self._next(picks, affordable, thrift, LEAST_NATS) if len(affordable) else None
            if pick is None:
                break
            picks.append(pick)
        return picks

    def answer(self, numbers: Sequence[int]) -> Floats:
        """What running all of these would say, as [world, hypothesis].

        These batches played no part in choosing them, so a lucky trial flatters no forecast.
        """
        batches = (self._batch(v, numbers[:place].count(v)) for place, v in enumerate(numbers))
        return sum(batches, self.worlds.silence())

    def part(self, number: int, share: float) -> Floats:
        """The same for a share of one experiment's rows."""
        return self._batch(number, 0, share)

    def _imagined(self, number: int, repeat: int | None, share: float = 1) -> Floats:
        """A trial is no `repeat`. All trials share their random numbers."""
        levels, rows = (each[[number]] for each in self._forcings)
        rng = self.generator(1) if repeat is None else self.generator(2, number, repeat)
        forcings = Forcings(levels, np.maximum(rows * share, np.minimum(rows, 2)).astype(np.int64))
        return self.worlds.answers(forcings, rng)[:, 0]

    def _next(
        self, picks: Sequence[Pick], among: np.ndarray, thrift: float, least: float
    ) -> Pick | None:
        numbers = [pick.number for pick in picks]
        known, probing = self.answer(numbers), self.probing.worth(numbers)
        prices = self.costs**thrift

        def leading(gains: Floats, count: int) -> np.ndarray:
            nats = gains.sum(axis=1) + probing[among]
            return among[np.lexsort((-nats / prices[among], nats < least))[:count]]

        # Seldom does an experiment teach more beside others than alone, or more than is in doubt.
        doubt = self.worlds.doubt(known)
        among = leading(np.minimum(self.gains_alone[among], doubt), _FINALISTS**2)
        gains = np.zeros((len(among), len(doubt)))
        if doubt.sum() > LEAST_NATS:
            among = leading(self.worlds.gains(self._first_look[:, among], known), _FINALISTS)
            trials = [self._batch(number, None) for number in among.tolist()]
            gains = self.worlds.gains(np.stack(trials, axis=1), known)
        finalists = map(Pick, among.tolist(), gains, probing[among].tolist())
        worthy = (pick for pick in finalists if pick.nats >= least)
        return max(worthy, key=lambda pick: pick.nats / prices[pick.number], default=None)

    def _in_order(self, picks: Sequence[Pick]) -> list[Pick]:
        waiting, ordered = [pick.number for pick in picks[len(self.first) :]], [*self.first]
        while waiting and (pick := self._next(ordered, np.unique(waiting), 1, 0)):
            waiting.remove(pick.number)
            ordered.append(pick)
        return ordered
