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

from functools import partial
from itertools import count, groupby

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel, popcount

from .subsets import Candidates
from .wide import add

BLOCK_BITS = 15


class OrderSums:
    """`heads` and `tails`, as wide numbers for every set. The `low` variables vary in a block."""

    def __init__(self, candidates: Candidates, low: int) -> None:
        self.candidates, self.n, self.low = candidates, len(candidates.offsets) - 1, low
        # Cleared a block at a time: all at once, a stop would wait a second.
        self.heads, self.tails = np.empty((2, 2, 1 << self.n))
        self.blocks = range(0, 1 << self.n, 1 << low)
        self._alphas: NDArray[np.float64] | None = None

    def fill(self) -> bool:
        """Sum from both ends, and say whether any order has weight."""
        levels = [[*own] for _, own in groupby(sorted(self.blocks, key=popcount), popcount)]
        done = count(1)
        for forward in True, False:
            if not forward and not self.heads[0, -1]:
                return False
            for level in levels if forward else levels[::-1]:
                for _ in in_threads(partial(self._fill, forward), level):
                    report("Summing over orders", next(done) / (2 * len(self.blocks)))
        return True

    def shares(self, block: int) -> NDArray[np.float64]:
        """A block's part of each candidate's posterior."""
        shares = np.zeros(len(self.candidates.masks))
        for v in range(self.n):
            if not block >> v & 1:
                table = np.empty((2, 1 << self.low - (v < self.low)))
                self.slopes(block, v, table)
                self.candidates.add_shares(v, block, table, shares)
        return shares

    def alphas(self, block: int) -> NDArray[np.float64]:
        """α over a block, for each variable that varies within it. A lone block's are kept."""
        if (tables := self._alphas) is None:
            tables = np.empty((self.low, 2, 1 << self.low - 1))
            for v in range(self.low):
                self.candidates.subset_sums(v, block, tables[v])
            self._alphas = tables if self.low == self.n else None
        return tables

    def slopes(self, block: int, v: int, table: NDArray[np.float64]) -> None:
        """Fill `table` with ∂Z/∂α of `v`, over Z, for the sets of a block that lack `v`."""
        _slopes(self.heads, self.tails, block, v, table)

    def _fill(self, forward: bool, block: int) -> None:
        sums, table = self.heads if forward else self.tails, np.empty((2, 1 << self.low))
        sums[:, block : block + (1 << self.low)] = [[0.0], [-np.inf]]
        if forward and block == self.blocks[0]:
            sums[:, 0] = 1.0, 0.0
        if not forward and block == self.blocks[-1]:
            sums[:, -1] = 1 / self.heads[0, -1], -self.heads[1, -1]
        for v in range(self.low, self.n):
            if block >> v & 1 == forward:
                other = block ^ 1 << v
                self.candidates.subset_sums(v, block & other, table)
                _step_between(sums, block, other, table)
        _steps_within(sums, block, self.alphas(block), forward)


def order_shares(candidates: Candidates) -> NDArray[np.float64] | None:
    """Each candidate's posterior when a DAG counts once for each order it fits, or None."""
    sums = OrderSums(candidates, min(len(candidates.offsets) - 1, BLOCK_BITS))
    if not sums.fill():
        return None
    shares = np.zeros(len(candidates.masks))
    for done, part in enumerate(in_threads(sums.shares, sums.blocks), 1):
        shares += part
        report("Summing the shares of parent sets", done / len(sums.blocks))
    return shares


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
