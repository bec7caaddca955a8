"""What is believed about the graph on a few variables."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from csilcsl_core.errors import InputError, unknown_name, whole_number
from csilcsl_core.support.showing import ShowsItself

# A million parent sets this improbable move an edge by less than 1e-9.
NEGLIGIBLE = 1e-15


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(ShowsItself):
    """The probability of each node's parent sets, and so of each edge.

    Get one from `edge_posterior`, or from a round of a study. The parameters are its whole
    state: all else is derived from them.

    Parameters
    ----------
    nodes : tuple of str
        The variables. In a study this is the local set, with the target first.
    offsets : ndarray of shape (len(nodes) + 1,)
        The parent sets of `nodes[v]` are the rows `offsets[v]:offsets[v + 1]` of `parents`.
    parents : ndarray of shape (sets, most parents)
        Each set's members, as places in `(*nodes, *outside)`, padded with -1.
    probabilities : ndarray of shape (sets,)
        The probability of each set.
    rows : int
        The number of data rows used.
    outside : tuple of str, optional
        Variables beyond the local set that may be parents of its members.

    Attributes
    ----------
    edges : DataFrame
        P(row → column).
    matrix : ndarray
        The same as a read-only array, in the order of `nodes`.
    pair_entropies : ndarray
        The doubt about each pair, in nats: 0 when it is settled, and at most ln 3.
    entropy : float
        The structure entropy, which is the sum of that doubt over all pairs.

    Examples
    --------
    >>> import csilcsl_core as cl
    >>> post = cl.edge_posterior(cl.load_network("collider").sample(5000))
    >>> round(post.probability("rain", "wet"), 1)
    1.0
    >>> next(iter(post.parent_sets("wet")))  # the most probable parents
    ('rain', 'sprinkler')
    """

    nodes: tuple[str, ...]
    offsets: NDArray[np.int64]
    parents: NDArray[np.int16]
    probabilities: NDArray[np.float64]
    rows: int
    outside: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, kind in ("offsets", np.int64), ("parents", np.int16), ("probabilities", float):
            object.__setattr__(self, name, _frozen(np.array(getattr(self, name), kind)))

    @classmethod
    def from_families(
        cls,
        nodes: Iterable[str],
        offsets: ArrayLike,
        parents: ArrayLike,
        probabilities: ArrayLike,
        rows: int,
        outside: Iterable[str] = (),
    ) -> "Posterior":
        """Check the arrays and keep copies, without the parent sets of negligible probability."""
        nodes, outside = tuple(nodes), tuple(outside)
        offsets, parents = np.asarray(offsets, np.int64), np.asarray(parents)
        probabilities = np.asarray(probabilities, np.float64)
        if not (
            offsets.shape == (len(nodes) + 1,)
            and offsets[0] == 0
            and (np.diff(offsets) >= 0).all()
            and parents.ndim == 2
            and probabilities.shape == parents.shape[:1] == (offsets[-1],)
            and parents.min(initial=-1) == -1
            and parents.max(initial=-1) < len(nodes) + len(outside)
            and np.isfinite(probabilities).all()
        ):
            raise InputError("The offsets, parents and probabilities do not fit these nodes.")
        kept = np.flatnonzero(probabilities >= NEGLIGIBLE)
        offsets, rows = np.searchsorted(kept, offsets), whole_number("rows", rows, 0)
        return cls(nodes, offsets, parents[kept], probabilities[kept], rows, outside)

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """P(row → column), in the order of `nodes`."""
        n, width = len(self.nodes), len(self.nodes) + len(self.outside) + 1
        children = np.repeat(np.arange(n), np.diff(self.offsets))
        cells = (children * width + 1)[:, None] + self.parents  # padding falls in column 0
        weights = np.repeat(self.probabilities, self.parents.shape[1])
        sums = np.bincount(cells.ravel(), weights, n * width).reshape(n, width)
        return _frozen(np.minimum(sums[:, 1 : n + 1].T, 1.0, order="C"))

    @property
    def edges(self) -> pd.DataFrame:
        """P(row → column), as a table that is the caller's to change."""
        return pd.DataFrame(self.matrix.copy(), index=list(self.nodes), columns=list(self.nodes))

    @cached_property
    def pair_entropies(self) -> NDArray[np.float64]:
        """For each pair, the entropy in nats of its three cases: →, ← and no edge."""
        return _frozen(pair_entropies(self.matrix))

    @cached_property
    def entropy(self) -> float:
        """The structure entropy in nats: the sum over unordered pairs."""
        return float(self.pair_entropies.sum() / 2)

    def probability(self, cause: str, effect: str) -> float:
        """P(cause → effect). The cause may be one of `outside`."""
        child = self._index(effect)
        if cause not in self.outside:
            return float(self.matrix[self._index(cause), child])
        own = slice(*self.offsets[child : child + 2])
        holds = (self.parents[own] == len(self.nodes) + self.outside.index(cause)).any(axis=1)
        return min(float(self.probabilities[own][holds].sum()), 1.0)

    def parent_sets(self, name: str) -> dict[tuple[str, ...], float]:
        """The probability of each set of parents of `name`, most probable first."""
        child, names = self._index(name), (*self.nodes, *self.outside)
        own = slice(*self.offsets[child : child + 2])
        found: dict[tuple[str, ...], float] = {}
        for row, p in zip(
            self.parents[own].tolist(), self.probabilities[own].tolist(), strict=True
        ):
            key = tuple(names[parent] for parent in sorted(row) if parent >= 0)
            found[key] = found.get(key, 0.0) + p
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def _index(self, name: str) -> int:
        if name not in self.nodes:
            raise unknown_name("variable", name, self.nodes, "in this posterior")
        return self.nodes.index(name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Posterior):
            return NotImplemented
        return (
            (self.nodes, self.outside, self.rows) == (other.nodes, other.outside, other.rows)
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(self.parents, other.parents)
            and np.array_equal(self.probabilities, other.probabilities)
        )

    def __hash__(self) -> int:
        return hash((self.nodes, self.outside, self.rows, self.offsets.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, since unpickled arrays would be writable.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"Posterior(nodes={self.nodes}, rows={self.rows}, entropy={self.entropy:.3f})"


def _frozen(array: NDArray) -> NDArray:
    array.flags.writeable = False
    return array


def pair_entropies(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    directed = surprise(edges)
    return directed + directed.T + surprise(1 - (edges + edges.T))


def surprise(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """−p ln p, and 0 where rounding left p outside (0, 1)."""
    p = np.where((p > 0) & (p < 1), p, 1.0)
    return p * np.abs(np.log(p))
