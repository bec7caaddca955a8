"""The sum over orders (Koivisto 2006), in O(n 2ⁿ) for parent sets of bounded size.

Given an order, each child chooses its parents freely among those before it, so the order weighs
Π_v α_v(predecessors of v). An order is a path from the empty set to the full set V that adds one
variable a step, and all paths are summed from both ends:

    heads(S) = Σ_{v ∈ S} heads(S − v) α_v(S − v)        heads(∅) = 1
    tails(S) = Σ_{v ∉ S} α_v(S) tails(S + v)            tails(V) = 1 / Z,  Z = heads(V)

Then ∂Z/∂α_v(S) / Z = heads(S) tails(S + v), from which `subsets` gets every posterior.

Only heads and tails are stored whole. α is made when needed, for one block of sets, which stays
in the processor's cache. A block depends on those with one high variable fewer (or more), so the
blocks with equally many run side by side.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel

from . import wide
from .subsets import Candidates
from .wide import add

BLOCK_BITS = 15


class OrderSums:
    """`heads` and `tails`, as wide numbers for every set. Call `forward`, then `backward`."""

    def __init__(self, candidates: Candidates, low: int) -> None:
        self.candidates = candidates
        self.n = len(candidates.offsets) - 1
        self.low = low  # the variables that vary within a block
        # Cleared a block at a time: all at once, a stop would wait a second.
        self.heads, self.tails = np.empty((2, 2, 1 << self.n))
        self.blocks = range(0, 1 << self.n, 1 << low)
        self.levels = [
            [block for block in self.blocks if block.bit_count() == count]
            for count in range(self.n - low + 1)
        ]
        self._done = 0
        # A lone block's tables serve both directions.
        self._kept = self._low_tables(0) if low == self.n else None

    def forward(self) -> bool:
        """Fill `heads`, and say whether any order has weight."""
        for level in self.levels:
            for _ in in_threads(self._fill_heads, level):
                self._advance(1)
        return bool(self.heads[0, -1])

    def backward(self) -> NDArray[np.float64]:
        """Fill `tails`, and return each candidate's posterior."""
        shares = np.zeros(len(self.candidates.masks))
        for level in reversed(self.levels):
            for part in in_threads(self._fill_tails, level):
                shares += part
                self._advance(2)
        return shares

    def low_tables(self, block: int) -> NDArray[np.float64]:
        """α over a block, for each variable that varies within it."""
        return self._low_tables(block) if self._kept is None else self._kept

    def slopes(self, block: int, v: int, table: NDArray[np.float64]) -> None:
        """Fill `table` with ∂Z/∂α of `v`, over Z, for the sets of a block that lack `v`."""
        _slopes(self.heads, self.tails, block, v, table)

    def _advance(self, work: int) -> None:
        self._done += work
        report("Summing over orders", self._done / (3 * len(self.blocks)))

    def _low_tables(self, block: int) -> NDArray[np.float64]:
        tables = np.empty((self.low, 2, 1 << self.low - 1))
        for v in range(self.low):
            self.candidates.subset_sums(v, block, tables[v])
        return tables

    def _fill_heads(self, block: int) -> None:
        self.heads[:, block : block + (1 << self.low)] = wide.ZERO
        if block == self.blocks[0]:
            self.heads[:, 0] = 1.0, 0.0
        table = np.empty((2, 1 << self.low))
        for v in range(self.low, self.n):
            if block >> v & 1:
                before = block - (1 << v)
                self.candidates.subset_sums(v, before, table)
                _step_between(self.heads, block, before, table)
        _steps_within(self.heads, block, self.low_tables(block), True)

    def _fill_tails(self, block: int) -> NDArray[np.float64]:
        self.tails[:, block : block + (1 << self.low)] = wide.ZERO
        if block == self.blocks[-1]:
            self.tails[:, -1] = 1 / self.heads[0, -1], -self.heads[1, -1]
        shares = np.zeros(len(self.candidates.masks))
        table = np.empty((2, 1 << self.low))
        for v in range(self.low, self.n):
            if not block >> v & 1:
                self.candidates.subset_sums(v, block, table)
                _step_between(self.tails, block, block + (1 << v), table)
                self.slopes(block, v, table)
                self.candidates.add_shares(v, block, table, shares)
        _steps_within(self.tails, block, self.low_tables(block), False)
        table = np.empty((2, 1 << self.low - 1))
        for v in range(self.low):
            self.slopes(block, v, table)
            self.candidates.add_shares(v, block, table, shares)
        return shares


def order_shares(candidates: Candidates) -> NDArray[np.float64] | None:
    """Each candidate's posterior when a DAG counts once for each order it fits, or None."""
    sums = OrderSums(candidates, min(len(candidates.offsets) - 1, BLOCK_BITS))
    return sums.backward() if sums.forward() else None


@kernel
def _step_between(sums: NDArray, target: int, source: int, alpha: NDArray) -> None:
    """Add the paths that come from another block, by the variable whose α is given."""
    for i in range(uint64(alpha.shape[1])):
        t, s = uint64(target) + i, uint64(source) + i
        m, e = sums[0, s] * alpha[0, i], sums[1, s] + alpha[1, i]
        sums[0, t], sums[1, t] = add(sums[0, t], sums[1, t], m, e)


@kernel
def _steps_within(sums: NDArray, block: int, alphas: NDArray, forward: bool) -> None:
    """Add the paths inside a block.

    Each `middle` parts a run of 2^v sets without v from the same sets with v. Taken in turn,
    the run on one side is always complete, and is carried over to the other.
    """
    size = 2 * alphas.shape[2]
    for turn in range(1, size):
        middle, v = turn if forward else size - turn, 0
        while not middle >> v & 1:
            v += 1
        lower, upper = uint64(block + middle - (1 << v)), uint64(block + middle)
        source, target = (lower, upper) if forward else (upper, lower)
        squeezed = uint64(middle - (1 << v) >> 1)
        for i in range(uint64(1 << v)):
            t, s, a = target + i, source + i, squeezed + i
            m, e = sums[0, s] * alphas[uint64(v), 0, a], sums[1, s] + alphas[uint64(v), 1, a]
            sums[0, t], sums[1, t] = add(sums[0, t], sums[1, t], m, e)


@kernel
def _slopes(heads: NDArray, tails: NDArray, block: int, v: int, out: NDArray) -> None:
    """heads(S) tails(S + v), for the sets of a block that lack v."""
    for i in range(out.shape[1]):
        without = uint64(block + i + (i >> v << v))
        with_v = without + uint64(1 << v)
        out[0, i] = heads[0, without] * tails[0, with_v]
        out[1, i] = heads[1, without] + tails[1, with_v]
