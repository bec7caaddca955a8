"""What a plan should leave of the doubt, and how many rows each open edge needs.

The worlds come from the search, whose doubt about a pair is near that of the exact sum but not
the same. So each pair's imagined doubt is scaled to start from the exact one.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from csilcsl_core.posterior.result import surprise
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.predictive import MOST_ROWS

from .choice import Chooser
from .evidence import Evidence
from .thresholds import FEW, PROBABLE, SURE

MOST_REPEATS = 12
# Where the search has far less doubt, its worlds cannot say what would remove the rest.
_MOST_SCALING = 2


class Forecaster:
    def __init__(self, chooser: Chooser, evidence: Evidence) -> None:
        self._chooser, self._worlds, self._cases = chooser, chooser.worlds, evidence._cases
        self._now = pd.Series(evidence.posterior.pair_entropies[0], self._cases.index)
        self._start = self._worlds.doubt(self._worlds.silence()[:1])
        exact = surprise(self._cases.reindex(chooser.watched).to_numpy()).sum(axis=1)
        self._scales = np.minimum(exact / self._start, _MOST_SCALING)

    def curve(self, numbers: Sequence[int], planned: int) -> pd.DataFrame:
        """The target's doubt after each of these experiments, of which `planned` are the plan."""
        changes = [self._changes(numbers[:end]) for end in range(len(numbers) + 1)]
        doubts = (self._now.sum() + np.sum(changes, axis=2)).clip(0)
        chosen = [self._chooser.experiments[number] for number in numbers]
        columns = (
            ["", *(each.name for each in chosen)],
            np.cumsum([0.0, *(each.cost for each in chosen)]),
            np.cumsum([0, *(each.rows or 0 for each in chosen)]),
            # More rows cannot raise the expected doubt, only the noise of its estimate.
            np.minimum.accumulate(doubts.mean(axis=1)),
            *np.quantile(doubts, [0.1, 0.9], axis=1),
            np.arange(len(numbers) + 1) <= planned,
        )
        return curve_table(zip(*columns, strict=True))

    def open_edges(self, numbers: Sequence[int]) -> pd.DataFrame:
        """A row for each of the target's pairs that is not settled, the most doubtful first."""
        changes, rows = self._changes(numbers).mean(axis=0), []
        chances = self._chances(self._chooser.answer(numbers)) * bool(numbers)
        doubts = self._now[self._cases.max(axis=1) <= SURE]
        for name, now in doubts.sort_values(ascending=False, kind="stable").items():
            outlook: tuple[object, ...] = (now, 0.0, None, None)
            if name in self._chooser.watched:
                w = self._chooser.watched.index(name)
                outlook = (np.clip(now + changes[w], 0, now), chances[w], *self._needed(w))
            rows.append((name, now, *outlook))
        return edge_table(rows)

    def _needed(self, watched: int) -> tuple[str, int] | tuple[None, None]:
        """The best experiment for one pair, and the rows of it that should settle it, if any do."""
        chooser = self._chooser
        gains, costs = chooser.gains_alone[:, watched], chooser.costs
        good = np.flatnonzero(gains >= 0.95 * gains.max())  # Of near equals, the cheapest.
        number = int(good[np.lexsort((-gains[good], costs[good]))[0]])
        experiment = chooser.experiments[number]
        rows = size = experiment.rows or 1

        def is_enough(rows: int) -> bool:
            repeats = [number] * (rows // size)
            answer = chooser.answer(repeats) if repeats else chooser.part(number, rows / size)
            return self._chances(answer)[watched] >= PROBABLE

        while not is_enough(rows):
            rows += size
            if rows > min(MOST_REPEATS * size, MOST_ROWS):
                return None, None
        while rows <= size and (half := -(-rows // 2)) >= FEW and is_enough(half):
            rows = half
        return experiment.name, rows

    def _chances(self, answer: Floats) -> Floats:
        """Of settling each pair."""
        return (self._worlds.cases(answer).max(axis=0) > SURE).mean(axis=0)

    def _changes(self, numbers: Sequence[int]) -> Floats:
        """How these experiments move the doubt about each pair, as [world, watched]."""
        doubts = surprise(self._worlds.cases(self._chooser.answer(numbers))).sum(axis=0)
        return (doubts - self._start) * self._scales


def curve_table(rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    heads = ["experiment", "spent", "rows", "doubt", "low", "high", "planned"]
    return pd.DataFrame([*rows], columns=heads)


def edge_table(rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    heads = ["variable", "doubt", "doubt_after", "chance", "experiment", "rows_needed"]
    return pd.DataFrame([*rows], columns=heads).astype({"rows_needed": "Int64"})
