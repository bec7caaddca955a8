"""Imagined batches: rows that a graph would give, and how well each family would predict them.

Both come from Pólya's urn. A family's table starts with its real rows and its prior's imaginary
ones. Each new row is drawn or predicted in proportion to the table, and then added to it. That
is the exact predictive law of a Dirichlet posterior, with the parameters integrated out.
"""

import math

import numpy as np
from numpy.typing import NDArray

from csilcsl_core.scores.families import members
from csilcsl_core.scores.keys import PARENTS, Keys, child_of
from csilcsl_core.scores.mixture import Floats
from csilcsl_core.support.kernels import kernel

from .pool import Pool

# Primes. Past these many configurations of the parents, some share a row of the table.
_MOST_CONFIGURATIONS, _WITH_MANY_STATES = 2039, 127


class Urns:
    """The tables of some families of a pool, each under the prior that fits it best."""

    def __init__(self, pool: Pool, keys: Keys) -> None:
        scorer, children = pool.scorer, child_of(keys)
        self._states = scorer.states
        self._families = np.column_stack([children, members(keys & PARENTS)])
        r = self._states[children]
        q = np.append(self._states, 1.0)[self._families[:, 1:]].prod(axis=1)
        most = np.where(r <= 16, _MOST_CONFIGURATIONS, _WITH_MANY_STATES)
        self._starts = np.cumsum([0, *np.minimum(q, most).astype(np.int64) * (r + 1)])
        self._tables = np.empty(self._starts[-1])
        fitting = (pool.components[pool.find(keys)] + np.log(pool.shares)).argmax(axis=1)
        for f, child in enumerate(children):
            table = self._tables[self._starts[f] : self._starts[f + 1]].reshape(-1, r[f] + 1)
            table[:, :-1] = (
                scorer.ess / q[f] / r[f] if scorer.ess else scorer.priors[child][:, fitting[f]]
            )
            table[:, -1] = table[0, :-1].sum()
        _add_real_rows(
            self._families, self._states, self._starts, self._tables, scorer.codes, scorer.counted,
            scorer.present, np.empty(scorer.codes.shape[1], np.int64),
        )  # fmt: skip

    def evidence(self, graph: Keys, judged: Keys, forced: Keys, uniforms: Floats) -> Floats:
        """ln P(batch | family) as [experiment, family], for the families `judged`.

        `graph` lists a family for each variable, parents first. It answers the forcing of each
        of `forced` with a batch made from `uniforms` [variable, row].
        """
        n, rows = uniforms.shape
        # Observing comes first: whatever an experiment does not reach is copied from there.
        trials = np.append(-1, forced)
        found = np.zeros((len(trials), len(self._families)))
        _imagine(
            np.concatenate([graph, judged]), trials, self._families, self._states, self._starts,
            self._tables, uniforms, np.zeros((2, n, rows), np.int16), np.empty(n, np.bool_),
            np.empty(rows, np.int64), found,
        )  # fmt: skip
        return found[1:]


@kernel
def _locate(
    family: NDArray, states: NDArray, start: int, end: int, codes: NDArray, cells: NDArray
) -> None:
    """Where each row's configuration begins in a table. `family` is the child, then its parents."""
    width, size = states[family[0]] + 1, 1.0
    for row in range(len(cells)):
        cells[row] = 0
    for i in range(1, len(family)):
        if family[i] >= 0:
            r, column = states[family[i]], codes[family[i]]
            size *= r
            for row in range(len(cells)):
                cells[row] = cells[row] * r + column[row]
    if size * width > end - start:
        for row in range(len(cells)):
            cells[row] %= (end - start) // width
    for row in range(len(cells)):
        cells[row] = start + cells[row] * width


@kernel
def _add_real_rows(
    families: NDArray,
    states: NDArray,
    starts: NDArray,
    tables: NDArray,
    codes: NDArray,
    counted: NDArray,
    present: NDArray,
    cells: NDArray,
) -> None:
    for f in range(len(families)):
        child = families[f, 0]
        _locate(families[f], states, starts[f], starts[f + 1], codes, cells)
        for i in range(1, families.shape[1]):
            parent = families[f, i]
            for row in range(len(cells) if parent >= 0 else 0):
                cells[row] = cells[row] if present[parent, row] else -1
        for row in range(len(cells)):
            if counted[child, row] and cells[row] >= 0:
                tables[cells[row] + codes[child, row]] += 1
                tables[cells[row] + states[child]] += 1


@kernel
def _imagine(
    turns: NDArray,
    trials: NDArray,
    families: NDArray,
    states: NDArray,
    starts: NDArray,
    tables: NDArray,
    uniforms: NDArray,
    batches: NDArray,
    reached: NDArray,
    cells: NDArray,
    found: NDArray,
) -> None:
    """The first of `turns`, one for each variable, draw a batch. The rest predict it."""
    for trial in range(len(trials)):
        codes = batches[1 if trial else 0]
        for turn in range(len(turns)):
            f, drawing = turns[turn], turn < len(states)
            child, differs = families[f, 0], trial == 0
            for i in range(1 if drawing else 0, families.shape[1]):
                differs |= families[f, i] >= 0 and reached[families[f, i]]
            if drawing:
                reached[child] = differs or child == trials[trial]
            if child == trials[trial]:
                for row in range(len(cells)):
                    codes[child, row] = int(uniforms[child, row] * states[child])
            elif differs:
                _locate(families[f], states, starts[f], starts[f + 1], codes, cells)
                value = _urn(tables, cells, states[child], codes[child], uniforms[child], drawing)
                found[trial, f] = found[trial, f] if drawing else value
            elif drawing:
                for row in range(len(cells)):
                    codes[child, row] = batches[0, child, row]
            else:
                found[trial, f] = found[0, f]


@kernel
def _urn(
    tables: NDArray, cells: NDArray, r: int, shown: NDArray, uniforms: NDArray, drawing: bool
) -> float:
    """ln P(`shown`), after drawing it if asked. The table is left as it was."""
    log_probability, probability = 0.0, 1.0
    for row in range(len(cells)):
        at = cells[row]
        if drawing:
            rest, state = uniforms[row] * tables[at + r], 0
            for k in range(r - 1):
                rest -= tables[at + k]
                state += rest >= 0
            shown[row] = state
        # Taking rows out again can round a tiny prior to nothing.
        probability *= (tables[at + shown[row]] + 1e-12) / (tables[at + r] + 1e-12 * r)
        tables[at + shown[row]] += 1
        tables[at + r] += 1
        if probability < 1e-200:
            log_probability, probability = log_probability + math.log(probability), 1.0
    for row in range(len(cells)):
        tables[cells[row] + shown[row]] -= 1
        tables[cells[row] + r] -= 1
    return log_probability + math.log(probability)
