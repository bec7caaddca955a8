"""How an edge shows in the rows, by tests that owe nothing to the score that found it.

It may show within conditions, where drift between batches cannot fake it. Or an experiment on the
cause may move the effect by far more than batches drift. Or it shows only between conditions, or
not at all.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.model import drift
from csilcsl_core.posterior import Posterior

from .dependence import LEVEL, PlainTests
from .following import response_under
from .pairs import Pair
from .responses import response_details

ROBUST, FRAGILE, UNTRUSTWORTHY = "robust", "fragile", "untrustworthy"
# An edge that fails within conditions, yet keeps this share of its evidence, is faint, not drift.
FAINT_SHARE = 0.5
# With less of its variance than this within conditions, a cause cannot be expected to show there.
STEADY_SHARE = 0.1


class Shown(NamedTuple):
    at_best: str  # the verdict that it allows
    phrase: str
    plain_p: float
    within_p: float = math.nan


class Showing:
    """The chance that any of so many `edges` passes by luck is `LEVEL`."""

    def __init__(self, data: Dataset, posterior: Posterior, edges: int) -> None:
        self.data, self.posterior, self.alpha = data, posterior, LEVEL / edges
        self.test = PlainTests(data).test
        # What shows within blocks is no drift.
        self._if_between = UNTRUSTWORTHY if data.block_of_row is None else FRAGILE

    def of(self, pair: Pair) -> Shown:
        cause, effect = pair.cause, pair.effect
        sets = self.posterior.parent_sets(effect)
        parents = next((names for names in sets if (cause in names) == pair.is_edge), ())
        others = [name for name in parents if name != cause]
        p_value, excess = self.test(cause, effect, others)
        free = ~self.data.forced_mask([self.data.index(effect)])[0]
        several = np.count_nonzero(np.bincount(self.data.condition_of_row[free])) > 1
        where = "within conditions" if several else "in a plain test"
        shown = Shown(FRAGILE, f"is too faint to show {where}", p_value)
        if p_value <= self.alpha:
            # Holding a common effect fixed links its causes. Such a variable goes with the cause.
            related = [name for name in others if self.test(cause, name).p_value <= LEVEL]
            unrelated = [name for name in others if name not in related]
            plain_p = max(p_value, self.test(cause, effect, unrelated).p_value)
            shown = Shown(ROBUST, f"shows {where}", plain_p)
            if plain_p > self.alpha:
                held = f"shows only with {' and '.join(related)} held fixed, which can fake a link"
                shown = Shown(FRAGILE, held, plain_p)
        elif several and pair.is_edge and (moved := self._by_experiment(pair)):
            shown = moved
        elif several:
            pooled = self.test(cause, effect, others, pooled=True)
            if pooled.p_value <= drift.LEVEL and excess < FAINT_SHARE * pooled.excess:
                like = "a treatment that hits both" if self._if_between == FRAGILE else "mere drift"
                phrase = f"shows only between conditions (as {like} would)"
                shown = Shown(self._if_between, phrase, p_value)
        return shown._replace(within_p=p_value) if several else shown

    def _by_experiment(self, pair: Pair) -> Shown | None:
        p_value, is_large, cause, effect = min(map(self._response, pair.ways()))
        moves = f"moves {effect} by more than batches drift"
        # A guide is drawn by lot, and may act while the transcript's own variation does nothing.
        if self._share_within(cause) < STEADY_SHARE or self.data.is_screen:
            if p_value <= LEVEL:
                return Shown(ROBUST, f"shows when {cause} is changed (which {moves})", p_value)
            phrase = f"shows only between conditions (changing {cause} barely {moves})"
            return Shown(FRAGILE, phrase, p_value) if p_value <= drift.LEVEL else None
        if p_value <= LEVEL and is_large:
            phrase = f"shows only when {cause} is forced (which {moves}, perhaps by a side effect)"
            return Shown(FRAGILE, phrase, p_value)
        phrase = "shows only between conditions (as a side effect or one odd batch would)"
        return Shown(self._if_between, phrase, p_value) if p_value <= LEVEL else None

    def _response(self, way: Pair) -> tuple[float, bool, str, str]:
        own = self.responses[self.responses.variable == way.cause]
        is_set = own.is_forced
        if self._share_within(way.cause) < 1e-9:
            # A setting, such as a genotype, that nobody declared as forced.
            is_set = is_set | ((own["size"].abs() > 1) & (own.forced == ""))
        return (
            *response_under(self.responses, way.effect, own.number[is_set]),
            way.cause,
            way.effect,
        )

    @cached_property
    def responses(self) -> pd.DataFrame:
        return response_details(self.data, (*self.posterior.nodes, *self.posterior.outside))

    def _share_within(self, name: str) -> float:
        values = pd.Series(self.data.values([self.data.index(name)])[0])
        within = values - values.groupby(self.data.condition_of_row).transform("mean")
        return within.var() / values.var() if values.var() > 0 else 1.0
