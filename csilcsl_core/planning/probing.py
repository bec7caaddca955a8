"""What an experiment is worth beyond the doubt that the posterior admits.

The posterior may be wrong where it is sure, so testing the target's edges is worth a little. And
a variable that has never varied has had no chance to show its effects, so exploring it is worth
the doubt that the prior has about one more cause of the target.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from csilcsl_core.data.experiment import Experiment
from csilcsl_core.data.menu import intended_state

from .evidence import Evidence
from .links import links

TESTING_NATS, SEPARATING_NATS = 0.06, 0.7
_OTHER_LEVEL = 0.5  # how much a row at another level counts as a test of this one


def nearness(evidence: Evidence) -> dict[str, float]:
    """How directly each searched variable bears on the target: about 1 for a sure neighbour."""
    edges = evidence.edges.to_numpy()
    linked = links(evidence)[0]
    upstream = linked + 0.2 * edges @ linked + 0.05 * edges @ edges @ linked
    return dict(zip(evidence.edges.index, upstream.tolist(), strict=True))


def separating(evidence: Evidence) -> dict[str, float]:
    """What forcing a copy at or next to the target is worth: it may part from the others.

    Measured numbers agree in every row only if one was computed from the other, and never part.
    """
    data, posterior, worth = evidence.data, evidence.posterior, {}
    to_target = posterior.matrix[0] + posterior.matrix[:, 0] - posterior.feedback_matrix[0]
    linked = {**dict(zip(posterior.nodes, to_target, strict=True)), evidence.target: 1.0}
    for group in data.copies if evidence._explores else ():
        nats = SEPARATING_NATS * max(linked.get(name, 0) for name in group)
        for name in group if nats > TESTING_NATS else ():
            if name in evidence.costs and not (
                evidence.rows_forced[name] or data.real[data.index(name)]
            ):
                worth[name] = float(nats)
    return worth


class Probing:
    """The worth of each of some experiments as a probe, in nats. Repeats are worth ever less."""

    def __init__(
        self, evidence: Evidence, experiments: Sequence[Experiment], target_tests: float = 1
    ) -> None:
        """Forcing the target counts as `target_tests` tests."""
        self._evidence, data = evidence, evidence.data
        self._testing = {name: min(near / 2, 1) for name, near in nearness(evidence).items()}
        self._testing[evidence.target] = target_tests
        self._separating = separating(evidence)
        self._states = [
            {name: intended_state(data, name, level) for name, level in each.levels.items()}
            for each in experiments
        ]
        self._rows = [each.rows or evidence.batch_rows for each in experiments]
        self._effective_rows = evidence._effective_rows(experiments).tolist()
        pairs = {pair for states in self._states for pair in states.items()}
        self._novelty = {pair: self._share_changed(*pair) for pair in pairs}
        self._rows_at: Counter[tuple[str, str | None]] = Counter()
        counts = np.bincount(data.condition_of_row, minlength=len(data.conditions))
        for condition, count in zip(data.conditions, counts.tolist(), strict=True):
            self._rows_at.update(dict.fromkeys(condition.do, count))

    def worth(self, planned: Iterable[int] = ()) -> np.ndarray:
        """For each experiment, if those numbered in `planned` are run as well."""
        evidence = self._evidence
        rows_at, rows_forced = self._rows_at.copy(), Counter(evidence.rows_forced)
        unexplored = dict(evidence.unexplored)
        for number in planned:
            rows_at.update(dict.fromkeys(self._states[number].items(), self._rows[number]))
            rows_forced.update(dict.fromkeys(self._states[number], self._rows[number]))
            for name in self.explored(number):
                unexplored.pop(name, None)
        found = np.zeros(len(self._rows))
        for number, (states, rows) in enumerate(
            zip(self._states, self._effective_rows, strict=True)
        ):
            size = 2 * rows / (rows + evidence.batch_rows)
            for name, state in states.items():
                if name in self._separating and not rows_forced[name]:
                    found[number] += self._separating[name] * size * self._novelty[name, state]
                # A target that is forced cannot answer to anything else.
                if name != evidence.target and evidence.target in states:
                    continue
                alike = rows_forced[name] if state is None else rows_at[name, state]
                before = alike + _OTHER_LEVEL * (rows_forced[name] - alike)
                nats = max(TESTING_NATS * self._testing.get(name, 0), unexplored.get(name, 0))
                fading = (1 + before / evidence.batch_rows) ** 2
                found[number] += nats * size * self._novelty[name, state] / fading
        return found

    def explored(self, number: int, planned: Iterable[int] = ()) -> tuple[str, ...]:
        """What has never varied, and this experiment would move, but none of `planned`."""
        states, evidence = self._states[number], self._evidence
        if evidence.target in states:
            return ()
        moved = [pair[0] for pair in states.items() if self._novelty[pair]]
        new = [name for name in moved if name in evidence.unexplored]
        done = {name for each in planned for name in self.explored(each)} if new else set()
        return tuple(name for name in new if name not in done)

    def separated(self, number: int, planned: Iterable[int] = ()) -> tuple[str, ...]:
        """The copies that this experiment would be the first to move, beside `planned`."""
        done = {name for each in planned for name in self._states[each]}
        return tuple(
            name
            for name, state in self._states[number].items()
            if name not in done
            and self._separating.get(name, 0) * self._novelty[name, state] > 2 * TESTING_NATS
        )

    def _share_changed(self, name: str, state: str | None) -> float:
        """Lowering what is always low tests nothing."""
        if state is None:
            return 1.0
        data = self._evidence.data
        codes = data.codes[data.index(name)]
        same = np.count_nonzero(codes == data.states[name].index(state))
        return 1 - int(same) / max(int(np.count_nonzero(codes >= 0)), 1)
