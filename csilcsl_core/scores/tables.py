"""Counting one family's table: by bit sets if it is small, and else row by row.

Only the cells that hold a row are listed, as entries (symbol, count). A symbol below the child's
number of states r is a cell of that state, and r is the total of one configuration of the parents.
"""

import copy
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.data.dataset import Dataset
from csilcsl_core.progress import report
from csilcsl_core.support.kernels import in_threads, kernel, popcount

from .components import Floats
from .counting import MANY_STATES, MOST_CELLS, CodedRows
from .keys import PARENTS, WIDTH, Keys, child_of
from .score import Score, Scorer

_ROWS_PER_JOB = 10_000_000  # some milliseconds
_SCRAMBLE = 0x2545F4914F6CDD1D  # an odd number with no pattern in its bits


class Rows(NamedTuple):
    """In both forms. The batch comes last, as one more variable that can be a parent."""

    states: NDArray[np.int64]
    bits: NDArray[np.uint64]  # the set of rows that show each state
    starts: NDArray[np.int64]  # where each variable's begin. One with many states has none.
    counted_bits: NDArray[np.uint64]  # the rows of each variable's own table
    counted: NDArray[np.bool_]  # the same, as [variable, row]
    codes: NDArray[np.int16]
    weights: NDArray[np.int32]  # how many equal rows each of `counted` and `codes` stands for


class Workspace(NamedTuple):
    entries: NDArray[np.int32]
    family: NDArray[np.int64]  # the parents, and then the child
    at: NDArray[np.int64]  # the state that each of them is at
    strata: NDArray[np.uint64]  # the rows that agree with the first so many
    cells: NDArray[np.int64]  # each row's
    slots: NDArray[np.int64]  # a hash table of (cell, its entry)

    @classmethod
    def of(cls, rows: Rows) -> "Workspace":
        count, depth = len(rows.weights), WIDTH + 2
        return cls(
            np.empty((2 * count + 2, 2), np.int32),
            np.empty(depth, np.int64),
            np.empty(depth, np.int64),
            np.empty((depth, rows.bits.shape[1]), np.uint64),
            np.empty(count, np.int64),
            np.empty((2 << count.bit_length(), 2), np.int64),
        )


class TableScorer(Scorer):
    """For a score whose kernel reads tables from `list_table`."""

    def __init__(self, score: Score, data: Dataset, columns: Keys) -> None:
        super().__init__(score, data, columns)
        self.rows = rows = CodedRows.of(data, columns)
        batch, used = pd.factorize(data.condition_of_row % np.iinfo(np.int16).max)
        states = np.append(rows.states, max(len(used), 1))
        codes = np.vstack([rows.codes, batch], dtype=np.int16)
        packed = np.where(states <= MANY_STATES, states, 0)
        bits = [
            _packed(column == np.arange(r, dtype=np.int16)[:, None])
            for column, r in zip(codes, packed, strict=True)
        ]
        sets = np.vstack(bits), np.cumsum([0, *packed]), _packed(rows.counted)
        self._rows = Rows(states, *sets, rows.counted, codes, np.ones(len(data), np.int32))

    def within(self, conditions: NDArray[np.bool_]) -> Self:
        part = copy.copy(self)
        counted = self.rows.counted & conditions[self.data.condition_of_row]
        part.rows = self.rows._replace(counted=counted)
        part._rows = self._rows._replace(counted=counted, counted_bits=_packed(counted))
        return part

    def scored(self, score: Callable[..., None], keys: Keys, also: int, *priors: Any) -> Floats:
        """What the kernel `score` makes of each table. Each has the parents `also` too."""
        found, rows = np.zeros((len(keys), len(self.shares))), self._rows
        step = 1 + _ROWS_PER_JOB // (len(self.data) + MOST_CELLS)
        if len(keys) > step:
            used = np.bitwise_or.reduce(keys & PARENTS | 1 << child_of(keys)) | also
            rows = _merged(rows, [v for v in range(len(rows.states)) if used >> v & 1], len(keys))

        def job(first: int) -> int:
            part = slice(first, first + step)
            score(keys[part], also, rows, Workspace.of(rows), found[part], *priors)
            return min(first + step, len(keys))

        for done in in_threads(job, range(0, len(keys), step)):
            if len(keys) > step:
                report("Counting rows into tables", done / len(keys))
        return found


