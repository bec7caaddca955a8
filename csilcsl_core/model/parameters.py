"""Every parameter that the system may have, in one flat list.

A structure says which parameters are free. The others are 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import priors
from .batches import Flags, Floats, Ints
from .moments import Moments

ARROW, SHARED, VARIANCE, NOISE, FORCED, NOISIER, INPUT, OFFSET = range(8)
FACTORS = 2
"""Room for hidden causes of many variables. They follow the measured nodes."""


class Parameters(NamedTuple):
    """By kind, `first` and `second` are:

    ARROW           the cause, which may be a factor, and the effect
    SHARED          two nodes whose disturbances go together: a hidden cause
    VARIANCE        the node of a disturbance; NOISE, of a noisy reading; OFFSET, of a baseline
    FORCED          the nodes of a covariance that forcing gave them in `group`
    NOISIER         the node whose reading has more noise in `group`, or less
    INPUT           a column of the design, and the node that it shifts
    """

    kind: Ints
    first: Ints
    second: Ints
    group: Ints
    mean: Floats  # of the normal prior that holds where the rows say nothing
    precision: Floats


class Rules(NamedTuple):
    """What a structure may have. Arrays are [term, node]."""

    needed: Flags
    allowed: Flags
    hidden_causes: bool
    feedback: bool
    variables: int  # in the whole table

    @property
    def arrow(self) -> float:
        """The prior odds of an arrow."""
        return priors.NEIGHBOURS / 2 / (self.variables - 1 + priors.NEIGHBOURS)


class Layout:
    """The parameters of a system with these moments. Its tables give their places, or -1.

    The design has the settings' terms, and then a column for each contrast by itself. That one
    carries what the batch forced, and its side effects.
    """

    def __init__(self, moments: Moments, rules: Rules) -> None:
        self.moments, self.rules = moments, rules
        n, groups, contrasts = moments.nodes, moments.groups, moments.contrasts
        self.nodes, self.size, terms = n, n + FACTORS, len(moments.variables) - n
        self._parts: list[tuple[NDArray, ...]] = []
        self._acts: dict[bytes, Flags] = {}
        eye, wide, hidden = np.eye(n, dtype=np.bool_), priors.WIDEST, rules.hidden_causes
        unique = 1 / np.diag(np.linalg.inv(moments.covariance))
        self.has_coarse = np.count_nonzero(moments.coarse) > 1
        self.has_factors = hidden and n > 2
        factors = np.full((FACTORS, n), self.has_factors)
        self.genes: Flags = moments.knockouts.is_gene if moments.knockouts else np.zeros(n, bool)
        slopes = np.where(self.genes, priors.ELASTICITY, wide)
        self.arrows = self._add(ARROW, np.vstack([rules.allowed[:n] & ~eye, factors]), slopes)
        self.shared = self._add(SHARED, np.triu(~eye) & hidden, wide)
        self.shared = np.maximum(self.shared, self.shared.T)
        self.variances = np.diag(self._add(VARIANCE, eye, wide, 1))
        # Noise is anything from that of counting up to what the other readings leave of a reading.
        least = moments.knockouts.noise if moments.knockouts else 0
        room = np.maximum(unique - least, priors.MISFIT_SHARE * least)
        self.noises = np.diag(self._add(NOISE, eye, room / 12**0.5, unique - room / 2))
        varied = groups.forced & ~groups.held
        forced = [
            self._add(FORCED, np.triu(np.outer(own, own)), wide, eye, group).ravel()
            for group, own in enumerate(varied)
        ]
        alike = (groups.forced[:, None] == contrasts.forced).all(axis=2)
        moved = alike @ (abs(contrasts.shifts) > priors.SHIFT / 3) & groups.seen & ~groups.forced
        self.spreads: Ints = np.full(moved.shape, -1)
        """As [group, node]: what a reading's noise gains where forcing moved the node."""
        for group in np.flatnonzero(groups.forced.any(axis=1)).tolist():
            self.spreads[group] = np.diag(self._add(NOISIER, np.diag(moved[group]), wide, 0, group))
        is_batch = contrasts.batch[:, None] >= 0
        # Effects may have any size, so each prior is as wide as the shift seen by all paths.
        weights = ~contrasts.forced.T / np.sqrt(contrasts.own.T + contrasts.shared)
        weighed = np.hstack([contrasts.design, is_batch]) * weights[..., None]
        seen = np.linalg.pinv(weighed, 1e-9) @ (contrasts.shifts.T * weights)[..., None]
        # That makes it dear for a direct effect to cancel an indirect one.
        reach = np.hypot(priors.SHIFT, contrasts.shifts)
        widths = np.hypot(priors.SHIFT / 3, seen[..., 0].T)
        inputs = self._add(
            INPUT,
            np.vstack([rules.allowed[n:], contrasts.forced | is_batch]),
            np.vstack([widths[:terms], reach]),
        )
        self.inputs, self.hits = inputs[:terms], np.where(contrasts.forced, -1, inputs[terms:])
        self.edges = np.vstack([self.arrows[:n], self.inputs])
        """The arrows between measured variables, as [term, node]."""
        offsets = np.diag(
            self._add(OFFSET, eye & is_batch.any(), wide * (priors.SHIFT + widths[-1]))
        )
        self.parameters = Parameters(*map(np.concatenate, zip(*self._parts, strict=True)))

        self.always = np.zeros(len(self.parameters.kind), np.bool_)
        required = self.edges[rules.needed]
        for places in self.variances, offsets, inputs[terms:][contrasts.forced], required, *forced:
            self.always[places[places >= 0]] = True
        # A transcript is always read with noise.
        self.always[self.noises[self.genes]] = True
        self.softenable = np.flatnonzero((varied & groups.seen).any(axis=0))

    def acting(self, soft: Flags) -> Flags:
        """As [group, parameter]: what forcing leaves of the covariance. The last forces nothing."""
        if (key := soft.tobytes()) not in self._acts:
            self._acts[key] = self._acting(soft)
        return self._acts[key]

    def _acting(self, soft: Flags) -> Flags:
        (kind, first, second, group), groups = self.parameters[:4], self.moments.groups
        forced, cut = np.zeros((2, len(groups.rows) + 1, max(self.size, first.max() + 1)), np.bool_)
        forced[:-1, : self.nodes] = groups.forced
        cut[:-1, : self.nodes] = groups.forced & ~(soft & groups.seen)
        acts = {
            ARROW: ~cut[:, second],
            SHARED: ~(cut[:, first] | cut[:, second] | forced[:, first] & forced[:, second]),
            VARIANCE: ~forced[:, second],
            NOISE: True,
            **dict.fromkeys((FORCED, NOISIER), group == np.arange(len(cut))[:, None]),
        }
        found = np.select([kind == k for k in acts], [*acts.values()], False)
        return np.vstack([found[:-1], found] if self.has_coarse else [found])

    def _add(
        self,
        kind: int,
        where: Flags,
        width: Floats | float,
        mean: NDArray | float = 0,
        group: int = -1,
    ) -> Ints:
        first, second = np.nonzero(where)
        width, mean = (np.broadcast_to(each, where.shape)[where] for each in (width, mean))
        places = np.full(where.shape, -1)
        places[where] = sum(len(part[0]) for part in self._parts) + np.arange(len(first))
        self._parts.append(
            (0 * first + kind, first, second, 0 * first + group, 1.0 * mean, width**-2.0)
        )
        return places
