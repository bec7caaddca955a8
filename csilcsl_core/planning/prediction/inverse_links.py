"""From a variable's score to its mean or its states' shares, where readings pile up.

A yes or no, or an amount that is often 0, cannot be moved row by row. Its mean is instead a
logistic or exponential function of its fitted score, by quasi-likelihood (Wedderburn 1974).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from csilcsl_core.model import priors
from csilcsl_core.model.batches import MOST_STEPS, Floats
from csilcsl_core.model.mechanisms import Mechanism
from csilcsl_core.model.mechanisms.real import LOGARITHM, Real

_PILE = 0.05


class InverseLink(NamedTuple):
    """mean = low + width · f(a + b · score), with f logistic, or for no width exponential."""

    low: float
    width: float

    @classmethod
    def of(cls, values: Floats, mechanism: Mechanism) -> "InverseLink | None":
        seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(seen) == 2:
            return cls(seen[0], float(np.ptp(seen)))
        if isinstance(mechanism, Real) and mechanism.scale == LOGARITHM:
            return cls(mechanism.origin, 0) if counts[0] > max(_PILE * counts.sum(), 1) else None
        return None

    def mean(self, index: Floats) -> Floats:
        return self.low + (self.width * expit(index) if self.width else np.exp(index.clip(max=300)))

    def linked(self, mean: Floats) -> Floats:
        above = (mean - self.low) / (self.width or 1)
        return logit(above.clip(1e-4, 1 - 1e-4)) if self.width else np.log(above.clip(1e-300))

    def fitted(self, scores: Floats, values: Floats) -> tuple[Floats, Floats]:
        """a and b, and their covariance. Where the scores hardly vary, a straight line gives b."""
        x, spread = np.array([np.ones(len(scores)), scores]), self.width or 1
        usual = values.mean()
        slope = values.std() / self._slopes(usual) / (1 + (not self.width))
        start = found = np.array([float(self.linked(usual)) - slope * scores.mean(), slope])
        prior = np.diag([1e-6, 1 / (slope**2 + 1e-9)]) * (
            spread if self.width else values.var() / (usual - self.low)
        )
        for _ in range(MOST_STEPS):
            means = self.mean(found @ x)
            doubt = np.linalg.inv(x * self._slopes(means) @ x.T + prior)
            found = found + (doubt @ (x @ (values - means) - prior @ (found - start))).clip(-1, 1)
        return found, doubt @ (x * (values - means) ** 2 @ x.T) @ doubt

    def _slopes(self, means: Floats) -> Floats:
        above = means - self.low
        return (above * (1 - above / self.width) if self.width else above).clip(1e-9)


def share_logits(scores: Floats, shown: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws of a and b, as [draw, (a, b), state], where the shares are softmax(a + b · score).

    So a middle state can gain where the mean score stays. `shown` is [state, row].
    """
    x, states = np.array([np.ones(len(scores)), scores]), len(shown)
    found, prior = np.zeros(2 * states), np.eye(2 * states) / (2 * priors.WIDEST) ** 2
    for _ in range(MOST_STEPS):
        shares = softmax(found.reshape(2, -1).T @ x, axis=0)
        both = (x[:, None] * shares).reshape(len(found), -1)
        own = np.einsum("akr,br,kl->akbl", x[:, None] * shares, x, np.eye(states), optimize=True)
        doubt = np.linalg.inv(own.reshape(prior.shape) - both @ both.T + prior)
        step = doubt @ ((x @ (shown - shares).T).ravel() - prior @ found)
        found = found + step / max(abs(step).max(), 1)
        if abs(step).max() < 1e-3:
            break
    return rng.multivariate_normal(found, doubt, count, "ignore").reshape(count, 2, states)
