"""Expected information gain of an experiment, after Tong and Koller (2001).

Draw a *world* from the posterior and let it answer the experiment with an imagined batch. Weigh
the hypotheses anew by how well they predict that batch, and see how far the probabilities of the
target's pairs have moved (their Kullback–Leibler divergence). The mean over many worlds estimates
the entropy that the experiment will remove from those pairs.

All experiments are tried in the same worlds and on the same random numbers, so their differences
are sharper than their values.
"""

from abc import ABC, abstractmethod

import numpy as np

from csilcsl_core.posterior.result import surprise
from csilcsl_core.scores.components import Floats
from csilcsl_core.scores.forcings import Forcings
from csilcsl_core.scores.keys import Keys

WORLDS = 32
FAINT = 1 / WORLDS
"""What is less probable than this would seldom be drawn."""


class Worlds(ABC):
    """An answer is what one batch says of some hypotheses, as log likelihoods on the last axis.

    The answers of separate calls are independent, so their sum is the answer to running them all.
    """

    count: int
    watched: Keys
    """The target, and the variables that may be its neighbours."""
    _cases: Floats
    """Whether each hypothesis has it, as [any case but "neither", hypothesis, watched]."""

    @abstractmethod
    def answers(
        self, forcings: Forcings, rng: np.random.Generator, count: int | None = None
    ) -> Floats:
        """A batch imagined in each of the first `count` worlds: [world, experiment, hypothesis]."""

    @abstractmethod
    def _updated(self, evidence: Floats) -> Floats:
        """Bayes's rule, from each batch's log likelihoods to the hypotheses' probabilities."""

    def silence(self) -> Floats:
        """The answer to no experiment, as [world, hypothesis]."""
        return np.zeros((self.count, self._cases.shape[1]))

    def cases(self, answers: Floats) -> Floats:
        """P(cause of the target), P(its effect) and P(neither), as [case, ..., watched].

        P(only a hidden cause) and P(feedback) come before the last, where they are possible.
        """
        linked = self._updated(answers.reshape(-1, answers.shape[-1])) @ self._cases
        cases = np.array([*linked, 1 - linked.sum(axis=0)]).clip(1e-12, 1)
        return cases.reshape(len(cases), *answers.shape[:-1], len(self.watched))

    def doubt(self, answer: Floats) -> Floats:
        """The entropy that each watched pair is expected to keep after an answer."""
        return surprise(self.cases(answer)).sum(axis=0).mean(axis=0)

    def gains(self, answers: Floats, known: Floats) -> Floats:
        """The nats that each experiment adds to the answer `known`: [experiment, watched]."""
        known = known[: len(answers), None]
        now, then = self.cases(known), self.cases(known + answers)
        moved = (then * np.log(then / now)).sum(axis=0).mean(axis=0)
        # One rare world can weigh too much, but no batch removes more doubt than there is.
        return moved.clip(0, surprise(now).sum(axis=0).mean(axis=0))
