"""A day, plate, lane or site shifts its rows together, so batches are compared within blocks.

The blocks' effects are fitted beside the batches' means, by least squares, and taken out. Batches
that no chain of shared blocks ties to the reference differ from it by their blocks as well.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from .batches import MOST_STEPS, Batches, Floats


class Blocks:
    def __init__(self, of_row: NDArray, batches: Batches, reference: int) -> None:
        self._batches, self.of_row = batches, np.unique(of_row, return_inverse=True)[1]
        self._members = members(self.of_row)
        counts = (members(batches.of_row).T @ self._members).toarray()
        shares = counts / batches.sizes[:, None]
        normal = np.diag(counts.sum(axis=0)) - counts.T @ shares
        parts, part = connected_components(csr_array(abs(normal) > 1e-9))
        # Within each part the effects sum to 0.
        self.level = level = np.equal.outer(part, part) / np.bincount(part)[part]
        self._inverse = np.linalg.inv(normal + level) - level
        self.freedom = len(part) - parts
        own, apart = part[counts.argmax(axis=1)], shares - shares[reference]
        self.part = own
        """For each batch, a number that it shares with those that blocks tie it to."""
        self.errors = (apart @ self._inverse * apart).sum(axis=1)
        """What a lack of balance adds to the variance of each batch's mean, in rows' variances."""
        blocks = np.bincount(part)
        self.apart = (own != own[reference]) * (1 / blocks[own] + 1 / blocks[own[reference]])
        """The same for its blocks themselves, in the variance of a block's effect."""

    def removed(self, values: Floats) -> tuple[Floats, Floats]:
        """The values, as [variable, row], without the effects, and the effects' sums of squares."""
        effects = np.zeros((len(values), len(self._inverse)))
        for _ in range(MOST_STEPS if np.isnan(values).any() else 1):
            left = np.nan_to_num(self._batches.centred(values - effects[:, self.of_row]))
            effects += (step := left @ self._members @ self._inverse)
            if abs(step).max(initial=0) < 1e-4:
                break
        # What is constant within blocks or batches must come out as exactly so.
        return (values - effects[:, self.of_row]).round(10), (effects**2).sum(axis=1)


def members(of_row: NDArray) -> csr_array:
    """As [row, group], for groups that are numbered from 0."""
    return csr_array((np.ones(len(of_row)), of_row, np.arange(len(of_row) + 1)))
