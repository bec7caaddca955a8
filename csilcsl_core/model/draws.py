"""A system with all its values: what it does under any forcing, and rows drawn from it."""

from typing import NamedTuple

import numpy as np

from .batches import Flags, Floats, Ints
from .parameters import ARROW, INPUT, NOISE, SHARED, VARIANCE, Layout


class Equations(NamedTuple):
    """x = xB + zG + e, with Cov e = Ω, read with noise of variance Ψ.

    Each array may start with an axis of several systems. Factors are folded into Ω.
    """

    slopes: Floats  # B, as [cause, effect]
    inputs: Floats  # G, as [term of a setting, effect]
    disturbances: Floats
    noises: Floats
    mirrors: Flags  # forcing one changes only its reading

    @classmethod
    def of(cls, layout: Layout, values: Floats, mirrors: Flags | bool = False) -> "Equations":
        """From the values of all parameters, on the last axis."""
        (kind, first, second), n = layout.parameters[:3], layout.nodes

        def table(height: int, *kinds: int) -> Floats:
            own = np.isin(kind, kinds) & (first < height)
            found = np.zeros((*values.shape[:-1], height, n))
            found[..., first[own], second[own]] = values[..., own]
            return found

        arrows, upper = table(layout.size, ARROW), table(n, SHARED, VARIANCE)
        loadings = arrows[..., n:, :]
        return cls(
            arrows[..., :n, :],
            table(len(layout.inputs), INPUT),
            upper + np.triu(upper, 1).mT + loadings.mT @ loadings,
            table(n, NOISE).sum(axis=-1),
            np.broadcast_to(mirrors, (*values.shape[:-1], n)),
        )

    @property
    def totals(self) -> Floats:
        """The effects by all paths, as [cause, effect]."""
        return np.linalg.inv(np.eye(self.noises.shape[-1]) - self.slopes)

    def law(
        self,
        forced: Ints,
        levels: Floats,
        spreads: Floats,
        soft: bool = False,
        totals: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """The mean and the covariance of the readings, with these nodes forced.

        Forcing adds to a node's equation whatever brings it to its level: in each row, or if it is
        `soft`, on average.
        """
        totals = self.totals if totals is None else totals
        eye = np.eye(totals.shape[-1])
        pushes = np.where(self.mirrors[..., forced, None], eye[forced], totals[..., forced, :])
        reach = np.linalg.solve(pushes[..., forced], pushes)
        own = reach.mT * spreads**2 @ reach * (not soft)
        left = totals if soft else totals - totals[..., forced] @ reach
        return levels @ reach, left.mT @ self.disturbances @ left + own + self.noises[
            ..., None
        ] * eye

    def draw(
        self,
        rows: int,
        rng: np.random.Generator,
        forced: dict[int, tuple[float, float]] | None = None,
        soft: bool = False,
    ) -> Floats:
        """Readings of one system as [row, node]. `forced` gives nodes a level and a spread."""
        levels, spreads = np.reshape([*(forced or {}).values()], (-1, 2)).T
        law = self.law(np.array([*(forced or ())], np.int64), levels, spreads, soft)
        return rng.multivariate_normal(*law, rows, check_valid="ignore", method="eigh")
