"""The state that many genes share, such as the cell cycle, as hidden factors with a score per cell.

They are the principal components that stand clear of noise (Marchenko and Pastur 1967) and are
spread over many genes. A component of a few genes is a pathway, which the model is there to find.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.sparse import csc_array

from csilcsl_core.data.dataset import Dataset

from .library import Library, indicators

Floats = NDArray[np.floating]

MOST_FACTORS, FEWEST_GENES = 10, 15
_SAMPLED, _CELLS_FOR_FACTORS, _GENES_FOR_FACTORS = 20_000, 5000, 3000
_MOST_FILLED, _FEWEST_MEETINGS = 20_000_000, 20
_CLEAR = 1.5  # times the largest eigenvalue of noise


class State(NamedTuple):
    weights: Floats  # [gene, factor]
    scores: Floats  # [factor, cell]


def scored(counts: Any, sizes: Floats | None) -> csc_array:
    """ln(1 + count / size), which leaves a 0 as it is. Without sizes, the values as they are."""
    found = counts.tocsc()
    values = found.data.astype(np.float32)
    if sizes is not None:
        values = np.log1p(values / sizes.astype(np.float32)[found.indices])
    return csc_array((values, found.indices, found.indptr), found.shape)


def sizes_of(data: Dataset) -> Floats | None:
    """As `scored` takes them."""
    if not data.counts.any():
        return None
    return np.ones(len(data)) if data.size_of_row is None else data.size_of_row


def depth(data: Dataset) -> Floats:
    """As [term, cell]. The logarithm of a small count is biased, by more in a shallow cell."""
    logs = np.zeros((0, len(data))) if data.size_of_row is None else np.log(data.size_of_row)[None]
    return np.vstack([logs, logs**2])


class Sample:
    """The scores of all genes in evenly spaced cells."""

    def __init__(self, data: Dataset, library: Library) -> None:
        (matrix, picked), sizes = data._cells, sizes_of(data)
        filled = matrix.rows(picked[_spaced(len(data), 100)]).nnz / min(len(data), 100)
        rows = _spaced(len(data), min(_SAMPLED, int(_MOST_FILLED / max(filled, 1))))
        self._scores = scores = scored(
            matrix.rows(picked[rows]), sizes if sizes is None else sizes[rows]
        )
        blocks = indicators(np.unique(library.block[rows], return_inverse=True)[1]).toarray()
        known = np.hstack([blocks, depth(data)[:, rows].T])
        self.axes, self._weights = self._factors(known)
        self._basis = orth(np.hstack([known, scores @ self._weights]))
        self._explained = scores.T @ self._basis
        squares = scores.power(2).sum(axis=0, dtype=np.float64)
        self._norms = np.sqrt((squares - (self._explained**2).sum(axis=1)).clip(0) + 1e-6 * squares)

    def correlations(self, column: int) -> Floats:
        """With each gene, given the blocks, the sizes and the state."""
        own = self._scores[:, [column]].toarray()[:, 0] - self._basis @ self._explained[column]
        found = own.astype(np.float32) @ self._scores / (self._norms * self._norms[column] + 1e-9)
        # Two rare genes that meet in one cell would seem closely tied.
        cells = np.diff(self._scores.indptr)
        found *= cells * (cells[column] / self._scores.shape[0]) >= _FEWEST_MEETINGS
        # A factor holds its own genes' noise, so taking it out sets them against each other.
        bias = self.axes @ self.axes[column]
        return np.sign(found + bias) * (abs(found + bias) - abs(bias)).clip(0)

    def state(self, data: Dataset) -> State:
        (matrix, picked), sizes = data._cells, sizes_of(data)
        if not len(genes := np.flatnonzero(self._weights.any(axis=1))):
            return State(self._weights, np.zeros((0, len(data))))
        of_row = np.ones(matrix.shape[0])
        of_row[picked] = 1 if sizes is None else sizes
        work = partial(_projected, genes, self._weights[genes], sizes is not None)
        scores = np.vstack(matrix.stacked("Finding the cells' shared state", work, of_row))
        return State(self._weights, scores[picked].T)

    def _factors(self, known: Floats) -> tuple[Floats, Floats]:
        """As [gene, factor]: unit vectors of standardised scores, and weights of plain ones."""
        detected = np.diff(self._scores.indptr)
        genes = np.argsort(-detected, kind="stable")[:_GENES_FOR_FACTORS]
        genes = genes[detected[genes] > max(len(known) / 100, 10)]
        if len(genes) < FEWEST_GENES:
            return (np.zeros((len(detected), 0)),) * 2
        rows = _spaced(len(known), _CELLS_FOR_FACTORS)
        x, basis = self._scores[:, genes][rows].toarray(), orth(known[rows])
        x -= basis.astype(np.float32) @ (basis.T.astype(np.float32) @ x)
        spreads = x.std(axis=0) + 1e-3
        x /= spreads
        # Subspace iteration (Halko, Martinsson and Tropp 2011).
        axes = np.random.default_rng(0).standard_normal((len(genes), 2 * MOST_FACTORS), np.float32)
        for _ in range(6):
            axes = np.linalg.qr(x.T @ (x @ axes))[0]
        sizes, turn = np.linalg.eigh((x @ axes).T @ (x @ axes) / len(x))
        axes, sizes = (axes @ turn)[:, ::-1], sizes[::-1]
        is_clear = sizes > _CLEAR * (1 + (len(genes) / len(x)) ** 0.5) ** 2
        kept = np.flatnonzero(is_clear & ((axes**4).sum(axis=0) < 1 / FEWEST_GENES))[:MOST_FACTORS]
        units, weights = np.zeros((2, len(detected), len(kept)))
        units[genes] = axes[:, kept]
        weights[genes] = axes[:, kept] / spreads[:, None] / np.sqrt(sizes[kept])
        return units, weights


def _projected(genes: NDArray, weights: Floats, logged: bool, chunk: Any, sizes: Floats) -> Floats:
    return scored(chunk[:, genes], sizes if logged else None) @ weights


def _spaced(count: int, most: int) -> NDArray[np.int64]:
    return np.arange(min(count, most)) * count // max(min(count, most), 1)
