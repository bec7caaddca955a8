"""What is believed about the graph on a few variables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from csilcsl_core.errors import InputError, unknown_name, whole_number
from csilcsl_core.scores.keys import PARENTS, Keys, child_of, members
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
    sharing : ndarray of shape (2, len(nodes) + len(outside), len(nodes)), optional
        Where hidden causes were considered: the probability that the row shares one with the
        column, first without and then with an edge to it. Each pair's is split over its two cells.
    mutual : ndarray of shape (len(nodes), len(nodes)), optional
        Where feedback was considered: the probability that each of the pair is a direct cause of
        the other. It is symmetric. Such a pair has no hidden cause beside its two edges.

    Attributes
    ----------
    edges : DataFrame
        P(row → column). With feedback, the two directions may sum to more than 1: a pair is linked
        with probability `edges + edges.T - feedback`.
    matrix : ndarray
        The same as a read-only array, in the order of `nodes`.
    confounded : DataFrame
        P(the pair shares a hidden cause), with or without an edge. It is symmetric, and 0 unless
        `Settings.hidden_causes` is on.
    confounded_matrix : ndarray
        The same as a read-only array.
    confounded_edges : ndarray
        P(row → column, and the pair shares a hidden cause).
    feedback : DataFrame
        P(row ⇄ column): each is a direct cause of the other. It is symmetric, and 0 unless
        `Settings.feedback` is on.
    feedback_matrix : ndarray
        The same as a read-only array.
    pair_entropies : ndarray
        The doubt about each pair, in nats: 0 when it is settled, and at most ln 3, or ln 7 with
        hidden causes and feedback.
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
    sharing: NDArray[np.float64] | None = None
    mutual: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        kinds = {"offsets": np.int64, "parents": np.int16}
        for name in *kinds, "probabilities", "sharing", "mutual":
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _frozen(np.array(given, kinds.get(name, float))))

    @classmethod
    def from_families(
        cls,
        nodes: Iterable[str],
        offsets: ArrayLike,
        parents: ArrayLike,
        probabilities: ArrayLike,
        rows: int,
        outside: Iterable[str] = (),
        sharing: ArrayLike | None = None,
        mutual: ArrayLike | None = None,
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
        n = len(nodes)
        sharing = _checked(sharing, (2, n + len(outside), n), "hidden causes")
        mutual = _checked(mutual, (n, n), "feedback")
        if mutual is not None and not np.allclose(mutual, mutual.T):
            raise InputError("The probabilities of feedback do not fit these nodes.")
        kept = np.flatnonzero(probabilities >= NEGLIGIBLE)
        offsets, rows = np.searchsorted(kept, offsets), whole_number("rows", rows, 0)
        families = offsets, parents[kept], probabilities[kept]
        return cls(nodes, *families, rows, outside, sharing, mutual)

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
    def confounded_matrix(self) -> NDArray[np.float64]:
        """P(the pair shares a hidden cause), in the order of `nodes`."""
        one_way = self._shared.sum(axis=0)[: len(self.nodes)]
        return _frozen(np.minimum(one_way + one_way.T, 1.0))

    @property
    def confounded(self) -> pd.DataFrame:
        """P(the pair shares a hidden cause), as a table that is the caller's to change."""
        return pd.DataFrame(self.confounded_matrix.copy(), list(self.nodes), list(self.nodes))

    @cached_property
    def confounded_edges(self) -> NDArray[np.float64]:
        """P(row → column, and the pair shares a hidden cause), in the order of `nodes`."""
        one_way = self.matrix - self.feedback_matrix
        return _frozen(np.minimum(self._shared[1, : len(self.nodes)], one_way))

    @cached_property
    def feedback_matrix(self) -> NDArray[np.float64]:
        """P(each of the pair is a direct cause of the other), in the order of `nodes`."""
        if self.mutual is None:
            return _frozen(np.zeros_like(self.matrix))
        # Rounding must not leave the two edges together likelier than one of them.
        return _frozen(np.minimum(self.mutual, np.minimum(self.matrix, self.matrix.T)))

    @property
    def feedback(self) -> pd.DataFrame:
        """P(each of the pair is a direct cause of the other), as a table that is the caller's."""
        return pd.DataFrame(self.feedback_matrix.copy(), list(self.nodes), list(self.nodes))

    @cached_property
    def pair_entropies(self) -> NDArray[np.float64]:
        """For each pair, the entropy in nats of →, ← and no edge, each with or without ↔, and ⇄."""
        both, loop = self.confounded_edges, self.feedback_matrix
        only = self.confounded_matrix - (both + both.T)
        arrows = surprise(self.matrix - loop - both) + surprise(both)
        neither = 1 - (self.matrix + self.matrix.T - loop) - only
        return _frozen(arrows + arrows.T + surprise(loop) + surprise(only) + surprise(neither))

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

    def confounding(self, one: str, other: str) -> float:
        """P(the two share a hidden cause). Either may be one of `outside`."""
        one, other = (other, one) if other in self.outside else (one, other)
        if one not in self.outside:
            return float(self.confounded_matrix[self._index(one), self._index(other)])
        place = len(self.nodes) + self.outside.index(one)
        return min(float(self._shared[:, place, self._index(other)].sum()), 1.0)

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

    @property
    def _shared(self) -> NDArray[np.float64]:
        shape = 2, len(self.nodes) + len(self.outside), len(self.nodes)
        return np.zeros(shape) if self.sharing is None else self.sharing

    def _index(self, name: str) -> int:
        if name not in self.nodes:
            raise unknown_name("variable", name, self.nodes, "in this posterior")
        return self.nodes.index(name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Posterior):
            return NotImplemented
        return all(map(np.array_equal, self.__reduce__()[1], other.__reduce__()[1]))

    def __hash__(self) -> int:
        return hash((self.nodes, self.outside, self.rows, self.offsets.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, since unpickled arrays would be writable.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return f"Posterior(nodes={self.nodes}, rows={self.rows}, entropy={self.entropy:.3f})"


def posterior_of(
    names: Sequence[str],
    local: list[int],
    keys: Keys,
    probabilities: NDArray[np.float64],
    rows: int,
    sharing: NDArray[np.float64] | None = None,
    mutual: NDArray[np.float64] | None = None,
) -> Posterior:
    """From the families of `local`, and arrays over all of `names`. Other parents are `outside`."""
    parents = members(keys & PARENTS)
    related = np.append(parents, [] if sharing is None else np.nonzero(sharing[..., local])[1])
    named = local + [v for v in np.unique(related).astype(int).tolist() if v not in (-1, *local)]
    places = np.full(len(names) + 1, -1)
    places[named] = np.arange(len(named))
    children = places[child_of(keys)]
    order = np.argsort(children, kind="stable")
    return Posterior.from_families(
        [names[v] for v in local],
        np.searchsorted(children[order], np.arange(len(local) + 1)),
        places[parents[order]],
        probabilities[order],
        rows,
        [names[v] for v in named[len(local) :]],
        None if sharing is None else sharing[:, named][..., local],
        None if mutual is None else mutual[np.ix_(local, local)],
    )


def _checked(given: ArrayLike | None, shape: tuple[int, ...], what: str) -> NDArray | None:
    chances = None if given is None else np.asarray(given, np.float64)
    if chances is None or (chances.shape == shape and ((chances >= 0) & (chances < 1.001)).all()):
        return chances
    raise InputError(f"The probabilities of {what} do not fit these nodes.")


def _frozen(array: NDArray) -> NDArray:
    array.flags.writeable = False
    return array


def surprise(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """−p ln p, and 0 where rounding left p outside (0, 1)."""
    p = np.where((p > 0) & (p < 1), p, 1.0)
    return p * np.abs(np.log(p))