def _merged(rows: Rows, used: list[int], tables: int) -> Rows:
    """Rows that agree on the variables `used` count as one, if so many tables repay the work."""
    if tables < len(used) ** 2:
        return rows
    digits = [(rows.codes[v], int(rows.states[v])) for v in used]
    digits += [(own, 2) for v, own in enumerate(rows.counted) if v in used and not own.all()]
    groups, span = np.zeros(len(rows.weights), np.int64), 1
    for digit, base in digits:
        if span * base >= 2**63:
            groups, span = pd.factorize(groups)[0], len(groups)
        groups *= base
        groups += digit
        span *= base
    groups, distinct = pd.factorize(groups, size_hint=MOST_CELLS)
    examples = np.empty(len(distinct), np.int64)
    examples[groups] = np.arange(len(groups))
    counted, codes = rows.counted.take(examples, axis=1), rows.codes.take(examples, axis=1)
    return rows._replace(counted=counted, codes=codes, weights=np.bincount(groups).astype(np.int32))


def _packed(rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    # Whole blocks of 8 words leave the vector instructions no remainder.
    octets = np.zeros((len(rows), 64 * math.ceil(rows.shape[1] / 512)), np.uint8)
    octets[:, : math.ceil(rows.shape[1] / 8)] = np.packbits(rows, axis=1, bitorder="little")
    return octets.view(np.uint64)


@kernel
def list_table(child: int, parents: int, owner: int, rows: Rows, room: Workspace) -> tuple:
    """Fill `room.entries` from the rows that count for `owner`.

    Returns how many entries there are, and how many configurations the parents could have.
    """
    states, starts, family = rows.states, rows.starts, room.family
    last, configurations, packed = 0, 1.0, starts[child] < starts[child + 1]
    while parents:
        v = popcount((parents & -parents) - 1)
        family[last], last, parents = v, last + 1, parents - (1 << v)
        configurations *= states[v]
        packed &= starts[v] < starts[v + 1]
    family[last] = child
    # Bit sets cost by the cell and cannot merge rows. At MOST_CELLS they cost as much as the rows.
    by_bits = configurations * states[child] * 64 * rows.bits.shape[1]
    if packed and by_bits <= MOST_CELLS * len(rows.weights):
        return _by_bits(last, owner, rows, room), configurations
    return _by_rows(last, owner, rows, room), configurations


@kernel
def _by_bits(last: int, owner: int, rows: Rows, room: Workspace) -> int:
    """Configurations are visited depth first, and empty ones skipped."""
    bits, starts, (entries, family, at, strata, _, _) = rows.bits, rows.starts, room
    words, listed, depth, at[0] = bits.shape[1], 0, 0, starts[family[0]]
    first, end = starts[family[last]], starts[family[last] + 1]
    for w in range(words):
        strata[0, w] = rows.counted_bits[owner, w]
    while depth >= 0:
        if depth == last:
            total = 0
            for state in range(first, end):
                ones = np.uint64(0)
                for w in range(words):
                    ones += popcount(strata[depth, w] & bits[state, w])
                entries[listed, 0], entries[listed, 1] = state - first, ones
                listed += ones != 0
                total += int(np.int64(ones))
            entries[listed, 0], entries[listed, 1] = end - first, total
            listed += 1
            depth -= 1
        elif at[depth] == starts[family[depth] + 1]:
            depth -= 1
        else:
            state, seen = at[depth], np.uint64(0)
            for w in range(words):
                strata[depth + 1, w] = strata[depth, w] & bits[state, w]
                seen |= strata[depth + 1, w]
            at[depth] += 1
            if seen:
                depth += 1
                at[depth] = starts[family[depth]]
    return listed


@kernel
def _by_rows(last: int, owner: int, rows: Rows, room: Workspace) -> int:
    """A cell is known by a 64-bit hash of its states, so the cost follows the rows alone."""
    states, _, _, _, counted, codes, weights = rows
    entries, family, _, _, cells, slots = room
    child, listed, size = family[last], 0, len(slots)
    for row in range(len(cells)):
        cells[row] = 0
    for v in family[:last]:
        for row in range(len(cells)):
            cells[row] = (cells[row] + codes[v, row]) * _SCRAMBLE
    for is_total in (True, False):
        for slot in range(size):
            slots[slot, 1] = -1
        for row in range(len(cells)):
            if counted[owner, row]:
                symbol = states[child] if is_total else codes[child, row]
                cell = (cells[row] + symbol) * _SCRAMBLE
                slot = cell >> 32 & size - 1
                while slots[slot, 1] >= 0 and slots[slot, 0] != cell:
                    slot = slot + 1 & size - 1
                if slots[slot, 1] < 0:
                    slots[slot, 0], slots[slot, 1] = cell, listed
                    entries[listed, 0], entries[listed, 1] = symbol, 0
                    listed += 1
                entries[slots[slot, 1], 1] += weights[row]
    return listed
