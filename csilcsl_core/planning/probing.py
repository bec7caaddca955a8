"""What an experiment is worth beyond the doubt that the posterior admits.

The posterior may be wrong where it is sure, so testing the target's edges is worth a little. And
the rows say nothing of what is *untried*: a variable that has never varied, or one that has never
parted from its copies. The first experiment to move it is worth the prior's doubt.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from csilcsl_core.data.experiment import Experiment

from .evidence import Evidence
from .thresholds import POSSIBLE

TESTING_NATS = 0.06


def nearness(evidence: Evidence) -> dict[str, float]:
    """How directly each searched variable bears on the target: about 1 for a sure neighbour."""
    edges = evidence.edges.to_numpy()
    linked = np.minimum(edges[0] + edges[:, 0], 1)
    upstream = linked + 0.2 * edges @ linked + 0.05 * edges @ edges @ linked
    return dict(zip(evidence.edges.index, upstream.tolist(), strict=True))


def separating(evidence: Evidence) -> dict[str, float]:
    """What forcing a copy at or next to the target is worth: at even odds, the others follow it.

    Measured numbers agree in every row only if one was computed from the other, and never part.
    """
    data, posterior, worth = evidence.data, evidence.posterior, {}
    linked = np.minimum(posterior.matrix[0] + posterior.matrix[:, 0], 1)
    nearby = dict(zip(posterior.nodes, [1.0, *linked[1:]], strict=True))
    for group in data.copies if evidence._explores else ():
        near = max(nearby.get(name, 0) for name in group)
        for name in group if near > POSSIBLE else ():
            is_forced, is_real = evidence.rows_forced[name], data.real[data.index(name)]
            if name in evidence.costs and not is_forced and not is_real:
                worth[name] = float(near * np.log(2))
    return worth


class Probing:
    """The worth of each of some experiments as a probe, in nats. Repeats are worth ever less."""

    def __init__(
        self, evidence: Evidence, experiments: Sequence[Experiment], target_tests: float = 1
    ) -> None:
        """Forcing the target counts as `target_tests` tests."""
        self._evidence, self._experiments, target = evidence, experiments, evidence.target
        self._tests = {name: min(near / 2, 1) for name, near in nearness(evidence).items()}
        self._tests[target] = target_tests
        self._untried = separating(evidence) | dict(evidence.unexplored)
        rows = evidence._effective_rows(experiments)
        self._sizes = 2 * rows / (rows + evidence.batch_rows)
        self._moves = [
            {
                name: evidence._share_changed(name, level)
                for name, level in each.levels.items()
                # A target that is forced cannot answer to anything else.
                if name == target or target not in each.do
            }
            for each in experiments
        ]

    def worth(self, planned: Sequence[int] = ()) -> np.ndarray:
        """For each experiment, if those numbered in `planned` are run as well."""
        batch_rows, rows_forced = self._evidence.batch_rows, Counter(self._evidence.rows_forced)
        for each in (self._experiments[number] for number in planned):
            rows_forced.update(dict.fromkeys(each.do, each.rows or batch_rows))
        tried = self.first_moved(planned)

        def nats(name: str) -> float:
            untried = 0 if name in tried else self._untried.get(name, 0)
            fading = (1 + rows_forced[name] / batch_rows) ** 2
            return max(TESTING_NATS * self._tests.get(name, 0), untried) / fading

        return self._sizes * [sum(nats(v) * own[v] for v in own) for own in self._moves]

    def first_moved(self, planned: Sequence[int]) -> dict[str, int]:
        """What is untried and these experiments would move, with the place of the first to."""
        places: dict[str, int] = {}
        for place, number in enumerate(planned):
            for name, share in self._moves[number].items():
                if share and name in self._untried:
                    places.setdefault(name, place)
        return places
